#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "inspect/catalogue.h"
#include "inspect/exemptions.h"
#include "inspect/match.h"
#include "inspect/prefix_index.h"
#include "inspect/regex.h"

namespace exeat::inspect {

// Finds a catalogue's credentials: an index finds their prefixes, and each shape confirms the rest.
class ShapeFinder : Pinned {
 public:
  // A token is judged by this many of its bytes at most, and by some that stand before it.
  static constexpr size_t kJudgedBytes = 480;
  static constexpr size_t kReach = kJudgedBytes + kContextBytes;
  // A longer one cannot be masked.
  static constexpr size_t kMaxTokenBytes = 16384;

  explicit ShapeFinder(const Catalogue& catalogue);

  // `detectors` has one for each entry of the catalogue. With `all`, also those that are off.
  void find(const Window& window, std::span<const Detector> detectors, bool all,
            Found& found) const;

 private:
  class Search;

  struct Expressions {
    explicit Expressions(const Shape& shape);

    Regex pattern;
    Regex rest;
  };

  // One for each literal of the index, which may have a byte more than the prefix.
  struct Prefix {
    std::string_view text;
    size_t literal_size;
    const Shape* shape;
    size_t entry;
    const Expressions* expressions;  // Null if the shape has a form.
  };

  void add(const Shape& shape, size_t entry, std::vector<PrefixIndex::Literal>& literals);

  std::deque<Expressions> expressions_;
  std::vector<Prefix> prefixes_;
  std::optional<PrefixIndex> index_;
};

}  // namespace exeat::inspect

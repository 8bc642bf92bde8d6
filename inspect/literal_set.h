#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/match.h"
#include "inspect/vectorscan.h"

namespace exeat::inspect {

// Finds every occurrence of many literals. Vectorscan is the faster in a long text where they are
// rare, and a hash table elsewhere.
class LiteralSet {
 public:
  static constexpr size_t kShortest = 4;

  void add(std::string text, bool any_case, size_t id);
  // After the last add(). Without it, or if it fails, the table does all the work.
  // Vectorscan looks for so many of each literal's last bytes.
  void compile(size_t ending_bytes);

  // Appends those that start within `starts`, in order for each literal.
  void find(std::string_view text, Span starts, std::vector<Candidate>& hits) const;

 private:
  struct Literal {
    bool starts(std::string_view bytes) const;

    std::string text;
    bool any_case;
    size_t id;
    // The next whose first bytes hash alike. A link is a position plus one.
    uint16_t next;
  };

  bool scan(std::string_view text, Span starts, std::vector<Candidate>& hits) const;
  void look_up(std::string_view text, Span starts, std::vector<Candidate>& hits) const;

  static constexpr unsigned kHashBits = 14;
  static size_t hash_at(const char* bytes);

  std::vector<Literal> literals_;
  size_t longest_ = 0;
  std::vector<uint16_t> first_ = std::vector<uint16_t>(size_t{1} << kHashBits);
  std::unique_ptr<Vectorscan> vectorscan_;
  // For each of its expressions, the positions of the literals that end so.
  std::vector<std::vector<size_t>> by_ending_;
};

}  // namespace exeat::inspect

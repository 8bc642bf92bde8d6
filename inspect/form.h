#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "inspect/match.h"

namespace exeat::inspect {

// A named set of bytes, such as base62. Each lives as long as the process.
struct Alphabet {
  static constexpr size_t kCount = 15;

  // Null if there is none of that name.
  static const Alphabet* named(std::string_view name);

  bool has(char c) const { return members[static_cast<uint8_t>(c)]; }
  // An RE2 class for its bytes, or for all others.
  std::string expression(bool negated = false) const;

  std::string_view name;
  size_t index = 0;
  std::array<bool, 256> members{};
};

// Measures runs of an alphabet in one text. It remembers the latest of each, so that candidates
// which overlap do not read the same bytes again.
class Runs {
 public:
  explicit Runs(std::string_view text) : text_(text) {}

  std::string_view text() const { return text_; }
  // Where the run from `begin` ends, if that is within `most` bytes.
  size_t end_of(const Alphabet& alphabet, size_t begin, size_t most);

 private:
  std::string_view text_;
  std::array<Span, Alphabet::kCount> latest_{};
};

// What follows a token's prefix, as in "{hex:8}-{base62:20-24}_{url:40+}": literal text, and fields
// of an alphabet and a length. A field takes all that it can and never gives back, so refusing a
// near match takes a few nanoseconds, where a call of RE2 takes a hundred. "{*hex:8}" marks the
// only field that is secret.
class Form {
 public:
  struct Fit {
    // Of the least that shows a token: an open last field counts with its least length.
    size_t end = 0;
    std::optional<Span> secret;
  };

  static Result<Form> parse(std::string_view text);

  std::optional<Fit> fit(Runs& runs, size_t begin) const;
  // The alphabet of the last field, if that is open. Else null.
  const Alphabet* tail() const { return tail_; }
  // The alphabet that it must start with. Null if there is none.
  const Alphabet* head() const;
  // How many base64 digits, of either alphabet, it is sure to start with.
  size_t leading_digits() const;
  // The most bytes that fit() reads.
  size_t longest() const;
  std::string expression() const;

 private:
  struct Field {
    std::string literal;  // Stands before the run.
    const Alphabet* alphabet = nullptr;
    size_t least = 0;
    size_t most = 0;
    bool is_secret = false;
  };

  Result<> read_run(std::string_view text, Field& field);

  std::vector<Field> fields_;
  const Alphabet* tail_ = nullptr;
};

}  // namespace exeat::inspect

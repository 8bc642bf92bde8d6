#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Changes to JSON as it is written, which leave every byte in its place.
namespace exeat::inspect::model {

// Replaces what servers in Python and JavaScript write and their clients read, but Boost.JSON
// refuses: NaN and Infinity with zeros, and half a surrogate pair with U+FFFD.
std::string make_strict(std::string_view json);

// Carries masks from the values of strings back to where they are written.
class StringMasker {
 public:
  // `json` has been parsed. Masks go to the same offsets of `out`.
  StringMasker(std::string_view json, std::span<char> out) : json_(json), out_(out) {}

  // Takes strings in order; `ordinal` counts names too. `masked` is as long as `value`.
  void mask(size_t ordinal, std::string_view value, std::string_view masked);

 private:
  void skip_to(size_t ordinal);

  std::string_view json_;
  std::span<char> out_;
  size_t at_ = 0;
  size_t quotes_ = 0;  // Before `at_`.
};

}  // namespace exeat::inspect::model

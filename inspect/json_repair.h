#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace exeat::inspect {

// Keeps masked JSON valid. It follows a stream just far enough to know strings, escapes and
// numbers, wherever an object or array starts: in a document, a line or a server-sent event.
class JsonRepair {
 public:
  // Takes every byte of the stream in order. `masked` is `original` with some bytes masked.
  // Quotes and structure come back, and a masked digit of a number becomes a nine.
  void apply(std::string_view original, std::span<char> masked);
  // Takes the place of apply() for bytes without a mask, unless they go on with a masked escape.
  bool follow_unmasked(std::string_view bytes);

 private:
  enum class State : uint8_t { kText, kStructure, kString, kEscape, kUnicode };

  class Skipper;

  char next(char original, char masked);
  char in_text(char original, char masked);
  char in_structure(char original, char masked);
  char in_string(char original, char masked);
  char in_escape(char original, char masked);

  State state_ = State::kText;
  size_t depth_ = 0;
  uint8_t digits_left_ = 0;
  bool escape_is_masked_ = false;
  // What must follow of true, false or null.
  std::string_view word_;
  char previous_ = 0;
};

}  // namespace exeat::inspect

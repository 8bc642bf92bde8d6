#pragma once

#include <optional>
#include <string_view>

#include "inspect/form.h"
#include "inspect/match.h"

// Why something that has the shape of a token may be none.
namespace exeat::inspect {

// How far these look before a token.
constexpr size_t kContextBytes = 256;

// Whether a byte of `apart`, which may be null, stands just before `begin`, or at `end`. The end of
// an escape is no such byte, and neither is what may be a protobuf field's length or tag.
bool is_touched_before(const Window& window, size_t begin, const Alphabet* apart);
bool is_touched_after(const Window& window, size_t end, const Alphabet* apart);

// Whether `begin` is in the middle of base64, on one line or wrapped.
bool is_inside_base64(std::string_view text, size_t begin);

// Where a protobuf field ends, if the bytes before `begin` can be its tag and length.
std::optional<size_t> end_of_field(std::string_view text, size_t begin);

// Finds the marks of placeholders and of keys from documentation in one text. It remembers what it
// has read, so that candidates which overlap do not read the same bytes again.
class Examples {
 public:
  explicit Examples(std::string_view text) : text_(text) {}

  bool has_mark(Span token);

 private:
  std::string_view text_;
  Span latest_;
};

}  // namespace exeat::inspect

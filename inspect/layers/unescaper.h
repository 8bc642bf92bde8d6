#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/layers/source_map.h"

namespace exeat::inspect {

// Undoes percent and backslash escapes in a stream, in one pass however they are nested: what an
// escape stands for is read again, as the start or a part of another.
class Unescaper {
 public:
  struct Needs {
    // Without this, \n, \" and their like mostly stay. JSON is full of them, and no token is.
    bool every_escape = false;
    // Whether white space counts as a change.
    bool spaces = false;
    // Characters outside ASCII matter from this one on.
    uint32_t first_code_point = kNoCodePoint;
  };

  struct Piece {
    // A view of the input, or of `storage`.
    std::string_view text;
    // Where it differs from the input, in the offsets of the result.
    std::vector<Span> changes;
    std::string storage;
  };

  // An escape that is not complete waits for the next piece, unless this `flushes`.
  void feed(std::string_view bytes, bool flushes, Needs needs, Piece& piece);

  const SourceMap& map() const { return map_; }
  void forget_before(size_t offset) { map_.forget_before(offset); }
  // Where the input that waits begins.
  size_t consumed() const { return open_.empty() ? received_ : open_.front().source; }
  size_t footprint() const { return map_.footprint() + (open_.capacity() * sizeof(Cell)); }

 private:
  // A character of an escape that is not complete. Its source ends where the next one's begins.
  struct Cell {
    uint32_t value;
    size_t source;
  };
  class Pass;

  SourceMap map_;
  std::vector<Cell> open_;
  size_t received_ = 0;
  size_t written_ = 0;
  // After a percent-escaped line end. A form indents with '+', which would read as base64.
  bool is_in_indent_ = false;
};

}  // namespace exeat::inspect

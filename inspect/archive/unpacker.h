#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/pinned.h"
#include "inspect/archive/contents.h"
#include "inspect/archive/member_stream.h"
#include "inspect/archive/signature.h"
#include "inspect/archive/window.h"

namespace exeat::inspect::archive {

class Anchors;

struct Progress {
  enum class State : uint8_t { kGoing, kStarved, kDone, kBroken, kOpaque, kOverLimit };

  State state = State::kGoing;
  size_t consumed = 0;
  // All that the consumed bytes hold has been written. When starved, that goes for the rest too.
  bool settled = false;
  // A checksum has shown that the consumed bytes are what they seemed.
  bool proven = false;
  std::string_view cause;  // Of the last three states.
};

// Unpacks what starts at one signature, a bounded step at a time.
class Unpacker : Pinned {
 public:
  virtual ~Unpacker() = default;

  // `input` starts at the first byte that it has not consumed, and `ends` the stream or not.
  virtual Progress step(Window input, bool ends, MemberStream& members) = 0;
  virtual size_t footprint() const = 0;
};

// What a decoder's step means for an archive that goes on.
inline Progress progress_of(const MemberStream::Decoded& step) {
  using enum Progress::State;
  if (!step.failure.empty()) {
    const bool corrupt = !step.unsupported && step.failure != kNoMemory;
    if (corrupt) return {.state = kBroken, .consumed = step.consumed};
    return {.state = step.unsupported ? kOpaque : kOverLimit, .cause = step.failure};
  }
  return {.state = step.is_starved ? kStarved : kGoing,
          .consumed = step.consumed,
          .settled = step.settled};
}

// For kGzip or kZstd. Members or frames that follow each other are one member.
std::unique_ptr<Unpacker> make_frame_unpacker(Signature signature);
// For one entry. It tells `anchors` where the entry's data lies, unless that is null.
std::unique_ptr<Unpacker> make_zip_unpacker(Anchors* anchors);
std::unique_ptr<Unpacker> make_pack_unpacker(std::string_view before);

// Whether a zip entry that starts with kZipMethodEnd such bytes is packed in a way that we undo.
constexpr size_t kZipMethodEnd = 10;
bool is_packed_zip_entry(std::string_view header);

}  // namespace exeat::inspect::archive

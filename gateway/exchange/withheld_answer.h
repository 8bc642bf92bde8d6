#pragma once

#include <optional>
#include <vector>

#include "base/byte_queue.h"
#include "gateway/http/stream.h"

namespace exeat::gateway {

// What has come from an origin and been judged, but must wait until the sandbox has its marks. The
// origin is paused meanwhile, so this holds only what was already on its way.
struct WithheldAnswer {
  std::vector<ResponseHead> heads;
  ByteQueue data;
  std::optional<Fields> trailers;
  // An origin may hang up after a whole answer, which must still arrive.
  std::optional<Reset> reset;

  bool has_ended() const {
    return trailers || (!heads.empty() && !heads.back().is_interim() && !heads.back().body.follows);
  }

  size_t footprint() const {
    size_t bytes = data.size();
    for (const ResponseHead& head : heads) bytes += head.fields.lines().size();
    return bytes;
  }
};

}  // namespace exeat::gateway

#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/http_message.h"
#include "base/result.h"
#include "inspect/decoder.h"
#include "policy/body/git_push.h"

namespace exeat::gateway {

// Undoes a request's content coding, for rules to read or a mask to go in. Errors quote nothing.
class Unpacker {
 public:
  static Result<Unpacker> for_body_of(const RequestHead& head);

  bool is_coded() const { return decoder_ != nullptr; }
  // Only if is_coded(). `limit` is in whole MiB.
  Result<std::string> unpack_whole(std::string_view body, size_t limit);
  // Stops decoding once `push` is done. Must not be called after that, or after an error.
  Result<> feed(std::string_view bytes, bool last, policy::PushReader& push);
  size_t footprint() const { return decoder_ ? decoder_->footprint() : 0; }

 private:
  // Says whether it wants more.
  using Take = std::function<Result<bool>(std::string_view plain)>;

  Result<> feed(std::string_view bytes, const Take& take);

  std::unique_ptr<inspect::Decoder> decoder_;
};

}  // namespace exeat::gateway

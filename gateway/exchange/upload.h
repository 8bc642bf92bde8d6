#pragma once

#include "base/byte_queue.h"
#include "gateway/exchange/capture.h"
#include "gateway/http/stream.h"
#include "inspect/byte_sink.h"

namespace exeat::gateway {

// A request's body once it has been judged. It waits here until there is an origin stream, and
// passes straight through from then on.
class Upload final : public inspect::ByteSink {
 public:
  void write(std::string_view bytes) override;
  void end(const Fields& trailers);

  // It gets what is written from now on. Null for none.
  void copy_to(Capture* capture) { capture_ = capture; }

  // Sends what has waited. A body that is complete by now is kept, so that it can be sent again.
  void connect(Stream& origin);
  void disconnect() { origin_ = nullptr; }
  // After a 101, the body goes on.
  void reopen(Stream& origin);
  // True until a byte has gone of which there is no copy.
  bool is_repeatable() const { return repeatable_; }
  void drop_copy();

  // Before there is an origin: all that has been written.
  std::string_view held() const { return held_.view(); }
  const Fields& trailers() const { return trailers_; }
  bool has_ended() const { return ended_; }
  uint64_t bytes_sent() const { return bytes_sent_; }
  // What has not left yet; and all that is held, the copy included.
  size_t backlog() const { return origin_ != nullptr ? origin_->backlog() : held_.size(); }
  size_t footprint() const { return held_.size() + (origin_ != nullptr ? origin_->backlog() : 0); }

 private:
  Stream* origin_ = nullptr;
  Capture* capture_ = nullptr;
  ByteQueue held_;
  Fields trailers_;
  uint64_t bytes_sent_ = 0;
  bool ended_ = false;
  bool repeatable_ = true;
};

}  // namespace exeat::gateway

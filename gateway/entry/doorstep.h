#pragma once

#include <optional>
#include <utility>

#include "base/byte_queue.h"
#include "base/pinned.h"
#include "gateway/http/stream.h"

namespace exeat::gateway {

// Holds a request while its JWT is being checked. The client is paused, so this keeps only what was
// on its way already.
class Doorstep final : public StreamEvents, Pinned {
 public:
  Doorstep(ClientStream& stream, RequestHead head) : stream_(&stream), head_(std::move(head)) {
    stream.attach(*this);
    stream.set_paused(true);
  }

  // Null if the client has left.
  ClientStream* stream() const { return stream_; }
  RequestHead take_head() { return std::move(head_); }

  void replay(StreamEvents& events) {
    if (!data_.empty()) events.on_data(data_.view());
    if (trailers_) events.on_end(*trailers_);
    if (violation_) events.on_violation(*violation_);
  }

 private:
  void on_data(std::string_view bytes) override { data_.append(bytes); }
  void on_end(Fields& trailers) override { trailers_ = trailers; }
  void on_violation(const Violation& violation) override { violation_ = violation; }
  void on_drained() override {}
  void on_reset(Reset /*reset*/) override { stream_ = nullptr; }

  ClientStream* stream_;
  RequestHead head_;
  ByteQueue data_;
  std::optional<Fields> trailers_;
  std::optional<Violation> violation_;
};

}  // namespace exeat::gateway

#pragma once

#include <span>

#include "base/byte_queue.h"
#include "base/pinned.h"
#include "gateway/http/codec.h"

namespace exeat::gateway {

class Http2Session;

// A block of fields while it is being received.
struct Http2Block {
  std::string method;
  std::string scheme;
  std::string authority;
  std::string path;
  std::string status;
  Fields fields;
  size_t bytes = 0;
  bool too_large = false;

  void add(std::string_view name, std::string_view value);
};

// One stream of either side. The session deletes it once it is both closed and let go of.
class Http2Stream final : public ClientStream, Pinned {
 public:
  Http2Stream(Http2Session& session, int32_t id) : session_(session), id_(id) {}

  void attach(StreamEvents& events) override { events_ = &events; }
  // False if the session takes no more requests.
  bool send_request(const RequestHead& head, std::span<const SecretField> secrets);
  void send_response(const ResponseHead& head) override;
  void send_data(std::string_view bytes) override;
  void send_end(const Fields& trailers) override;
  size_t backlog() const override { return unsent_.size() + (awaits_drain_ ? 1 : 0); }
  void set_paused(bool paused) override;
  void release() override;

  // Null unless it is attached and still receiving.
  StreamEvents* receiver() const { return receiving_ ? events_ : nullptr; }
  // From here on, the stream counts as someone's until release() or on_reset().
  void hand_out();
  void stop_receiving() { receiving_ = false; }
  bool asks_for_head() const { return asks_for_head_; }
  // For nghttp2: says only how long the next DATA frame is. The session then copies it, once.
  ptrdiff_t measure_frame(size_t room, uint32_t& flags);

 private:
  friend class Http2Session;

  void receive(std::string_view bytes);
  void queued();
  void let_go();

  Http2Session& session_;
  int32_t id_;
  StreamEvents* events_ = nullptr;
  Http2Block block_;
  ByteQueue unsent_;
  Fields trailers_;
  size_t withheld_window_ = 0;
  bool handed_out_ = false;
  bool asks_for_head_ = false;
  bool has_head_ = false;
  bool receiving_ = true;
  bool peer_ended_ = false;  // We may stop receiving before that.
  bool paused_ = false;
  bool ending_ = false;    // All that we will send is queued.
  bool sent_end_ = false;  // And it has left.
  bool awaits_drain_ = false;
  bool closed_ = false;
};

}  // namespace exeat::gateway

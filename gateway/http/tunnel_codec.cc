#include "gateway/http/tunnel_codec.h"

#include <utility>

#include "gateway/http/socks.h"

namespace exeat::gateway {
namespace {

constexpr uint16_t kConnectedStatus = 200;

void report_end(StreamEvents* events) {
  Fields no_trailers;
  if (events != nullptr) events->on_end(no_trailers);
}

void report_loss(StreamEvents*& events) {
  if (StreamEvents* const lost = std::exchange(events, nullptr)) lost->on_reset(Reset::kBroken);
}

class TunnelOriginCodec final : public OriginCodec, Stream {
 public:
  TunnelOriginCodec(Wire& wire, Owner& owner) : wire_(wire), owner_(owner) {}

  void on_bytes(std::string_view bytes) override {
    produce();
    if (events_ != nullptr) events_->on_data(bytes);
  }

  void on_eof() override {
    produce();
    receiving_ = false;
    report_end(events_);
  }

  void produce() override {
    ResponseHead head{.status = kConnectedStatus, .body = {.follows = true}};
    if (events_ != nullptr && !std::exchange(answered_, true)) events_->on_response(head);
  }

  void on_drained() override {
    if (events_ != nullptr) events_->on_drained();
  }

  void on_disconnect() override { report_loss(events_); }

  void shut_down() override {
    if (!std::exchange(used_, true)) wire_.close();
  }

  bool has_streams() const override { return events_ != nullptr; }
  bool can_open() const override { return !used_; }

  Stream& open(const RequestHead& /*head*/, std::span<const SecretField> /*secrets*/,
               StreamEvents& events) override {
    used_ = true;
    events_ = &events;
    wire_.request_flush();
    return *this;
  }

 private:
  void send_data(std::string_view bytes) override { wire_.write(bytes); }

  void send_end(const Fields& /*trailers*/) override {
    sending_ = false;
    wire_.end_output();
  }

  size_t backlog() const override { return wire_.backlog(); }
  void set_paused(bool paused) override { wire_.set_reading(!paused); }

  void release() override {
    events_ = nullptr;
    if (sending_ || receiving_) wire_.abort();
    wire_.close();
    owner_.on_capacity_change();
  }

  Wire& wire_;
  Owner& owner_;
  StreamEvents* events_ = nullptr;
  bool used_ = false;
  bool answered_ = false;
  bool sending_ = true;
  bool receiving_ = true;
};

}  // namespace

TunnelClientCodec::TunnelClientCodec(Wire& wire, Reply reply, ByteQueue unread)
    : wire_(wire), unread_(std::move(unread)), reply_(reply) {
  wire_.request_flush();
}

void TunnelClientCodec::on_bytes(std::string_view bytes) {
  produce();
  if (events_ != nullptr) events_->on_data(bytes);
}

void TunnelClientCodec::on_eof() {
  produce();
  report_end(events_);
}

void TunnelClientCodec::produce() {
  const ByteQueue unread = std::move(unread_);
  if (events_ != nullptr && !unread.empty()) events_->on_data(unread.view());
}

void TunnelClientCodec::on_drained() {
  if (events_ != nullptr) events_->on_drained();
}

void TunnelClientCodec::on_disconnect() { report_loss(events_); }

void TunnelClientCodec::send_response(const ResponseHead& head) {
  connected_ = head.status == kConnectedStatus;
  if (reply_ != Reply::kSocks) return;
  wire_.write(socks_reply(head.status));
  ends_in_order_ = !connected_;
}

// The words of a denial would only confuse a client that speaks no HTTP.
void TunnelClientCodec::send_data(std::string_view bytes) {
  if (connected_) wire_.write(bytes);
}

void TunnelClientCodec::send_end(const Fields& /*trailers*/) {
  if (!connected_) return;
  ends_in_order_ = true;
  wire_.end_output();
}

void TunnelClientCodec::release() {
  events_ = nullptr;
  if (!ends_in_order_) wire_.abort();
  wire_.close();
}

std::unique_ptr<OriginCodec> make_tunnel_origin_codec(Wire& wire, OriginCodec::Owner& owner) {
  return std::make_unique<TunnelOriginCodec>(wire, owner);
}

}  // namespace exeat::gateway

#include "gateway/entry/client_connection.h"

#include "gateway/entry/connection_record.h"
#include "gateway/exchange/denial_answer.h"

namespace exeat::gateway {
namespace {

// A client that has finished sending may have left, or may still be reading.
constexpr std::chrono::seconds kHalfClosedTime{3};
constexpr Duration kExpulsionTime{200};

}  // namespace

void ClientConnection::start(Reception& reception, UniqueFd socket,
                             std::shared_ptr<const Door> door) {
  if (reception.strangers.size() >= reception.max_strangers) reception.strangers.front()->abort();
  reception.connections
      .add(std::make_unique<ClientConnection>(reception, std::move(socket), std::move(door)))
      .arrive();
}

ClientConnection::ClientConnection(Reception& reception, UniqueFd socket,
                                   std::shared_ptr<const Door> door)
    : reception_(reception),
      door_(std::move(door)),
      membership_(*this, reception.strangers),
      approach_{.may_name_https = door_->is_proxy},
      transport_(reception.services.loop, std::move(socket), *this),
      timer_(reception.services.loop, [this] { on_timeout(); }) {
  timer_.start(reception.services.config->timeouts.head);
}

void ClientConnection::on_request(ClientStream& stream, RequestHead head) {
  wait_for(Wait::kAnswer);
  if (proxy_codec_ != nullptr) return check_token(stream, std::move(head));
  serve(stream, std::move(head));
}

StreamEvents* ClientConnection::serve(ClientStream& stream, RequestHead head) {
  if (proxy_codec_ != nullptr && head.method == "CONNECT") {
    connect_by_http(stream, head);
    return nullptr;
  }
  head.fields.remove("proxy-authorization");
  return &start_exchange(stream, std::move(head), approach_);
}

StreamEvents& ClientConnection::start_exchange(ClientStream& stream, RequestHead head,
                                               const Approach& approach) {
  wait_for(Wait::kAnswer);
  membership_.join(membership_.standing());  // A connection may have come free.

  if (reception_.is_closing_up) codec_->shut_down();
  std::optional<Denial> denial;
  const Standing& standing = *membership_.standing();
  if (!membership_.is_charged()) {
    codec_->shut_down();
    if (standing.end_reason.empty()) {
      denial = {Reason::kRateLimited,
                fmt::format("must wait: this sandbox has {} connections open (limits.connections).",
                            standing.profile->limits.connections)};
    }
  }
  return Exchange::start(reception_.services, {membership_.standing(), stream, std::move(head),
                                               approach, std::move(denial)});
}

void ClientConnection::on_bad_request(ClientStream& stream, const Violation& violation) {
  wait_for(Wait::kAnswer);
  if (membership_.standing()) {
    Exchange::start(reception_.services,
                    {membership_.standing(), stream, {}, approach_, denial_for(violation)});
    return;
  }
  note(Reason::kBadRequest, std::string(violation.detail));
  turn_away(stream, {}, denial_for(violation));
}

void ClientConnection::on_protocol_error(std::string_view detail) {
  note(Reason::kBadRequest, fmt::format("HTTP/2: {}", detail));
}

void ClientConnection::on_bytes(std::string_view bytes) {
  if (!codec_) {
    lobby_->unread.append(bytes);
    return lobby_->porch == Porch::kNothing ? read_opening() : read_porch();
  }
  codec_->on_bytes(bytes);
  after_codec();
}

void ClientConnection::on_flush() {
  if (!codec_) return;
  codec_->produce();
  after_codec();
}

void ClientConnection::after_codec() {
  if (proxy_codec_ != nullptr && proxy_codec_->has_stepped_aside()) {
    lobby_->unread = std::exchange(proxy_codec_, nullptr)->take_unread();
    codec_.reset();
    read_opening();
  } else if (codec_->has_streams()) {
    wait_for(Wait::kAnswer);
  } else if (codec_->is_reading_head() || !membership_.is_charged()) {
    wait_for(Wait::kHead);
  } else if (wait_ == Wait::kAnswer || approach_.secure) {
    wait_for(Wait::kNextRequest);
  }
}

// A wait that goes on is not restarted, so trickling bytes gains a client nothing. The last three
// are ways of ending, and give way only to a later one.
void ClientConnection::wait_for(Wait wait) {
  if (wait == wait_ || wait_ > std::max(wait, Wait::kNextRequest)) return;
  wait_ = wait;
  const config::Timeouts& timeouts = reception_.services.config->timeouts;
  switch (wait) {
    case Wait::kHead: return timer_.start(timeouts.head);
    case Wait::kAnswer: return timer_.stop();
    case Wait::kNextRequest: return timer_.start(timeouts.idle);
    case Wait::kHalfClosed: return timer_.start(kHalfClosedTime);
    case Wait::kLastAnswer: return timer_.start(timeouts.head);
    case Wait::kExpelled: return timer_.start(kExpulsionTime);
  }
}

void ClientConnection::on_timeout() {
  if (wait_ == Wait::kHead && !codec_) return give_up_on_opening();
  if (wait_ != Wait::kNextRequest) return abort();
  wait_for(Wait::kLastAnswer);
  shut_down();
}

void ClientConnection::on_drained() {
  if (transport_.has_left_unnoticed()) return abort();
  if (wait_ == Wait::kHalfClosed) timer_.start(kHalfClosedTime);
  if (codec_) codec_->on_drained();
}

void ClientConnection::on_eof() {
  if (!codec_) {
    if (is_inside_opening()) {
      note(Reason::kBadRequest, "the client left before it had said where it goes");
    }
    return transport_.close();
  }
  if (codec_->relays_bytes()) return codec_->on_eof();
  // No TLS client in use half-closes, so this one has left, and its request can be cancelled now.
  if (approach_.secure && codec_->has_streams()) return abort();
  wait_for(Wait::kHalfClosed);
  codec_->on_eof();
}

void ClientConnection::on_closed(const Transport::Closure& closure) {
  using Why = Transport::Closure::Cause;
  if ((closure.cause == Why::kTlsFailure || closure.cause == Why::kUntrusted) && !codec_) {
    note(Reason::kBadRequest, "TLS: " + closure.detail);
  }
  if (codec_) codec_->on_disconnect();
  timer_.stop();
  handles_.invalidate();
  membership_.end();
  reception_.connections.retire(*this);
}

bool ClientConnection::belongs_to(const Sandbox& sandbox) const {
  return membership_.standing() && membership_.standing()->sandbox.get() == &sandbox;
}

void ClientConnection::shut_down() {
  if (!codec_) return transport_.close();
  codec_->shut_down();
}

void ClientConnection::expel() {
  wait_for(Wait::kExpelled);
  shut_down();
}

void ClientConnection::abort() {
  handles_.invalidate();
  membership_.end();
  transport_.abort();
}

void ClientConnection::note(Reason reason, const std::string& detail) {
  // The name as it was sent, because a token in it is known by its capitals.
  std::string host = approach_.requested_host ? approach_.requested_host->text() : "";
  if (approach_.server_name) host = transport_.tls()->server_name();
  record_connection(reception_.services, membership_.standing(), {source(), host, reason, detail});
}

}  // namespace exeat::gateway

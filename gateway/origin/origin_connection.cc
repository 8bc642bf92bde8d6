#include "gateway/origin/origin_connection.h"

#include "gateway/http/http1_origin_codec.h"
#include "gateway/http/http2_codec.h"
#include "gateway/http/tunnel_codec.h"
#include "gateway/net/socket.h"

namespace exeat::gateway {
namespace {

// Under the 60 seconds after which many load balancers close an idle connection.
constexpr std::chrono::seconds kIdleTime{50};

Denial denial_for(const Transport::Closure& closure) {
  if (closure.cause == Transport::Closure::Cause::kUntrusted) {
    return {Reason::kOriginUntrusted,
            fmt::format("was not sent, because the origin's certificate failed verification: {}. "
                        "An operator can trust a private CA with `origins.ca_files`.",
                        closure.detail)};
  }
  return {Reason::kOriginUnreachable,
          fmt::format("failed: the origin broke the connection off before the request ({}).",
                      closure.detail.empty() ? "it closed" : closure.detail)};
}

}  // namespace

OriginConnection::OriginConnection(Network& network, const Route& route,
                                   std::shared_ptr<tls::Resumption> resumption, Owner& owner)
    : network_(network),
      route_(route),
      resumption_(std::move(resumption)),
      owner_(owner),
      charge_(route.sandbox->usage.origin_connections),
      dialer_(std::make_unique<Dialer>(
          network, route,
          [this](Result<UniqueFd, Denial> socket) { on_dialed(std::move(socket)); })),
      deadline_(network.loop, [this] { on_deadline(); }) {
  charge_.set(1, UINT64_MAX);
  deadline_.start(network.config->timeouts.connect);
}

void OriginConnection::on_dialed(Result<UniqueFd, Denial> socket) {
  dialer_.reset();
  if (!socket) return fail_dial(socket.error());
  Transport& transport =
      transport_.emplace(network_.loop, std::move(*socket), static_cast<Transport::Owner&>(*this));
  transport.charge_to(route_.share);
  transport.set_reading(true);
  if (route_.scheme != Scheme::kHttps || route_.protocol == Route::Protocol::kTunnel) {
    multiplexed_ = route_.protocol == Route::Protocol::kHttp2;
    return start_codec();
  }
  auto session = network_.trust->connect(route_.authority.host, resumption_);
  if (!session) {
    return fail_dial({Reason::kOriginUnreachable, "failed: the gateway cannot start TLS.",
                      session.error().message});
  }
  if (route_.protocol == Route::Protocol::kHttp1) (*session)->offer_only_http1();
  if (route_.identity) {
    if (const Result<> shown = (*session)->identify_as(*route_.identity); !shown) {
      return fail_dial({Reason::kCredentialUnavailable,
                        fmt::format("was not sent: {}.", shown.error().message)});
    }
  }
  transport.connect_tls(std::move(*session));
}

void OriginConnection::on_secured() {
  peer_ = transport_->tls()->verified_peer();
  if (!peer_) return fail_dial(denial_for({Transport::Closure::Cause::kUntrusted, "it has none"}));
  multiplexed_ = transport_->tls()->speaks_http2();
  start_codec();
}

void OriginConnection::start_codec() {
  OriginCodec::Owner& self = *this;
  if (multiplexed_) {
    codec_ = make_http2_origin_codec(*transport_, self);  // Ready once its settings come.
    return;
  }
  if (route_.protocol == Route::Protocol::kTunnel) {
    codec_ = make_tunnel_origin_codec(*transport_, self);
  } else {
    codec_ = std::make_unique<Http1OriginCodec>(*transport_, self);
  }
  become_ready();
}

void OriginConnection::become_ready() {
  stage_ = Stage::kReady;
  deadline_.start(kIdleTime);
  owner_.on_ready(*this);
}

void OriginConnection::fail_dial(const Denial& denial) {
  abandon();
  owner_.on_dial_failed(*this, denial);
}

void OriginConnection::abandon() {
  stage_ = Stage::kAbandoned;
  dialer_.reset();
  deadline_.stop();
  if (transport_) transport_->abort();
}

void OriginConnection::on_deadline() {
  if (stage_ == Stage::kDialing) {
    fail_dial({Reason::kOriginTimeout,
               fmt::format("failed: there was no connection to the origin after {}.",
                           format_duration(network_.config->timeouts.connect))});
  } else if (!has_streams()) {
    transport_->close();
    codec_->on_disconnect();
  }
}

bool OriginConnection::looks_closed() const {
  // On a new or multiplexed connection, bytes that nobody asked for are normal.
  return used_ && !multiplexed_ && transport_->has_unread_input();
}

Result<Stream*> OriginConnection::send(const RequestHead& head, const Injection& injection,
                                       StreamEvents& events) {
  const std::vector<SecretField> secrets = EXEAT_TRY(injection.fields_for(head, peer_));
  used_ = true;
  return &codec_->open(head, secrets, events);
}

void OriginConnection::on_bytes(std::string_view bytes) {
  codec_->on_bytes(bytes);
  if (stage_ == Stage::kDialing && codec_->can_open()) become_ready();
}

void OriginConnection::on_eof() { codec_->on_eof(); }

void OriginConnection::on_flush() { codec_->produce(); }

void OriginConnection::on_drained() { codec_->on_drained(); }

void OriginConnection::on_closed(const Transport::Closure& closure) {
  if (stage_ == Stage::kDialing) return fail_dial(denial_for(closure));
  if (stage_ == Stage::kAbandoned) return;
  stage_ = Stage::kAbandoned;
  deadline_.stop();
  codec_->on_disconnect();
  owner_.on_gone(*this);
}

void OriginConnection::on_capacity_change() {
  if (stage_ != Stage::kReady) return;
  if (!has_streams()) deadline_.start(kIdleTime);
  owner_.on_capacity(*this);
}

}  // namespace exeat::gateway

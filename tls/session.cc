#include "tls/session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "tls/client_identity.h"
#include "tls/errors.h"
#include "tls/interceptor.h"
#include "tls/origin_trust.h"
#include "tls/x509.h"

namespace exeat::tls {
namespace {

// The most that a record adds: header, explicit nonce and tag.
constexpr size_t kRecordOverhead = 5 + 8 + 16;

size_t sealed_size(size_t plain) {
  return plain + (((plain / SSL3_RT_MAX_PLAIN_LENGTH) + 1) * kRecordOverhead);
}

// OpenSSL frees its buffers after application data, but keeps them after handshake messages.
void release_buffers(SSL* ssl) {
  // Before 3.0.14, freeing them in the middle of a record left a dangling pointer.
  const bool between_records = std::string_view(SSL_rstate_string(ssl)) == "RH";
  if (between_records) SSL_free_buffers(ssl);
}

}  // namespace

Session::Session(Passkey /*unused*/, Peer peer, Owned<SSL> ssl)
    : ssl_(std::move(ssl)), peer_(peer) {}

Session::~Session() = default;

Result<std::unique_ptr<Session>> Session::create(Peer peer, SSL_CTX& context) {
  auto session = std::make_unique<Session>(Passkey(), peer, Owned<SSL>(SSL_new(&context)));
  SSL* const ssl = session->ssl_.get();
  Owned<BIO> bio = make_buffer_bio(session->buffers_);
  if (ssl == nullptr || !bio || SSL_set_app_data(ssl, session.get()) != 1) {
    return library_error("start a TLS session");
  }
  BIO* const both_ways = bio.release();
  SSL_set_bio(ssl, both_ways, both_ways);
  if (peer == Peer::kClient) {
    SSL_set_accept_state(ssl);
  } else {
    SSL_set_connect_state(ssl);
  }
  return session;
}

Session& Session::of(const SSL* ssl) { return *static_cast<Session*>(SSL_get_app_data(ssl)); }

Session::Status Session::handshake(std::string_view& input, ByteQueue& wire) {
  if (has_failed()) return ending_;
  if (established_) return Status::kOk;
  const ErrorScope errors;
  buffers_ = {.input = &input, .wire = &wire};
  if (SSL_do_handshake(ssl_.get()) == 1) {
    established_ = true;
    release_buffers(ssl_.get());
    return Status::kOk;
  }
  if (buffers_.starved) return Status::kNeedsInput;
  if (SSL_want_client_hello_cb(ssl_.get())) return Status::kNeedsCertificate;
  if (resumption_) resumption_->forget();
  return end();
}

// Neither read() nor write() touches the error queue unless the session ends: the BIO says
// whether a call merely ran out of input.
Session::Read Session::read(std::string_view& input, std::span<char> plain, ByteQueue& wire) {
  if (ending_ != Status::kOk) return {.status = ending_, .size = 0};
  buffers_ = {.input = &input, .wire = &wire};
  size_t size = 0;
  while (size < plain.size()) {
    if (input.empty() && SSL_pending(ssl_.get()) == 0) {
      return {.status = Status::kNeedsInput, .size = size};
    }
    size_t count = 0;
    if (SSL_read_ex(ssl_.get(), &plain[size], plain.size() - size, &count) != 1) {
      if (!buffers_.starved) return {.status = end(), .size = size};
      release_buffers(ssl_.get());
      return {.status = Status::kNeedsInput, .size = size};
    }
    size += count;
  }
  return {.status = Status::kOk, .size = size};
}

bool Session::write(std::string_view plain, ByteQueue& wire) {
  if (!can_send()) return false;
  if (plain.empty()) return true;
  wire.reserve(sealed_size(plain.size()));
  buffers_ = {.wire = &wire};
  size_t count = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) == 1) return true;
  end();
  ending_ = Status::kFailed;
  return false;
}

void Session::close(ByteQueue& wire) {
  if (!can_send()) return;
  sent_close_ = true;
  buffers_ = {.wire = &wire};
  if (SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
}

void Session::present(const Leaf& leaf) {
  presented_ = true;
  if (!leaf.install(*ssl_)) end();
}

Result<> Session::identify_as(const ClientIdentity& identity) {
  bool is_set = SSL_use_certificate(ssl_.get(), identity.chain.front().get()) == 1 &&
                SSL_use_PrivateKey(ssl_.get(), identity.key.get()) == 1;
  for (size_t i = 1; is_set && i < identity.chain.size(); ++i) {
    is_set = SSL_ctrl(ssl_.get(), SSL_CTRL_CHAIN_CERT, 1, identity.chain[i].get()) == 1;
  }
  if (is_set) return {};
  return library_error("use the client certificate");
}

void Session::offer_no_protocol() { SSL_set_alpn_protos(ssl_.get(), nullptr, 0); }

void Session::offer_only_http1() {
  if (SSL_set_alpn_protos(ssl_.get(), as_octets(kHttp1Protocol), kHttp1Protocol.size()) != 0) end();
}

bool Session::speaks_http2() const {
  const unsigned char* protocol = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &protocol, &size);
  return as_text(protocol, size) == "h2";
}

bool Session::resumed() const { return SSL_session_reused(ssl_.get()) == 1; }

std::optional<VerifiedPeer> Session::verified_peer() const {
  if (peer_ != Peer::kOrigin || !established_ || SSL_get0_peer_certificate(ssl_.get()) == nullptr ||
      SSL_get_verify_result(ssl_.get()) != X509_V_OK) {
    return std::nullopt;
  }
  return VerifiedPeer(origin_);
}

std::string Session::failure() const {
  const bool client = peer_ == Peer::kClient;
  if (ending_ == Status::kUntrusted && client) {
    return fmt::format("the client's certificate is not one that `client_ca` vouches for ({})",
                       X509_verify_cert_error_string(SSL_get_verify_result(ssl_.get())));
  }
  if (ending_ == Status::kUntrusted) {
    return explain_distrust(SSL_get_verify_result(ssl_.get()), origin_);
  }
  if (ending_ == Status::kFailed && error_ != 0) {
    return client ? explain_client_failure(error_) : explain_origin_failure(error_);
  }
  // Some clients hang up on a certificate without saying why.
  if (presented_ && !established_) {
    return "the client left during the handshake; if it does not trust our CA, add the output of "
           "`exeat ca` to its roots";
  }
  const bool mid_handshake = !established_ || ending_ == Status::kFailed;
  return fmt::format("the {} {}", client ? "client" : "origin",
                     mid_handshake ? "broke off the TLS handshake" : "closed the connection");
}

Session::Status Session::end() {
  error_ = ERR_peek_last_error();
  ERR_clear_error();
  // A fatal alert marks the session as shut down too, but also queues an error. SSL_get_error
  // would take any queued error for ours, even one that another part of OpenSSL left behind.
  const bool shut_down = (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
  if (shut_down && ERR_GET_LIB(error_) != ERR_LIB_SSL) {
    ending_ = Status::kClosed;
  } else if (SSL_get_verify_result(ssl_.get()) != X509_V_OK) {
    ending_ = Status::kUntrusted;
  } else {
    ending_ = Status::kFailed;
  }
  return ending_;
}

}  // namespace exeat::tls

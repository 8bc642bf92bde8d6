#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_queue.h"
#include "base/digest.h"
#include "base/host.h"
#include "base/pinned.h"
#include "base/result.h"
#include "tls/buffer_bio.h"
#include "tls/context.h"
#include "tls/owned.h"

namespace exeat::tls {

struct ClientIdentity;
class Leaf;
class Resumption;
class Verifier;

// Proof that the peer of a session showed a trusted certificate for this host.
class VerifiedPeer {
 public:
  const Host& host() const { return host_; }

 private:
  friend class Session;
  explicit VerifiedPeer(Host host) : host_(std::move(host)) {}
  Host host_;
};

// One TLS connection as a function of bytes: it touches no socket. Whatever must go to the peer is
// appended to `wire`. Idle, it holds no buffer.
class Session : Pinned {
  // Lets only this class call its constructor, through std::make_unique.
  struct Passkey {
    explicit Passkey() = default;
  };

 public:
  enum class Status : uint8_t {
    kOk,                // Progress was made; call again.
    kNeedsInput,        // All input is used up.
    kNeedsCertificate,  // See server_name(); call present(), then go on with the unused input.
    kClosed,            // The peer sent close_notify.
    kUntrusted,         // The origin's certificate failed verification; see failure().
    kFailed,            // See failure().
  };

  struct Read {
    Status status;
    size_t size;  // Plaintext bytes, which may come with any status.
  };

  Session(Passkey /*unused*/, Peer peer, Owned<ssl_st> ssl);
  ~Session();

  // Advances the handshake, dropping from `input` what it uses. kOk means that it is complete.
  Status handshake(std::string_view& input, ByteQueue& wire);
  // Decrypts until `input` is used up or `plain` is full (kOk).
  Read read(std::string_view& input, std::span<char> plain, ByteQueue& wire);
  // Encrypts all of `plain`. False before the handshake, after close(), and after a failure.
  bool write(std::string_view plain, ByteQueue& wire);
  // Sends close_notify.
  void close(ByteQueue& wire);

  // Towards a client: its SNI as it sent it, or empty. Asked for on resumed sessions too.
  std::string_view server_name() const { return server_name_; }
  // `leaf` need not outlive the call.
  void present(const Leaf& leaf);

  // Towards an origin, before the handshake.
  void offer_only_http1();
  void offer_no_protocol();
  // OpenSSL shows it only to an origin that asks, and whose own certificate has been verified.
  Result<> identify_as(const ClientIdentity& identity);

  // After the handshake.
  bool speaks_http2() const;
  bool resumed() const;
  // Towards an origin, after the handshake.
  std::optional<VerifiedPeer> verified_peer() const;
  // In words for a person. Also explains a peer that hung up during the handshake.
  std::string failure() const;

 private:
  friend class Interceptor;
  friend class OriginTrust;

  static Result<std::unique_ptr<Session>> create(Peer peer, ssl_ctx_st& context);
  static Session& of(const ssl_st* ssl);

  // Notes why OpenSSL's last call failed, and empties the thread's error queue.
  Status end();
  bool has_failed() const { return ending_ == Status::kFailed || ending_ == Status::kUntrusted; }
  bool can_send() const { return established_ && !sent_close_ && !has_failed(); }

  LentBuffers buffers_;
  Owned<ssl_st> ssl_;
  Peer peer_;
  Status ending_ = Status::kOk;
  bool established_ = false;
  bool sent_close_ = false;
  unsigned long error_ = 0;
  Sha256 ticket_scope_;

  // Towards a client.
  std::string server_name_;
  bool presented_ = false;

  // Towards an origin.
  Host origin_;
  std::shared_ptr<Verifier> verifier_;  // The context calls it, and holds only a pointer.
  std::shared_ptr<Resumption> resumption_;
};

}  // namespace exeat::tls

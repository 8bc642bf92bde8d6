#include "tests/fuzz/peer.h"

#include <sys/socket.h>

#include <array>

#include "gateway/net/socket.h"

namespace exeat::fuzz {

Peer::Peer(UniqueFd socket) : socket_(std::move(socket)) {
  gateway::disable_nagle(socket_.get());
  gateway::reset_on_close(socket_.get());  // Or the ports would run out.
}

void Peer::connect_tls(const Pki& pki, bool only_http1) {
  if (tls_) return;
  tls_ = must(pki.trust->connect(pki.host, nullptr));
  if (only_http1) tls_->offer_only_http1();
  is_shaking_hands_ = true;
  decrypt({});
}

void Peer::accept_tls(const Pki& pki) {
  tls_ = must(pki.interceptor->accept({}));
  leaf_ = pki.leaf.get();
  is_shaking_hands_ = true;
}

void Peer::end_output() const { shutdown(socket_.get(), SHUT_WR); }

void Peer::decrypt(std::string_view bytes) {
  using Status = tls::Session::Status;
  Status status = is_shaking_hands_ ? tls_->handshake(bytes, unsent_) : Status::kOk;
  if (status == Status::kNeedsCertificate) {
    tls_->present(*leaf_);
    status = tls_->handshake(bytes, unsent_);
  }
  if (status == Status::kOk) is_shaking_hands_ = false;
  static std::array<char, 32768> plain;
  while (status == Status::kOk) {
    const tls::Session::Read read = tls_->read(bytes, plain, unsent_);
    heard_.append(plain.data(), read.size);
    status = read.status;
  }
}

bool Peer::pump() {
  if (!socket_) return false;
  static std::array<char, 65536> buffer;
  const ssize_t received = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (received > 0 && tls_) decrypt({buffer.data(), static_cast<size_t>(received)});
  if (received > 0 && !tls_) heard_.append(buffer.data(), received);
  if (!unsaid_.empty() && !is_shaking_hands_) {
    if (tls_) tls_->write(unsaid_, unsent_);
    if (!tls_) unsent_.append(unsaid_);
    unsaid_.clear();
  }
  if (unsent_.empty()) return received > 0;
  const ssize_t sent =
      send(socket_.get(), unsent_.view().data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) unsent_.consume(sent);
  return received > 0 || sent > 0;
}

}  // namespace exeat::fuzz

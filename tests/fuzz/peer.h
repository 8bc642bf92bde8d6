#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "tests/fuzz/pki.h"

namespace exeat::fuzz {

// The far end of one of a worker's connections. It never blocks.
class Peer {
 public:
  explicit Peer(UniqueFd socket);

  void connect_tls(const Pki& pki, bool only_http1);
  void accept_tls(const Pki& pki);
  // It goes once any handshake is over.
  void say(std::string_view bytes) { unsaid_ += bytes; }
  void end_output() const;
  void reset() { socket_.reset(); }
  // Whether any bytes moved.
  bool pump();

  bool is_secure() const { return tls_ != nullptr; }
  const std::string& heard() const { return heard_; }

 private:
  void decrypt(std::string_view bytes);

  UniqueFd socket_;
  std::unique_ptr<tls::Session> tls_;
  const tls::Leaf* leaf_ = nullptr;
  bool is_shaking_hands_ = false;
  std::string unsaid_;
  ByteQueue unsent_;
  std::string heard_;
};

}  // namespace exeat::fuzz

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/http_message.h"
#include "base/key_holder.h"
#include "base/result.h"
#include "gateway/http/codec.h"
#include "policy/slot.h"
#include "tls/session.h"

namespace exeat::gateway {

// What an AWS signature covers besides the head.
struct SignatureTerms {
  std::string region;
  std::string service;
  // The body's SHA-256 in hex, or a word such as UNSIGNED-PAYLOAD.
  std::string payload;
};

// A secret on its way into a request. Getting it out takes both proofs: slots, which only policy
// makes, and a verified peer, which only TLS makes.
class Injection {
 public:
  Injection() = default;
  explicit Injection(std::vector<policy::Slot> slots) : slots_(std::move(slots)) {}

  bool empty() const { return slots_.empty(); }

  // Both must outlive this. `terms` is null unless the request is to be signed.
  void arm(const SecretVersion& key, const SignatureTerms* terms) {
    key_ = &key;
    terms_ = terms;
  }

  // An error holds nothing of the secret.
  Result<std::vector<SecretField>> fields_for(const RequestHead& head,
                                              const std::optional<tls::VerifiedPeer>& peer) const;

 private:
  Result<SecretField> render(const policy::Slot& slot, const RequestHead& head) const;
  void sign(const policy::Slot& slot, const RequestHead& head,
            std::vector<SecretField>& fields) const;

  std::vector<policy::Slot> slots_;
  const SecretVersion* key_ = nullptr;
  const SignatureTerms* terms_ = nullptr;
};

}  // namespace exeat::gateway

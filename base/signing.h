#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "base/result.h"
#include "base/secret.h"

// Ed25519. Keys and signatures are raw bytes.
namespace exeat {

constexpr size_t kSeedBytes = 32;
constexpr size_t kPublicKeyBytes = 32;
constexpr size_t kSignatureBytes = 64;

// Any thread may call.
class Signer : Pinned {
 public:
  virtual ~Signer() = default;

  virtual const std::string& public_key() const = 0;
  virtual Result<std::string> sign(std::string_view message) const = 0;
};

// `seed` is the private key: kSeedBytes random bytes.
Result<std::shared_ptr<const Signer>> make_signer(const Secret& seed);

bool is_signed_by(std::string_view public_key, std::string_view message,
                  std::string_view signature);

Result<std::string> public_key_pem(std::string_view public_key);
// Every key in the text. Fails unless there is one, and all are Ed25519.
Result<std::vector<std::string>> public_keys_in(std::string_view pem);

}  // namespace exeat

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "gateway/identity/registry.h"
#include "gateway/keys/keyring.h"
#include "inspect/inspector.h"
#include "vault/broker/broker.h"

namespace exeat::gateway {

// Looks, off the data path, for what one sandbox could use.
class SandboxScanner {
 public:
  static Result<SandboxScanner> of(const Registry::Entry& entry, vault::Broker& broker);

  // Fit for the log.
  std::string masked(std::string_view text) const;
  std::vector<std::string> masked(std::vector<std::string> texts) const;

  // The name of a secret that `bytes` hold, or an empty one. A canary is there to be found by the
  // sandbox, and does not count.
  std::string secret_in(std::string_view bytes) const;
  bool has_secrets() const { return keyring_->secret_set().reach() > 0; }

 private:
  std::shared_ptr<const Keyring> keyring_;
};

}  // namespace exeat::gateway

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace exeat::gateway {

// An issuer's public keys (RFC 7517). Immutable, so any thread may call.
class KeySet {
 public:
  // Leaves out the keys that cannot check a signature, and fails if that is all of them.
  static Result<std::shared_ptr<const KeySet>> parse(std::string_view jwks);

  // An empty id stands for any key.
  bool has(std::string_view key_id) const;
  // `algorithm` and `key_id` are from the token's header.
  bool has_signed(std::string_view token, std::string_view algorithm,
                  std::string_view key_id) const;

 private:
  struct Key {
    std::string id;
    // Those that it may be used with.
    std::vector<std::string> algorithms;
    std::shared_ptr<void> parsed;
  };

  std::vector<Key> keys_;
};

}  // namespace exeat::gateway

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/snapshot.h"
#include "gateway/identity/claims.h"
#include "gateway/identity/key_set.h"

namespace exeat::gateway {

bool looks_like_jwt(std::string_view token);

// A JWT that names an issuer of the config, and is not yet believed. No error quotes it.
class Jwt {
 public:
  static Result<Jwt> parse(std::string_view token, std::shared_ptr<const config::Snapshot> config);

  const config::Issuer& issuer() const { return *issuer_; }
  const std::string& token() const { return token_; }
  const std::string& key_id() const { return key_id_; }

  Result<Claims> verify(const KeySet& keys, WallTime now) const;

 private:
  std::shared_ptr<const config::Snapshot> config_;
  const config::Issuer* issuer_ = nullptr;
  std::string token_;
  std::string algorithm_;
  std::string key_id_;
  std::string payload_;
};

}  // namespace exeat::gateway

#pragma once

#include <functional>
#include <string>

#include "vault/broker/minting.h"
#include "vault/broker/recipe.h"

namespace exeat::vault {

// What a sign-in leaves to be stored: a refresh token, or failing that the access token itself.
struct SignedIn {
  Secret token;
  bool is_refresh_token = false;
  std::optional<WallTime> expires;
};

// One sign-in by authorisation code, with PKCE (RFC 7636).
class CodeLogin {
 public:
  // `oauth` has an authorize_url.
  CodeLogin(OAuth2 oauth, std::string redirect_url);

  // Where the person goes.
  std::string url() const;
  // Whether the query that the browser came back with belongs to this sign-in.
  bool is_answered_by(std::string_view query) const;
  Result<SignedIn> finish(std::string_view query, Minting& minting) const;

 private:
  OAuth2 oauth_;
  std::string redirect_url_;
  std::string state_;
  Secret verifier_;
};

// One sign-in by device flow (RFC 8628). `oauth` has a device_url. It tells `show` where the person
// goes and what they type there, and asks until they have, or `is_wanted` says no.
Result<SignedIn> log_in_by_device(
    const OAuth2& oauth, Minting& minting,
    const std::function<void(std::string url, std::string code)>& show,
    const std::function<bool()>& is_wanted);

}  // namespace exeat::vault

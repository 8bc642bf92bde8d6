#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/url.h"

namespace exeat::config {

// Whose JWTs name sandboxes, and how. A claim is a name, or a JSON pointer if it starts with '/'.
struct Issuer {
  std::string name;
  // As the `iss` claim has it.
  std::string issuer;
  std::vector<std::string> audiences;
  std::vector<std::string> algorithms{"RS256", "ES256"};

  // With neither, the keys are found by OpenID Connect Discovery.
  std::optional<Url> jwks_url;
  std::string jwks_file;
  // The secret that is sent as a bearer token for the keys; may be empty.
  std::string jwks_secret;
  Duration jwks_cache = std::chrono::minutes(5);

  std::string sandbox_claim = "sub";
  // Either may be empty.
  std::string user_claim;
  std::string profile_claim;
  // From a label to its claim.
  std::map<std::string, std::string> label_claims;
  // From a claim to the values of which it must have one.
  std::map<std::string, std::vector<std::string>> required;

  // From the profile claim's value. The empty value is for a token without it.
  std::map<std::string, std::string> profiles;
  // For a sandbox that has a mark or was revoked. Absent means never.
  std::optional<Duration> forget_after;
};

}  // namespace exeat::config

#pragma once

#include "vault/broker/minting.h"
#include "vault/broker/recipe.h"
#include "vault/broker/rotating_secrets.h"

// The protocol of each provider. Each function blocks, and keeps nothing between calls.
namespace exeat::vault {

Result<Token> mint_oauth2(const Recipe& recipe, const std::string& user, Minting& minting,
                          RotatingSecrets& rotating);
Result<Token> mint_gcp(const Recipe& recipe, const std::string& user, Minting& minting);
Result<Token> mint_aws(const Recipe& recipe, const std::string& user, Minting& minting);
Result<Token> mint_github(const Recipe& recipe, const std::string& user, Minting& minting);
// Succeeds too if the token no longer works.
Result<> revoke_github(const Url& url, std::string_view token, Minting& minting);
Result<Token> fetch(const Source& source, const std::string& user, Duration timeout,
                    Minting& minting);

// Reads ID:SECRET[:SESSION], the JSON of `aws configure export-credentials`, lines of NAME=VALUE as
// in a credentials file, or, given `key_id`, the secret alone.
Result<Token> read_aws_key(std::string_view text, std::string_view key_id);

// A POST of `form` with the client's id and secret. `secret` may be empty.
Call as_client(const OAuth2& oauth, const Url& url, Form form, std::string_view secret,
               Minting& minting);
// Empty if the client has none.
Result<std::string_view> shared_client_secret(const OAuth2& oauth, Minting& minting);
// From a token endpoint's answer.
Result<Token> access_token_in(const Url& url, const json::value& answer);
constexpr std::string_view kJwtBearerGrant = "urn:ietf:params:oauth:grant-type:jwt-bearer";

}  // namespace exeat::vault

#pragma once

#include <span>
#include <string_view>

#include "config/node.h"
#include "policy/credential.h"
#include "vault/broker/recipe.h"

// The keys of the types of credential that mint.
namespace exeat::config {

// Each is given a credential that has its name, placeholder and scope, and a recipe that has its
// name, secret and scope. It fills in the provider, and the credential's defaults.
Result<> read_oauth2(const Node& node, vault::Recipe& recipe, policy::Credential& credential);
Result<> read_gcp(const Node& node, vault::Recipe& recipe, policy::Credential& credential);
Result<> read_aws(const Node& node, vault::Recipe& recipe, policy::Credential& credential);
Result<> read_github_app(const Node& node, vault::Recipe& recipe, policy::Credential& credential);

// Fails unless each key is one of `own`, or one that every credential takes. With `is_sent`, so are
// those that say where its value goes.
Result<> check_credential_keys(const Node& node, Node::Names own, bool is_sent = true);
// For a list, or a text with spaces or commas between its words.
Result<std::vector<std::string>> read_words(const Node& node);
// Never 0.
uint64_t fingerprint_of(std::string_view text);
// Of all that could change a credential's tokens.
uint64_t recipe_fingerprint(const Node& node);

}  // namespace exeat::config

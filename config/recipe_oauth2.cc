#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "config/recipes.h"

namespace exeat::config {
namespace {

using vault::OAuth2;
using Flow = OAuth2::Flow;

struct FlowWords {
  std::string_view name;
  // The key that names the flow's own secret, and what follows the credential's name by default.
  std::string_view secret_key;
  std::string_view suffix;
  std::array<std::string_view, 3> keys;
};

// In the order of Flow.
constexpr auto kFlows = std::to_array<FlowWords>({
    {"client_credentials"},
    {"refresh_token",
     "refresh_secret",
     ".refresh",
     {"authorize_url", "device_url", "redirect_url"}},
    {"jwt_bearer", "key_secret", ".key", {"claims", "key_id"}},
    {"token_exchange", "subject_secret", ".subject", {"subject_token_type"}},
});

constexpr auto kOwnParameters = std::to_array<std::string_view>(
    {"grant_type", "client_id", "client_secret", "response_type", "redirect_uri", "state",
     "code_challenge", "code_challenge_method", "assertion", "subject_token",
     "subject_token_type"});

Result<Flow> read_flow(const Node& node) {
  const bool has_login =
      node.find("authorize_url") != nullptr || node.find("device_url") != nullptr;
  size_t chosen = has_login ? 1 : 0;
  if (const Node* const flow = node.find("flow")) {
    chosen =
        EXEAT_TRY(flow->choice({kFlows[0].name, kFlows[1].name, kFlows[2].name, kFlows[3].name}));
  }
  for (const Node& member : node.children) {
    for (const FlowWords& flow : kFlows) {
      const bool is_its_key =
          member.key == flow.secret_key || std::ranges::count(flow.keys, member.key) > 0;
      if (!is_its_key || &flow == &kFlows.at(chosen)) continue;
      return member.error("'{}' belongs to 'flow: {}'; write that, or remove the key", member.key,
                          flow.name);
    }
  }
  return static_cast<Flow>(chosen);
}

Result<> read_secrets(const Node& node, OAuth2& oauth, vault::Recipe& recipe) {
  const FlowWords& flow = kFlows.at(static_cast<size_t>(oauth.flow));
  if (flow.secret_key.empty()) return {};
  oauth.client_secret = std::exchange(recipe.secret, recipe.name + std::string(flow.suffix));
  if (const Node* const named = node.find(flow.secret_key)) {
    recipe.secret = EXEAT_TRY(named->secret_name());
  }
  if (oauth.flow == Flow::kRefreshToken) oauth.access_secret = recipe.name + ".access";
  if (recipe.secret != oauth.client_secret) return {};
  return node.error("'{}' names the client secret; give it a secret of its own", flow.secret_key);
}

Result<> read_wishes(const Node& node, OAuth2& oauth) {
  oauth.scopes = fmt::format("{}", fmt::join(EXEAT_TRY(read_words(node.part("scopes"))), " "));
  oauth.parameters = EXEAT_TRY(node.part("parameters").named_texts());
  for (const Node& parameter : node.part("parameters").children) {
    if (std::ranges::count(kOwnParameters, parameter.key) == 0) continue;
    return parameter.error("exeat sends {} itself; remove it from 'parameters'", parameter.key);
  }
  for (const char* const key : {"audience", "resource"}) {
    if (const Node* const given = node.find(key)) oauth.parameters[key] = EXEAT_TRY(given->text());
  }
  oauth.claims = EXEAT_TRY(node.part("claims").named_texts());
  EXEAT_TRY(node.read("key_id", oauth.key_id));
  oauth.subject_token_type = "access_token";
  EXEAT_TRY(node.read("subject_token_type", oauth.subject_token_type));
  if (oauth.subject_token_type.find(':') == std::string::npos) {
    oauth.subject_token_type.insert(0, "urn:ietf:params:oauth:token-type:");
  }
  return node.read("lifetime", oauth.lifetime);
}

Result<> read_urls(const Node& node, OAuth2& oauth) {
  const Node* const token_url = EXEAT_TRY(node.require("token_url"));
  oauth.token_url = EXEAT_TRY(token_url->url());
  EXEAT_TRY(node.read("authorize_url", oauth.authorize_url));
  EXEAT_TRY(node.read("device_url", oauth.device_url));
  const Node* const redirect = node.find("redirect_url");
  if (redirect == nullptr) return {};
  oauth.redirect_url = Url::parse(EXEAT_TRY(redirect->text()));
  if (oauth.redirect_url) return {};
  return redirect->error(
      "'redirect_url' takes a whole URL; write it like http://127.0.0.1:8765/callback");
}

}  // namespace

Result<> read_oauth2(const Node& node, vault::Recipe& recipe, policy::Credential& credential) {
  EXEAT_TRY(check_credential_keys(
      node,
      {"token_url", "client_id", "flow", "scopes", "audience", "resource", "parameters",
       "client_auth", "lifetime", "authorize_url", "device_url", "redirect_url", "refresh_secret",
       "key_secret", "key_id", "claims", "subject_secret", "subject_token_type"}));
  OAuth2& oauth = recipe.provider.emplace<OAuth2>();
  oauth.flow = EXEAT_TRY(read_flow(node));
  EXEAT_TRY(read_urls(node, oauth));
  // An exchange needs no client.
  if (oauth.flow != Flow::kTokenExchange) EXEAT_TRY(node.require("client_id"));
  EXEAT_TRY(node.read("client_id", oauth.client_id));
  if (const Node* const method = node.find("client_auth")) {
    oauth.sends_secret_in_body = EXEAT_TRY(method->choice({"basic", "post"})) == 1;
  }
  EXEAT_TRY(read_secrets(node, oauth, recipe));
  credential.token_url = oauth.token_url;
  return read_wishes(node, oauth);
}

}  // namespace exeat::config

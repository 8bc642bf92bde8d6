#include "config/credentials.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/text.h"
#include "config/names.h"
#include "config/recipes.h"
#include "policy/header_name.h"
#include "vault/vault.h"

namespace exeat::config {
namespace {

using policy::Credential;

// The gateway writes or drops these itself.
constexpr auto kFramingHeaders = std::to_array<std::string_view>({
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "keep-alive",
    "te",
    "trailer",
    "upgrade",
    "expect",
    "http2-settings",
    "proxy-connection",
    "proxy-authorization",
    "proxy-authenticate",
    "content-encoding",
    "accept-encoding",
    "range",
});

enum class Type : uint8_t { kStatic, kOAuth2, kGcp, kAws, kGithubApp, kMtls };

Result<Type> read_type(const Node& node) {
  const Node* const type = node.find("type");
  if (type == nullptr) return Type::kStatic;
  return static_cast<Type>(
      EXEAT_TRY(type->choice({"static", "oauth2", "gcp", "aws", "github_app", "mtls"})));
}

Result<> read_hosts(const Node& hosts, Credential& credential) {
  for (const Node& item : hosts.items()) {
    const std::string text = EXEAT_TRY(item.text());
    credential.hosts.push_back(EXEAT_TRY(item.locate(parse_credential_site(text))));
  }
  if (credential.hosts.empty()) return hosts.error("'hosts' is empty; list where the key may go");
  return {};
}

Result<std::string> read_header(const Node& header) {
  std::string name = EXEAT_TRY(header.text());
  if (!is_token(name)) {
    return header.error(
        "'header' takes only a header's name, like Authorization; what stands "
        "around the secret goes in 'format'");
  }
  const auto is_named = [&](std::string_view known) { return policy::is_same_header(name, known); };
  if (std::ranges::any_of(kFramingHeaders, is_named)) {
    return header.error(
        "the gateway writes or drops {} itself, so it cannot carry a credential; "
        "name the header that the origin reads the key from",
        name);
  }
  return name;
}

Result<> read_format(const Node& format, Credential& credential) {
  const std::string text = EXEAT_TRY(format.text());
  const size_t at = text.find("{}");
  if (at == std::string::npos || at != text.rfind("{}")) {
    return format.error("'format' needs one {{}} where the secret goes, like \"Bearer {{}}\"");
  }
  if (!is_field_value(text)) {
    return format.error("'format' has a line break or a control character; remove it");
  }
  credential.prefix = text.substr(0, at);
  credential.suffix = text.substr(at + 2);
  return {};
}

Result<> add_basic_user(const Node& node, const policy::HostPattern& host, Credential& credential) {
  std::string user = EXEAT_TRY(node.text());
  if (user.find(':') != std::string::npos || !is_field_value(user)) {
    return node.error(
        "a Basic user cannot have a colon or a control character; write the user "
        "alone, since the secret is the password");
  }
  credential.basic_users.push_back({host, std::move(user)});
  return {};
}

Result<> read_basic_user_of_host(const Node& member, Credential& credential) {
  const policy::Site site = EXEAT_TRY(member.locate(parse_site(member.key)));
  const std::string host = site.host.to_string();
  if (site.port) return member.error("'basic_user' holds for every port; write {} alone", host);
  const auto overlaps = [&](const policy::Site& own) { return own.host.overlaps(site.host); };
  if (std::ranges::none_of(credential.hosts, overlaps)) {
    return member.error("{} is not among the hosts of '{}'; add it there, or remove it here", host,
                        credential.name);
  }
  for (const Credential::BasicUser& earlier : credential.basic_users) {
    if (!earlier.host.covers(site.host)) continue;
    return member.error("{} already has a user, by {}; put this one first, or remove it", host,
                        earlier.host.to_string());
  }
  return add_basic_user(member, site.host, credential);
}

Result<> read_basic_users(const Node& node, Credential& credential) {
  if (node.kind == Node::Kind::kText) {
    for (const policy::Site& site : credential.hosts) {
      EXEAT_TRY(add_basic_user(node, site.host, credential));
    }
    return {};
  }
  const std::span<const Node> members = EXEAT_TRY(node.members());
  for (const Node& member : members) EXEAT_TRY(read_basic_user_of_host(member, credential));
  return {};
}

Result<std::string> read_query_key(const Node& node) {
  std::string key = EXEAT_TRY(node.text());
  const auto allowed = [](char c) { return is_alnum(c) || c == '_' || c == '-' || c == '.'; };
  if (std::ranges::all_of(key, allowed)) return key;
  return node.error("'query' takes only a parameter's name; write it like api_key");
}

Result<> read_placement(const Node& node, Credential& credential) {
  EXEAT_TRY(read_basic_users(node.part("basic_user"), credential));
  if (const Node* const query = node.find("query")) {
    credential.query_key = EXEAT_TRY(read_query_key(*query));
  }
  if (const Node* const header = node.find("header")) {
    credential.header = EXEAT_TRY(read_header(*header));
  } else if (!credential.basic_users.empty() ||
             (credential.recipe && credential.query_key.empty())) {
    credential.header = "Authorization";
  } else if (credential.query_key.empty() || node.find("format") != nullptr) {
    return node.require("header").error();
  }
  if (const Node* const format = node.find("format")) return read_format(*format, credential);
  if (credential.recipe && policy::is_same_header(credential.header, "Authorization")) {
    credential.prefix = "Bearer ";
  }
  return {};
}

Result<> read_scope(const Node& node, Credential& credential) {
  if (const Node* const scope = node.find("scope")) {
    const Result<size_t> chosen = scope->choice({"shared", "personal"});
    if (!chosen) {
      return scope->error("'scope' is shared or personal; a token's scopes go under 'scopes'");
    }
    credential.is_personal = *chosen == 1;
  }
  if (const Node* const grant = node.find("grant")) {
    credential.needs_grant = EXEAT_TRY(grant->choice({"none", "required"})) == 1;
  }
  EXEAT_TRY(node.read("without_user", credential.without_user));
  if (credential.without_user.empty() || credential.is_personal) return {};
  return node.part("without_user")
      .error("only a credential with 'scope: personal' needs 'without_user'; remove it");
}

Result<> read_recipe(const Node& node, Type type, Credential& credential) {
  if (type == Type::kStatic) return check_credential_keys(node, {});
  if (type == Type::kMtls) {
    credential.use = Credential::Use::kCertificate;
    if (const Node* const other = node.find("client_certificate")) {
      return other->error("here the certificate is the credential's own 'secret'; use that key");
    }
    return check_credential_keys(node, {}, false);
  }
  vault::Recipe recipe{credential.name, credential.secret.name, credential.is_personal,
                       recipe_fingerprint(node)};
  constexpr std::array kReaders{read_oauth2, read_gcp, read_aws, read_github_app};
  EXEAT_TRY(kReaders.at(static_cast<size_t>(type) - 1)(node, recipe, credential));
  credential.secret.name = recipe.secret;
  credential.recipe = std::make_shared<const vault::Recipe>(std::move(recipe));
  return {};
}

Result<> check_stand_in(const Node& node, const Credential& personal,
                        const Credentials& credentials) {
  const CredentialPointer shared = EXEAT_TRY(find_credential(node, credentials));
  if (shared->is_personal) {
    return node.error("'{}' is personal too; name a shared credential", shared->name);
  }
  if (personal.needs_grant && !shared->needs_grant) {
    return node.error("'{}' would work without a grant; give it 'grant: required' too",
                      shared->name);
  }
  const auto has_port_too = [&](const policy::Site& site) {
    return std::ranges::any_of(shared->hosts, [&](const policy::Site& own) {
      return own.host.covers(site.host) && (!own.port || own.port == site.port);
    });
  };
  for (const policy::Site& site : personal.hosts) {
    if (has_port_too(site)) continue;
    return node.error("{} is outside the hosts of '{}'; add it there", site.host.to_string(),
                      shared->name);
  }
  return {};
}

}  // namespace

Result<CredentialPointer> read_credential(const Node& node, const std::string& name) {
  EXEAT_TRY(node.members());
  // First, because another type has other keys, and naming one of those would mislead.
  const Type type = EXEAT_TRY(read_type(node));
  EXEAT_TRY(node.locate(vault::check_secret_name(name)));
  Credential credential{
      .name = name, .secret = {name}, .placeholder = policy::placeholder_for(name)};
  if (const Node* const secret = node.find("secret")) {
    credential.secret.name = EXEAT_TRY(secret->secret_name());
  }
  EXEAT_TRY(read_scope(node, credential));
  EXEAT_TRY(read_recipe(node, type, credential));
  if (const Node* const env = node.find("env")) {
    credential.env = EXEAT_TRY(env->text());
    EXEAT_TRY(env->locate(check_placeholder_variable(credential.env)));
  }
  if (const Node* const certificate = node.find("client_certificate")) {
    credential.certificate = EXEAT_TRY(certificate->secret_name());
  }
  const Node* const hosts = EXEAT_TRY(node.require("hosts"));
  EXEAT_TRY(read_hosts(*hosts, credential));
  if (type != Type::kMtls) EXEAT_TRY(read_placement(node, credential));
  return std::make_shared<const Credential>(std::move(credential));
}

Result<CredentialPointer> find_credential(const Node& node, const Credentials& credentials) {
  const std::string name = EXEAT_TRY(node.text());
  if (const auto found = credentials.find(name); found != credentials.end()) return found->second;
  std::vector<std::string_view> names;
  names.reserve(credentials.size());
  for (const auto& entry : credentials) names.push_back(entry.first);
  return node.error("unknown credential '{}'; {}", printable(name),
                    names.empty() ? "define it under 'credentials'" : suggest(name, names));
}

Result<Credentials> read_credentials(const Node& section) {
  Credentials credentials;
  const std::span<const Node> members = EXEAT_TRY(section.members());
  for (const Node& member : members) {
    credentials[member.key] = EXEAT_TRY(read_credential(member, member.key));
  }
  for (const Node& member : members) {
    const Node* const stand_in = member.find("without_user");
    if (stand_in != nullptr) {
      EXEAT_TRY(check_stand_in(*stand_in, *credentials.at(member.key), credentials));
    }
  }
  return credentials;
}

}  // namespace exeat::config

#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/key_holder.h"
#include "base/url.h"

// What the config says about getting a token or a secret. Plain values, with no secret among them.
namespace exeat::vault {

struct OAuth2 {
  enum class Flow : uint8_t { kClientCredentials, kRefreshToken, kJwtBearer, kTokenExchange };

  Flow flow = Flow::kClientCredentials;
  Url token_url;
  // For `exeat login`.
  std::optional<Url> authorize_url;
  std::optional<Url> device_url;
  std::optional<Url> redirect_url;
  std::string client_id;
  // For the flows that have another secret of their own: a shared one, which need not be set.
  std::string client_secret;
  // Where a login that gave no refresh token has left its access token.
  std::string access_secret;
  bool sends_secret_in_body = false;
  // With spaces between them.
  std::string scopes;
  std::map<std::string, std::string> parameters;
  // For kJwtBearer.
  std::map<std::string, std::string> claims;
  std::string key_id;
  // For kTokenExchange.
  std::string subject_token_type;
  // For how long a token is used if its issuer names no time.
  Duration lifetime = std::chrono::minutes(5);
};

struct Gcp {
  // The gateway's own identity, from the metadata server, in place of a key.
  bool uses_metadata = false;
  std::vector<std::string> scopes;
  std::string impersonate;
  std::vector<std::string> delegates;
  Duration lifetime = std::chrono::hours(1);
  Url iam_url;
};

struct Aws {
  // If the secret does not hold it.
  std::string access_key_id;
  std::string region;
  // Without one, the secret itself signs.
  std::string role;
  std::string external_id;
  std::string policy;
  std::vector<std::string> policy_arns;
  Duration lifetime = std::chrono::minutes(15);
  Url sts_url;
};

struct GithubApp {
  Url api_url;
  std::string app_id;
  // If empty, it is looked up by `owner` and the first repository.
  std::string installation_id;
  std::string owner;
  std::vector<std::string> repositories;
  std::map<std::string, std::string> permissions;
};

// How one credential's tokens are made.
struct Recipe {
  std::string name;
  // The secret that says who is asking; empty if there is none. A personal recipe reads the user's.
  std::string secret;
  bool is_personal = false;
  // Changes with whatever could change a token. Never 0.
  uint64_t fingerprint = 0;
  std::variant<OAuth2, Gcp, Aws, GithubApp> provider;

  // Whether each sandbox has tokens of its own.
  bool is_for_one_sandbox() const;
  // False if the secret is itself what requests carry, or are signed with.
  bool mints() const;
  // Every secret that a token may be made of, `secret` first.
  std::vector<SecretRef> inputs(const std::string& user) const;
  SecretRef lease_for(const std::string& user, const std::string& sandbox) const;
};

// Stands for the user in the path or the words of a personal secret's source.
constexpr std::string_view kUserSlot = "{user}";

// Those of our own variables that a source's command gets.
constexpr auto kCommandVariables = std::to_array<std::string_view>(
    {"PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
     "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "SSL_CERT_FILE", "SSL_CERT_DIR"});

struct CommandSource {
  std::vector<std::string> words;
  // From a variable to the vault secret that it holds.
  std::map<std::string, std::string> variables;
};

struct FileSource {
  std::string path;
};

// HashiCorp Vault or OpenBao.
struct ServerSource {
  Url address;
  std::string path;
  std::string field;
  std::string name_space;
  // Empty behind an agent that adds the token.
  std::string token_secret;
};

// Where a secret comes from, if not from the vault.
struct Source {
  std::string name;
  // Whether it gives each user another value.
  bool is_personal = false;
  Duration cache = std::chrono::minutes(5);
  uint64_t fingerprint = 0;
  std::variant<CommandSource, FileSource, ServerSource> place;
};

// All the recipes and sources of one config, by name.
struct Cookbook {
  std::map<std::string, std::shared_ptr<const Recipe>, std::less<>> recipes;
  std::map<std::string, Source, std::less<>> sources;
  Duration timeout{};

  // Null if it is in the vault, as those of a single run always are.
  const Source* source_of(const SecretRef& secret) const;
};

// A lease is named like a secret, under an owner that starts with one of these.
constexpr std::string_view kMintedOwner = "minted:";
constexpr std::string_view kFetchedOwner = "fetched:";

SecretRef fetched(const SecretRef& secret);
std::string owner_of_tokens_for(const std::string& sandbox);
bool is_lease(const SecretRef& ref);

}  // namespace exeat::vault

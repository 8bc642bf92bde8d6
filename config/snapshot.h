#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/ip_address.h"
#include "base/secret.h"
#include "config/audit_settings.h"
#include "config/credentials.h"
#include "config/issuer.h"
#include "inspect/detectors.h"
#include "policy/decision.h"
#include "policy/packages.h"
#include "store/fleet.h"
#include "vault/broker/recipe.h"
#include "vault/master_key.h"

namespace exeat::config {

// Keys `certificate` and `key`. Both are empty, or neither.
struct KeyPair {
  std::string certificate_file;
  std::string key_file;

  // Both files, as they are now, one after the other.
  Result<Secret> read() const;
  // For an error that says what is wrong with them.
  Error blame(const Error& error) const;

  bool operator==(const KeyPair&) const = default;
};

struct Listener {
  enum class Mode : uint8_t { kProxy, kTransparent };

  Mode mode = Mode::kProxy;
  SocketAddress address;
  // Empty when the listener takes tokens.
  std::string profile;
  // Key `identity`: whether all its clients are one sandbox, and not one for each source address.
  bool is_one_sandbox = false;
  // Where a transparent listener's sandboxes ask for names.
  std::optional<SocketAddress> dns;
  // Key `tls`: whether clients speak TLS to the listener itself. Without an `identity`, the
  // gateway's CA signs its certificate.
  bool is_secure = false;
  KeyPair identity;
  // The PEM text of `client_ca`. If there is any, a client must show a certificate under it.
  std::string client_roots;
  // Key `proxy_protocol`: those who say whose a connection is.
  std::vector<IpRange> balancers;

  bool operator==(const Listener&) const = default;
};

// A listener for people and their programs. No sandbox can reach one through the gateway.
struct Service {
  enum class Mode : uint8_t { kApi, kMetrics, kConsole };

  Mode mode = Mode::kApi;
  SocketAddress address;
  // For kApi. Without them, the gateway's CA signs its certificate.
  KeyPair identity;
};

// Key `store`.
struct StoreSettings {
  // Absent for the home's own vault.db.
  std::optional<store::PostgresAddress> postgres;
  // How long known sandboxes go on without the database.
  Duration grace = std::chrono::seconds(30);

  bool operator==(const StoreSettings&) const = default;
};

// Key `central`: the gateways that a home with none of its own sends its sandboxes through.
struct Central {
  Url api;
  Url proxy;
  std::string token_file;
  // For a listener with a `client_ca`.
  KeyPair identity;
};

struct Webhook {
  Url url;
  // The vault secret that signs it.
  std::string secret;
};

// Key `approvals`.
struct ApprovalSettings {
  Duration timeout = std::chrono::minutes(5);
  std::optional<Webhook> webhook;
};

// A request, and what its profile should make of it.
struct Example {
  std::string profile;
  // "exeat.yaml:12"
  std::string source;
  // "GET host/path"
  std::string request;
  policy::Effect expected = policy::Effect::kAllow;
  policy::Marks marks;
  // Empty if it does not matter.
  std::string credential;
};

// Key `origins.proxy`: an HTTP proxy that origins are reached through, by CONNECT.
struct OutboundProxy {
  Authority address;
  // Both empty, or the user and the vault secret for Basic authentication.
  std::string user;
  std::string secret;
  // Whether names are resolved here too, so that the address guard can see them.
  bool check_addresses = true;
  std::vector<policy::HostPattern> bypassed_names;
  std::vector<IpRange> bypassed_addresses;

  bool carries(const Host& host) const;
};

struct Origins {
  // The PEM text of each of `ca_files`.
  std::vector<std::string> extra_roots;
  // By canonical host. Port 0 means the request's own.
  std::map<std::string, SocketAddress, std::less<>> addresses;
  // Empty means the system's. Each has its port.
  std::vector<SocketAddress> resolvers;
  std::optional<OutboundProxy> proxy;
};

struct Timeouts {
  // Resolving, connecting and the TLS handshake with an origin.
  Duration connect = std::chrono::seconds(30);
  // An exchange in which no byte moves. A model may think for ten minutes before it answers.
  Duration silence = std::chrono::minutes(15);
  // A client's TLS handshake, and each of its request heads.
  Duration head = std::chrono::seconds(30);
  // A client connection between requests.
  Duration idle = std::chrono::minutes(10);
  // As `silence`, for a tunnel or a WebSocket; and for one of which one direction has ended.
  Duration tunnel = std::chrono::hours(12);
  Duration half_closed = std::chrono::minutes(1);
  // After SIGTERM: for balancers to turn elsewhere, and then for open exchanges.
  std::optional<Duration> notice;
  Duration drain = std::chrono::seconds(30);
  // One call for a token, a secret or an issuer's keys, and a source's command.
  Duration provider = std::chrono::seconds(30);
};

// For each sandbox.
struct Limits {
  uint32_t connections = 4096;
  // In flight at once. Unless it is set, it is raised to `connections`.
  uint32_t requests = 4096;
  // Key `buffer`: bytes that wait inside the gateway.
  uint64_t buffer_bytes = uint64_t{512} << 20U;
  // Requests that wait for an approval at once, and the largest body that one may have.
  uint32_t held = 16;
  uint64_t held_body = uint64_t{16} << 20U;
  // The part of a shared worker's time that may go on work which moves nothing that is allowed.
  uint32_t overhead_percent = 2;
  // Keys `rate`, `bytes_sent` and `tokens`. Null without any.
  policy::QuotasPointer quotas;
};

// A value that nothing has a reason to send. It is in the config, or else in the vault.
struct Canary {
  std::string name;
  std::shared_ptr<const Secret> value;
  SecretRef secret;
};

struct Profile {
  std::string name;
  policy::RuleSet rules;
  policy::Mode mode = policy::Mode::kEnforce;
  std::vector<policy::PackageRules> packages;
  // Those that its rules name, each once.
  std::vector<std::shared_ptr<const policy::Credential>> credentials;
  std::shared_ptr<const inspect::Detectors> detectors;
  // Those as each rule's `inspection` changes them.
  std::map<std::shared_ptr<const inspect::Choices>, std::shared_ptr<const inspect::Detectors>>
      rule_detectors;
  // The config's, and what finds only them. That is null if there are none.
  std::vector<Canary> canaries;
  std::shared_ptr<const inspect::Detectors> canary_detectors;
  policy::Trifecta trifecta = policy::Trifecta::kDeny;
  // Where somebody has said that one sandbox need not be asked about its marks again.
  std::set<std::string, std::less<>> approved_outlets;
  Limits limits;
  // Beside what each rule says.
  policy::Capture capture = policy::Capture::kNone;
  // Key `sandbox`: see SandboxSettings.
  std::map<std::string, std::string> sandbox;
  // The config's.
  std::shared_ptr<const vault::Cookbook> cookbook = std::make_shared<const vault::Cookbook>();
  // Set by sum_up_credentials(): whether users, or even sandboxes, differ in what they can use.
  bool has_personal_secrets = false;
  bool has_tokens_for_each_sandbox = false;
  bool has_token_urls = false;
  // What a sandbox with no user runs under, if that differs.
  std::shared_ptr<const Profile> without_user;

  // As RuleSet's, with the mode and the rules on packages.
  policy::Decision decide(const policy::Request& request) const;
  policy::Decision decide_tunnel(Scheme scheme, const Authority& authority) const;
  // Whether a rule has the connection relayed as it is, at once or after an approval.
  bool tunnels(Scheme scheme, const Authority& authority) const;

  void sum_up_credentials();
  // `allow` is one of its rules.
  const std::shared_ptr<const inspect::Detectors>& detectors_for(const policy::Rule& allow) const;
  // What a sandbox under it finds in its environment in place of secrets.
  std::map<std::string, std::string> placeholders() const;
};

using Profiles = std::map<std::string, std::shared_ptr<const Profile>, std::less<>>;

// Key `ca`: a CA to import in place of the generated one.
struct ImportedCa {
  std::string certificate_file;
  std::string key_file;

  bool operator==(const ImportedCa&) const = default;
};

// What a sandbox runs under when none is named. Unless the file defines it, it has no rules.
constexpr std::string_view kDefaultProfile = "default";

struct Excerpt;

// A whole config, validated. Immutable.
struct Snapshot {
  // Canonical.
  std::string file;
  // The first 12 hex digits of the file's SHA-256.
  std::string revision;

  // 0 means one for each core.
  uint32_t workers = 0;
  std::vector<Listener> listeners;
  std::vector<Service> services;
  StoreSettings store;
  std::optional<Central> central;
  ApprovalSettings approvals;
  AuditSettings audit;
  Origins origins;
  Timeouts timeouts;
  // Key `vault`. An empty `file` means the home's master.key.
  vault::KeySource master_key;
  std::optional<ImportedCa> ca;
  Credentials credentials;
  std::shared_ptr<const vault::Cookbook> cookbook;
  Profiles profiles;
  std::vector<Example> examples;
  std::vector<Issuer> issuers;
  // Null if it was itself made of one.
  std::shared_ptr<const Excerpt> excerpt;

  // By the `iss` claim. Null if there is none.
  const Issuer* issuer(std::string_view iss) const;
  // The error names the nearest spelling.
  Result<std::shared_ptr<const Profile>> profile(std::string_view name) const;
};

}  // namespace exeat::config

#include "config/load.h"

#include <algorithm>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "config/audit_section.h"
#include "config/cookbook.h"
#include "config/credentials.h"
#include "config/examples.h"
#include "config/fleet.h"
#include "config/inspection.h"
#include "config/issuers.h"
#include "config/network.h"
#include "config/profiles.h"
#include "config/source_text.h"
#include "config/yaml.h"

namespace exeat::config {
namespace {

constexpr size_t kMaxFileBytes = size_t{8} << 20U;
constexpr uint32_t kMaxWorkers = 1024;
constexpr size_t kRevisionDigits = 12;

Result<> check_version(const Node& root) {
  if (root.kind == Node::Kind::kEmpty) {
    return fail("1: the config is empty; write at least 'version: 1'");
  }
  const Node* const version = root.find("version");
  if (version == nullptr) return {};
  const std::string number = EXEAT_TRY(version->text());
  if (number == "1") return {};
  return version->error(
      "this exeat reads config version 1, not '{}'; write 'version: 1', or "
      "upgrade exeat",
      printable(number));
}

Result<Timeouts> read_timeouts(const Node& section) {
  EXEAT_TRY(section.check_keys({"connect", "silence", "head", "idle", "tunnel", "half_closed",
                                "notice", "drain", "provider"}));
  Timeouts timeouts;
  for (const auto& [key, timeout] : {std::pair{"connect", &timeouts.connect},
                                     {"silence", &timeouts.silence},
                                     {"head", &timeouts.head},
                                     {"idle", &timeouts.idle},
                                     {"tunnel", &timeouts.tunnel},
                                     {"half_closed", &timeouts.half_closed},
                                     {"drain", &timeouts.drain},
                                     {"provider", &timeouts.provider}}) {
    if (const Node* const node = section.find(key)) *timeout = EXEAT_TRY(node->duration());
  }
  if (const Node* const notice = section.find("notice")) {
    const std::string spelled = EXEAT_TRY(notice->text());  // It may be zero.
    timeouts.notice = EXEAT_TRY(notice->locate(parse_duration(spelled)));
  }
  return timeouts;
}

Result<vault::KeySource> read_key_source(const Node& section, std::string_view folder) {
  using Kind = vault::KeySource::Kind;
  EXEAT_TRY(section.check_keys({"key_file", "key_command", "passphrase"}));
  std::vector<vault::KeySource> sources;
  if (const Node* const file = section.find("key_file")) {
    sources.emplace_back().file = EXEAT_TRY(file->path(folder));
  }
  if (const Node* const node = section.find("key_command")) {
    std::vector<std::string> command = EXEAT_TRY(node->command());
    sources.push_back({.kind = Kind::kCommand, .command = std::move(command)});
  }
  if (const Node* const passphrase = section.find("passphrase")) {
    if (EXEAT_TRY(passphrase->flag())) sources.push_back({.kind = Kind::kPassphrase});
  }
  if (sources.size() > 1) {
    return section.error("the vault has one key; keep one of key_file, key_command and passphrase");
  }
  return sources.empty() ? vault::KeySource() : sources.front();
}

Result<std::optional<ImportedCa>> read_ca(const Node& section, std::string_view folder) {
  EXEAT_TRY(section.check_keys({"certificate", "key"}));
  if (section.children.empty()) return std::nullopt;
  const Node* const certificate = EXEAT_TRY(section.require("certificate"));
  const Node* const key = EXEAT_TRY(section.require("key"));
  ImportedCa ca;
  ca.certificate_file = EXEAT_TRY(certificate->path(folder));
  ca.key_file = EXEAT_TRY(key->path(folder));
  return ca;
}

Result<ApprovalSettings> read_approvals(const Node& section) {
  EXEAT_TRY(section.check_keys({"timeout", "webhook"}));
  ApprovalSettings settings;
  EXEAT_TRY(section.read("timeout", settings.timeout));
  const Node* const webhook = section.find("webhook");
  if (webhook == nullptr) return settings;
  if (webhook->kind == Node::Kind::kText) {
    return webhook->error("a webhook is signed; write it like {{url: https://..., secret: NAME}}");
  }
  EXEAT_TRY(webhook->check_keys({"url", "secret"}));
  const Node* const url = EXEAT_TRY(webhook->require("url"));
  const Node* const secret = EXEAT_TRY(webhook->require("secret"));
  settings.webhook.emplace().url = EXEAT_TRY(url->url(true));
  settings.webhook->secret = EXEAT_TRY(secret->secret_name());
  return settings;
}

// `snapshot` has its `file` already.
Result<> read_sections(const Node& root, Snapshot& snapshot) {
  EXEAT_TRY(check_version(root));
  EXEAT_TRY(root.check_keys({"version", "workers", "listen", "origins", "timeouts", "vault", "ca",
                             "secrets", "credentials", "canaries", "profiles", "issuers",
                             "approvals", "audit", "store", "central"}));
  const std::string folder = parent_folder(snapshot.file);
  const std::string file_name = snapshot.file.substr(snapshot.file.rfind('/') + 1);
  if (const Node* const workers = root.find("workers")) {
    snapshot.workers = EXEAT_TRY(workers->number(1, kMaxWorkers));
  }
  snapshot.central = EXEAT_TRY(read_central(root, folder));
  if (const Node* const store = root.find("store")) {
    snapshot.store = EXEAT_TRY(read_store(*store, folder));
  }
  snapshot.origins = EXEAT_TRY(read_origins(root.part("origins"), folder));
  snapshot.timeouts = EXEAT_TRY(read_timeouts(root.part("timeouts")));
  snapshot.master_key = EXEAT_TRY(read_key_source(root.part("vault"), folder));
  snapshot.ca = EXEAT_TRY(read_ca(root.part("ca"), folder));
  snapshot.credentials = EXEAT_TRY(read_credentials(root.part("credentials")));
  const std::vector<Canary> canaries =
      EXEAT_TRY(read_canaries(root.part("canaries"), snapshot.credentials));
  snapshot.cookbook = EXEAT_TRY(read_cookbook(root, snapshot));
  snapshot.profiles =
      EXEAT_TRY(read_profiles(root.part("profiles"), snapshot, canaries, file_name));
  snapshot.examples = EXEAT_TRY(read_examples(root.part("profiles"), file_name));
  snapshot.approvals = EXEAT_TRY(read_approvals(root.part("approvals")));
  snapshot.audit = EXEAT_TRY(read_audit(root.part("audit"), folder, *snapshot.cookbook));
  EXEAT_TRY(read_listeners(root.part("listen"), snapshot));
  snapshot.issuers = EXEAT_TRY(read_issuers(root.part("issuers"), snapshot));
  return {};
}

std::string revision_in(std::string_view bytes) {
  return sha256(bytes).hex().substr(0, kRevisionDigits);
}

void drop_keys(Node& map, Node::Names keys) {
  if (map.kind != Node::Kind::kMap) return;
  std::erase_if(map.children,
                [keys](const Node& each) { return std::ranges::count(keys, each.key) > 0; });
}

Node excerpt_of(Node root) {
  drop_keys(root, {"store", "vault", "ca"});
  for (Node& section : root.children) {
    if (section.key == "origins") drop_keys(section, {"ca_files"});
    if (section.key == "audit") drop_keys(section, {"sinks"});
    if (section.key != "listen") continue;
    drop_keys(section, {"client_ca"});
    for (Node& listener : section.children) drop_keys(listener, {"client_ca"});
  }
  return root;
}

Result<Snapshot> parse(std::string_view bytes, const std::string& file) {
  const std::string text = EXEAT_TRY(clean_text(bytes));
  Node root = EXEAT_TRY(parse_yaml(text));
  Snapshot snapshot{.file = canonical_path(file), .revision = revision_in(bytes)};
  EXEAT_TRY(read_sections(root, snapshot));
  snapshot.excerpt = std::make_shared<const Excerpt>(
      Excerpt{snapshot.file, snapshot.revision, excerpt_of(std::move(root))});
  return snapshot;
}

}  // namespace

Result<std::shared_ptr<const Snapshot>> load(const std::string& file) {
  const std::string bytes = EXEAT_TRY(read_file(file, kMaxFileBytes));
  Result<Snapshot> snapshot = parse(bytes, file);
  if (!snapshot) return Error{printable(file + ':' + snapshot.error().message)};
  return std::make_shared<const Snapshot>(std::move(snapshot).take());
}

Result<Snapshot> load(const Excerpt& excerpt) {
  Snapshot snapshot{.file = excerpt.file, .revision = excerpt.revision};
  EXEAT_TRY(read_sections(excerpt.root, snapshot));
  return snapshot;
}

Result<std::string> revision_of(const std::string& file) {
  return revision_in(EXEAT_TRY(read_file(file, kMaxFileBytes)));
}

}  // namespace exeat::config

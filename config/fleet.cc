#include "config/fleet.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "config/network.h"

namespace exeat::config {
namespace {

constexpr std::chrono::seconds kShortestGrace{1};
// The database keeps its list of changes for twice as long.
constexpr std::chrono::hours kLongestGrace{1};

Result<Url> read_place(const Node& section, std::string_view key, bool may_be_local) {
  const Node* const node = EXEAT_TRY(section.require(key));
  Url url = EXEAT_TRY(node->url(may_be_local));
  if (url.target == "/") return url;
  return node->error("'{}' takes no path; write it like https://exeat.example.org:8443", key);
}

}  // namespace

Result<StoreSettings> read_store(const Node& section, std::string_view folder) {
  StoreSettings settings;
  const Node* url = &section;
  store::PostgresAddress address;
  if (section.kind == Node::Kind::kMap) {
    EXEAT_TRY(section.check_keys({"url", "password_file", "grace"}));
    url = EXEAT_TRY(section.require("url"));
    EXEAT_TRY(section.read("grace", settings.grace));
    if (const Node* const file = section.find("password_file")) {
      address.password_file = EXEAT_TRY(file->path(folder));
    }
  }
  if (settings.grace < kShortestGrace || settings.grace > kLongestGrace) {
    return section.part("grace").error("'grace' is from 1s to 1h; write one like 30s");
  }
  address.url = trim(EXEAT_TRY(url->text()));
  if (equals_ignoring_case(address.url, "sqlite") && url == &section) return settings;
  EXEAT_TRY(url->locate(store::describe_postgres(address.url)));
  settings.postgres = std::move(address);
  return settings;
}

Result<std::optional<Central>> read_central(const Node& root, std::string_view folder) {
  const Node* const section = root.find("central");
  if (section == nullptr) return std::nullopt;
  constexpr auto kOfALauncher =
      std::to_array<std::string_view>({"version", "central", "origins", "timeouts"});
  for (const Node& other : root.children) {
    if (std::ranges::count(kOfALauncher, other.key) > 0) continue;
    return other.error(
        "with 'central' this home has no gateway, so '{}' would do nothing; move it to the central "
        "gateways' config",
        other.key);
  }
  EXEAT_TRY(section->check_keys({"api", "proxy", "token_file", "certificate", "key"}));
  Central central;
  central.api = EXEAT_TRY(read_place(*section, "api", false));
  central.proxy = EXEAT_TRY(read_place(*section, "proxy", true));
  const Node* const token_file = EXEAT_TRY(section->require("token_file"));
  central.token_file = EXEAT_TRY(token_file->path(folder));
  central.identity = EXEAT_TRY(read_key_pair(*section, folder));
  return central;
}

}  // namespace exeat::config

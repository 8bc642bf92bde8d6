#include "cli/audit/home_logs.h"

#include "audit/files.h"
#include "audit/fleet/fleet_proof.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "cli/access.h"
#include "gateway/control/keep.h"

namespace exeat::cli {

Result<HomeLogs> HomeLogs::open(const Context& context, bool is_local) {
  HomeLogs logs{context.home.audit()};
  // A home that keeps its own vault can be read whatever has become of its config.
  if (is_local || path_exists(context.home.vault())) return logs;
  const auto loaded = config_if_any(context);
  if (!loaded) report("warning: only this home's own log is read: " + loaded.error().message);
  const auto config = loaded ? *loaded : nullptr;
  if (config && config->central) {
    return fail("a launcher keeps no log; run this in a central gateway's home");
  }
  if (!config || !config->store.postgres) {
    if (config && path_exists(context.home.migrated_vault())) return require_home(context).error();
    return logs;
  }
  Result<std::unique_ptr<store::Store>> store = gateway::open_store(context.home, *config);
  if (!store) {
    return fail("{}. With --local, `log` and `audit verify` read this home's own log",
                store.error().message);
  }
  logs.store = std::move(*store);
  logs.retention = config->audit.log.retention;
  return logs;
}

std::string HomeLogs::own_id() const {
  const Result<std::optional<audit::Head>> head = audit::read_head(folder);
  return head ? head->value_or(audit::Head()).gateway : "";
}

Result<> HomeLogs::warn_of_missing_gateways() const {
  if (fleet() == nullptr) return {};
  const std::vector<store::MemberRow> members = EXEAT_TRY(fleet()->members());
  const std::string own = own_id();
  for (const store::MemberRow& member : members) {
    const std::string why = member.id != own ? audit::why_missing(member) : "";
    if (!why.empty()) report(fmt::format("warning: gateway {} is missing: {}", member.id, why));
  }
  return {};
}

}  // namespace exeat::cli

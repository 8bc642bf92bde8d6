#include <unistd.h>

#include <array>

#include "admin/api.h"
#include "base/ascii.h"
#include "base/encoding.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "gateway/control/keep.h"

namespace exeat::cli {

Result<int> store_status(const Context& context) {
  const json::value store = EXEAT_TRY(call_api(context, "GET", "/v1/store"));
  if (context.json) return print_json(store);
  EXEAT_TRY(print(fmt::format("Store: {}\nThis home: {}\n", printable(view_at(store, "location")),
                              printable(view_at(store, "gateway")))));
  if (view_at(store, "kind") != "postgres") return kSuccess;
  constexpr auto kMemberColumns = std::to_array<std::string_view>(
      {"id", "host", "state", "seen", "version", "revision", "recorded", "copied"});
  return print_list(context, store.at("gateways"), kMemberColumns);
}

Result<int> store_retire(const Context& context, const std::string& gateway) {
  const json::value retired = EXEAT_TRY(call_api(
      context, "POST", fmt::format("/v1/store/gateways/{}/retire", percent_encode(gateway))));
  return print_outcome(
      context, retired,
      fmt::format("Gateway {} is retired. The database keeps its first {}.", text_at(retired, "id"),
                  counted(integer_at(retired, "copied").value_or(0), "record")));
}

Result<int> store_migrate(const Context& context, const std::string& url) {
  const auto config = EXEAT_TRY(load_config(context));
  const std::optional<store::PostgresAddress>& named = config->store.postgres;
  if (url.empty() && !named) {
    return fail("no database is named; add `store: postgres://USER@HOST/DATABASE` to {}",
                context.config_file);
  }
  if (!url.empty() && named && named->url != trim(url)) {
    return fail("the config names another database; leave the URL out, or change `store`");
  }
  const store::PostgresAddress address =
      named.value_or(store::PostgresAddress{std::string(trim(url))});
  const std::string location = EXEAT_TRY(store::describe_postgres(address.url));

  Access access = EXEAT_TRY(gain_access(context, IfDraining::kWait));
  if (!access.lock) return fail("a gateway is running in {}; stop it first", context.home.folder);
  const gateway::Keep::Moved moved =
      EXEAT_TRY(gateway::Keep::migrate(std::move(*access.lock), *config, address, read_passphrase,
                                       admin::Caller::of(getuid(), 0).actor));
  // Opening it also copies the audit log.
  if (named) EXEAT_TRY(call_api(context, "GET", "/v1/store"));
  return print_outcome(
      context,
      json::object{{"location", location},
                   {"secrets", moved.secrets},
                   {"sandboxes", moved.sandboxes},
                   {"old_vault", as_text(context.home.migrated_vault())}},
      fmt::format("Moved the CA, {} and {} sandbox{} to {}.{} Delete {} once all is well.",
                  counted(moved.secrets, "secret"), moved.sandboxes,
                  moved.sandboxes == 1 ? "" : "es", location,
                  named ? "" : " Now give the config that URL as `store`.",
                  context.home.migrated_vault()));
}

}  // namespace exeat::cli

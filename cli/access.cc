#include "cli/access.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "admin/api.h"
#include "base/ascii.h"
#include "cli/on_demand_gateway.h"
#include "cli/prompt.h"
#include "config/load.h"
#include "gateway/control/stored_authority.h"
#include "gateway/custody/audit_key.h"
#include "gateway/gateway.h"

namespace exeat::cli {
namespace {

// Longer than a gateway takes to drain, by default.
constexpr std::chrono::seconds kPatience{60};
constexpr Duration kRetryInterval{15};

// Absent if there is none, or it is on its way out.
Result<std::optional<admin::Client>> running_gateway(const Context& context,
                                                     IfDraining if_draining) {
  std::optional<admin::Client> client = admin::Client::connect(context.home);
  if (!client) return std::nullopt;
  const Result<json::value> about = client->call("GET", "/v1/gateway");
  if (!about || (if_draining == IfDraining::kWait && flag_at(*about, "draining"))) {
    return std::nullopt;
  }
  const std::string running_config = text_at(*about, "config");
  if (context.config_was_named && running_config != context.config_file) {
    return fail(
        "the running gateway uses the config {}; leave --config out, stop that gateway, or "
        "set EXEAT_HOME",
        running_config);
  }
  return client;
}

}  // namespace

Result<Access> gain_access(const Context& context, IfDraining if_draining) {
  const Instant deadline = Instant::clock::now() + kPatience;
  while (Instant::clock::now() < deadline) {
    if (auto lock = EXEAT_TRY(gateway::HomeLock::try_take(context.home))) {
      return Access{.lock = std::move(lock)};
    }
    if (auto client = EXEAT_TRY(running_gateway(context, if_draining))) {
      return Access{.gateway = std::move(client)};
    }
    std::this_thread::sleep_for(kRetryInterval);
  }
  return fail("another exeat holds the lock on {} and does not answer; end that process",
              context.home.folder);
}

Result<std::shared_ptr<const config::Snapshot>> config_if_any(const Context& context) {
  if (!path_exists(context.config_file)) return nullptr;
  return config::load(context.config_file);
}

Result<> require_home(const Context& context) {
  if (path_exists(context.home.vault())) return {};
  const auto config = EXEAT_TRY(config_if_any(context));
  if (config && (config->store.postgres || config->central)) return {};
  if (path_exists(context.home.migrated_vault())) {
    return fail(
        "this home's vault has moved to PostgreSQL; name it in {} as `store: postgres://...`",
        context.config_file);
  }
  return fail("there is no vault at {}; run `exeat init`, or `exeat vault restore`",
              context.home.vault());
}

Result<bool> is_a_launchers(const Context& context) {
  if (path_exists(context.home.vault())) return false;
  const auto config = EXEAT_TRY(config_if_any(context));
  return config && config->central;
}

Result<json::value> call_api(const Context& context, std::string_view method, std::string_view path,
                             const json::value& body) {
  Access access = EXEAT_TRY(gain_access(context, IfDraining::kUse));
  if (access.gateway) return access.gateway->call(method, path, body);

  EXEAT_TRY(require_home(context));
  if (EXEAT_TRY(is_a_launchers(context))) {
    access.lock.reset();
    return EXEAT_TRY(connect_or_start_gateway(context)).call(method, path, body);
  }
  gateway::EventLoop loop;
  const auto offline = EXEAT_TRY(gateway::Gateway::open(loop, gateway::Gateway::Role::kOffline,
                                                        std::move(access.lock.value()),
                                                        context.config_file, read_passphrase));
  admin::Caller caller = admin::Caller::of(getuid(), getpid());
  return admin::handle_offline(*offline, caller,
                               {method, path, Secret::take(json::serialize(body))})
      .take();
}

Result<> check_marks_taken(const std::vector<std::string>& asked, const json::value& sandbox) {
  if (asked.empty() || member(sandbox, "marks") != nullptr) return {};
  return fail("the running gateway is of an earlier release, which has no --mark; restart it");
}

json::object labels_of(const std::vector<std::string>& options) {
  json::object labels;
  for (std::string_view value : options) {
    const std::string_view name = trim(take_until(value, '='));
    labels[name] = trim(value);
  }
  return labels;
}

Result<std::shared_ptr<const config::Snapshot>> load_config(const Context& context) {
  if (!context.config_was_named && !path_exists(context.config_file)) {
    return fail("there is no config at {}; run 'exeat init', or name one with --config",
                context.config_file);
  }
  auto snapshot = EXEAT_TRY(config::load(context.config_file));
  // Once a CA has been imported, its key file may be gone.
  if (snapshot->ca && path_exists(snapshot->ca->key_file)) {
    EXEAT_TRY(gateway::check_import(*snapshot->ca));
  }
  return snapshot;
}

Result<std::shared_ptr<const config::Snapshot>> load_live_config(const Context& context) {
  std::optional<admin::Client> gateway = EXEAT_TRY(running_gateway(context, IfDraining::kUse));
  if (!gateway) return load_config(context);
  const json::value about = EXEAT_TRY(gateway->call("GET", "/v1/gateway"));
  return config::load(text_at(about, "config"));
}

Result<std::vector<store::RuleRow>> added_rules(const Context& context) {
  std::vector<store::RuleRow> rows;
  if (!path_exists(context.home.vault())) {
    const auto config = EXEAT_TRY(config_if_any(context));
    if (!config || !config->store.postgres || !path_exists(context.home.audit())) return rows;
    return EXEAT_TRY(gateway::open_store(context.home, *config))->rules();
  }
  Access access = EXEAT_TRY(gain_access({.home = context.home}, IfDraining::kUse));
  if (access.lock) return EXEAT_TRY(store::open_sqlite(context.home.vault()))->rules();
  const json::value listed = EXEAT_TRY(access.gateway.value().call("GET", "/v1/rules"));
  for (const json::value& rule : listed.as_array()) {
    rows.push_back({.id = text_at(rule, "id"),
                    .kind = text_at(rule, "kind"),
                    .text = text_at(rule, "rule"),
                    .profile = text_at(rule, "profile"),
                    .sandbox = text_at(rule, "sandbox"),
                    .credential = text_at(rule, "credential"),
                    .marks = fmt::format("{}", fmt::join(texts_at(rule, "marks"), ",")),
                    .expires = parse_time(view_at(rule, "expires"))});
  }
  return rows;
}

Result<> provide_config(const Home& home) {
  if (path_exists(home.config())) return {};
  return create_file(home.config(), config::starter_text(), 0600);
}

Result<> link_config(const Context& context) {
  const std::string own = context.home.config();
  if (path_exists(context.home.vault()) || path_exists(own)) return {};
  unlink(own.c_str());  // A link to a file that is gone.
  if (symlink(context.config_file.c_str(), own.c_str()) == 0 || errno == EEXIST) return {};
  return fail("cannot make {}: {}; check the folder", own, errno_text(errno));
}

Result<bool> set_up_home(const Context& context) {
  const Home& home = context.home;
  if (path_exists(home.vault()) && path_exists(home.config())) return false;
  const auto found = path_exists(home.vault()) ? nullptr : EXEAT_TRY(config_if_any(context));
  const bool is_in_a_fleet = found && found->store.postgres;
  const bool is_new = !path_exists(home.folder);
  EXEAT_TRY(make_private_folders(home.folder));
  if (is_in_a_fleet || (found && found->central)) EXEAT_TRY(link_config(context));
  if (found && found->central) return is_new;
  // The log is made last, so it shows that there has been a vault.
  if (is_in_a_fleet && path_exists(home.audit())) return false;
  Access access = EXEAT_TRY(gain_access(context, IfDraining::kWait));
  if (!access.lock) return false;
  if (!path_exists(home.vault()) && path_exists(home.audit())) {
    if (is_in_a_fleet) return false;
    if (path_exists(home.migrated_vault())) return require_home(context).error();
    return fail(
        "{} is missing from a home that had one; restore it, or move {} away to start afresh",
        home.vault(), home.folder);
  }

  EXEAT_TRY(provide_config(home));
  if (path_exists(home.vault())) return true;
  const auto config = EXEAT_TRY(config::load(context.config_file));
  const audit::Key key =
      EXEAT_TRY(gateway::Keep::create(*access.lock, *config, read_new_passphrase));
  auto log = EXEAT_TRY(gateway::open_log(home, key, config->audit.log));
  audit::Batch batch;
  batch.add("gateway")
      .text("action", "initialised")
      .text("actor", admin::Caller::of(getuid(), 0).actor);
  EXEAT_TRY(log->append(batch));
  if (!is_in_a_fleet) return true;
  log.reset();
  access.lock.reset();
  // Opening it joins the fleet, and writes the files of the fleet's CA.
  EXEAT_TRY(call_api(context, "GET", "/v1/ca"));
  return true;
}

}  // namespace exeat::cli

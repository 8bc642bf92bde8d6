#include "cli/access.h"

#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "admin/api.h"
#include "base/ascii.h"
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

Result<> require_home(const Context& context) {
  if (path_exists(context.home.vault())) return {};
  return fail("there is no vault at {}; run `exeat init`, or `exeat vault restore`",
              context.home.vault());
}

Result<json::value> call_api(const Context& context, std::string_view method, std::string_view path,
                             const json::value& body) {
  Access access = EXEAT_TRY(gain_access(context, IfDraining::kUse));
  if (access.gateway) return access.gateway->call(method, path, body);

  EXEAT_TRY(require_home(context));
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
  if (!path_exists(context.home.vault())) return rows;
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

Result<bool> set_up_home(const Context& context) {
  const Home& home = context.home;
  if (path_exists(home.vault()) && path_exists(home.config())) return false;
  EXEAT_TRY(make_private_folders(home.folder));
  const Access access = EXEAT_TRY(gain_access(context, IfDraining::kWait));
  if (!access.lock) return false;
  // The log is made last, so it shows that there has been a vault.
  if (!path_exists(home.vault()) && path_exists(home.audit())) {
    return fail(
        "{} is missing from a home that had one; restore it, or move {} away to start afresh",
        home.vault(), home.folder);
  }

  EXEAT_TRY(provide_config(home));
  if (path_exists(home.vault())) return true;
  const auto config = EXEAT_TRY(config::load(context.config_file));
  const audit::Key key =
      EXEAT_TRY(gateway::Keep::create(*access.lock, *config, read_new_passphrase));
  const auto log = EXEAT_TRY(gateway::open_log(home, key, config->audit.log));
  audit::Batch batch;
  batch.add("gateway")
      .text("action", "initialised")
      .text("actor", admin::Caller::of(getuid(), 0).actor);
  EXEAT_TRY(log->append(batch));
  return true;
}

}  // namespace exeat::cli

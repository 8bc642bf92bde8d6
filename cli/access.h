#pragma once

#include <optional>

#include "admin/client.h"
#include "cli/commands.h"
#include "config/snapshot.h"
#include "gateway/control/home_lock.h"
#include "store/store.h"

// A home has one writer: its running gateway, or else whichever command takes the lock.
namespace exeat::cli {

// Exactly one of the two is there.
struct Access {
  std::optional<admin::Client> gateway;
  std::optional<gateway::HomeLock> lock;
};

enum class IfDraining : uint8_t { kUse, kWait };

// Waits while another command has the lock. Fails if --config is not the running gateway's.
Result<Access> gain_access(const Context& context, IfDraining if_draining);

// One call to the control API, in the running gateway or else in this process.
Result<json::value> call_api(const Context& context, std::string_view method, std::string_view path,
                             const json::value& body = nullptr);

// A gateway that has run since before an upgrade ignores marks, and must not be taken to hold them.
Result<> check_marks_taken(const std::vector<std::string>& asked, const json::value& sandbox);

// Each is NAME=VALUE, as the command line has checked.
json::object labels_of(const std::vector<std::string>& options);

// For a command that needs only the config file.
Result<std::shared_ptr<const config::Snapshot>> load_config(const Context& context);

// The same, but null if there is none. It looks at no CA.
Result<std::shared_ptr<const config::Snapshot>> config_if_any(const Context& context);

// The same, but of the file that the running gateway has, if one runs.
Result<std::shared_ptr<const config::Snapshot>> load_live_config(const Context& context);

// The rules that `exeat allow` has added to the home. It needs no key, and is content with no
// vault.
Result<std::vector<store::RuleRow>> added_rules(const Context& context);

// Makes the home's config, unless it has one.
Result<> provide_config(const Home& home);
// A home with no vault finds its store only by its config. So one that has none of its own gets a
// link to the one that --config names, and later commands need no flag.
Result<> link_config(const Context& context);
// Makes what the home lacks, and overwrites nothing. Returns whether it made anything.
Result<bool> set_up_home(const Context& context);

Result<> require_home(const Context& context);
// Whether the home has no vault, and a config with `central`.
Result<bool> is_a_launchers(const Context& context);

}  // namespace exeat::cli

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/home.h"
#include "base/result.h"

// One function for each command. It returns the exit status; `main` prints an error as one line.
// Option values are as the user typed them, and empty when left out.
namespace exeat::cli {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
// `run`, `sandbox exec` and `grant` return their command's status, so their own failures need one
// apart.
constexpr int kRunFailure = 125;

struct Context {
  Home home;
  // Canonical: --config, else the home's own.
  std::string config_file;
  bool config_was_named = false;
  bool json = false;
};

struct ServeOptions {
  // Started by `run`: no TCP listeners, and it exits when idle.
  bool on_demand = false;
};

struct SecretOptions {
  std::string name;
  std::string user;
  std::string expires;
  std::optional<int64_t> version;
};

struct ImportOptions {
  std::string file;
  std::string user;
  // Each is VARIABLE or VARIABLE=SECRET.
  std::vector<std::string> only;
  bool dry_run = false;
};

struct GrantOptions {
  std::string credential;
  std::string sandbox;
  std::string time;
  std::optional<int64_t> uses;
  std::vector<std::string> command;
};

struct LoginOptions {
  std::string credential;
  std::string user;
  bool by_device = false;
};

struct RegisterOptions {
  std::string profile;
  std::string name;
  std::string user;
  std::string ttl;
  std::vector<std::string> marks;
  std::vector<std::string> labels;
  std::string format;
  std::string ca_path;
  std::string proxy_address;
};

struct ExplainOptions {
  std::string profile;
  std::vector<std::string> presets;
  std::vector<std::string> marks;
  std::string method;
  std::string url;
};

struct ScanOptions {
  std::string profile;
  std::string direction;
  std::vector<std::string> paths;
};

Result<int> init(const Context& context);
Result<int> serve(const Context& context, const ServeOptions& options);
Result<int> reload(const Context& context);
Result<int> print_ca(const Context& context);
Result<int> rotate_ca(const Context& context, const std::string& overlap);

Result<int> secret_set(const Context& context, const SecretOptions& options);
Result<int> secret_list(const Context& context);
Result<int> secret_remove(const Context& context, const SecretOptions& options);
Result<int> secret_history(const Context& context, const SecretOptions& options);
Result<int> secret_roll_back(const Context& context, const SecretOptions& options);
Result<int> secret_import(const Context& context, const ImportOptions& options);

Result<int> vault_rotate_key(const Context& context);
Result<int> vault_back_up(const Context& context, const std::string& file);
Result<int> vault_restore(const Context& context, const std::string& file);

Result<int> store_status(const Context& context);
Result<int> store_retire(const Context& context, const std::string& gateway);
// To the config's `store` if `url` is empty.
Result<int> store_migrate(const Context& context, const std::string& url);

Result<int> login(const Context& context, const LoginOptions& options);
Result<int> grant(const Context& context, const GrantOptions& options);
Result<int> grants_list(const Context& context);
Result<int> grants_close(const Context& context, const std::string& id);

Result<int> sandbox_register(const Context& context, const RegisterOptions& options);
// Of the options, only the profile, the format and the CA's path apply.
Result<int> sandbox_env(const Context& context, const RegisterOptions& options);
Result<int> sandbox_list(const Context& context);
Result<int> sandbox_revoke(const Context& context, const std::string& id_or_name);

Result<int> check(const Context& context);
Result<int> explain(const Context& context, const ExplainOptions& options);
// All of them if `name` is empty.
Result<int> show_presets(const Context& context, const std::string& name);
Result<int> show_detectors(const Context& context);
Result<int> scan(const Context& context, const ScanOptions& options);

}  // namespace exeat::cli

#include <unistd.h>

#include "admin/api.h"
#include "audit/log.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "base/file.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "config/load.h"
#include "gateway/control/keep.h"
#include "gateway/custody/audit_key.h"
#include "vault/backup.h"

namespace exeat::cli {
namespace {

using Kind = vault::KeySource::Kind;

Result<Secret> next_key_for(Kind kind) {
  if (kind == Kind::kFile) return Secret();
  return kind == Kind::kPassphrase ? kNextPassphrase.choose() : read_secret_value("the new key");
}

Result<> restore(const Context& context, const std::string& backup) {
  const Home& home = context.home;
  EXEAT_TRY(make_private_folders(home.folder));
  const Access access = EXEAT_TRY(gain_access(context, IfDraining::kWait));
  if (!access.lock) return fail("a gateway is running in {}; stop it first", home.folder);
  if (path_exists(home.vault())) {
    return fail("a restore overwrites nothing; move {} away first", home.vault());
  }
  EXEAT_TRY(provide_config(home));
  const auto config = EXEAT_TRY(config::load(context.config_file));
  const Secret passphrase = EXEAT_TRY(kBackupPassphrase.read());
  const audit::Key key = EXEAT_TRY(
      gateway::Keep::restore(*access.lock, *config, backup, passphrase, read_new_passphrase));
  const auto log = EXEAT_TRY(gateway::open_log(home, key, config->audit.log));
  audit::Batch batch;
  batch.add("vault")
      .text("action", "restored")
      .text("sha256", sha256(backup).hex())
      .text("actor", admin::Caller::of(getuid(), 0).actor);
  return log->append(batch);
}

}  // namespace

Result<int> vault_rotate_key(const Context& context) {
  EXEAT_TRY(require_home(context));
  const Kind kind = EXEAT_TRY(load_live_config(context))->master_key.kind;
  const Secret next = EXEAT_TRY(next_key_for(kind));
  const json::value rotated = EXEAT_TRY(call_api(
      context, "POST", "/v1/vault/rotate-key", json::object{{"value", to_base64(next).reveal()}}));
  const std::string_view rest = kind == Kind::kCommand
                                    ? " From now on, vault.key_command must print it."
                                    : " Earlier copies of the vault's file need the old one.";
  return print_outcome(context, rotated, fmt::format("The vault has its new master key.{}", rest));
}

Result<int> vault_back_up(const Context& context, const std::string& file) {
  EXEAT_TRY(require_home(context));
  if (path_exists(file)) return fail("{} exists; name a new file", file);
  const Secret passphrase = EXEAT_TRY(kBackupPassphrase.choose());
  const json::value made =
      EXEAT_TRY(call_api(context, "POST", "/v1/vault/backup",
                         json::object{{"value", to_base64(passphrase).reveal()}}));
  const std::string backup = from_base64(view_at(made, "backup")).value_or("");
  EXEAT_TRY(vault::check_backup(backup));
  EXEAT_TRY(create_file(file, backup, 0600));
  return print_outcome(context, json::object{{"file", file}, {"sha256", sha256(backup).hex()}},
                       fmt::format("Wrote {}. It opens with its passphrase alone.", file));
}

Result<int> vault_restore(const Context& context, const std::string& file) {
  const std::string backup = EXEAT_TRY(read_file(file, vault::kMaxBackupBytes));
  EXEAT_TRY(vault::check_backup(backup));
  EXEAT_TRY(restore(context, backup));
  // Opening it also writes the CA's files.
  const size_t count = EXEAT_TRY(call_api(context, "GET", "/v1/secrets")).as_array().size();
  return print_outcome(context, json::object{{"home", context.home.folder}, {"secrets", count}},
                       fmt::format("Restored the CA and {} secret{} in {}.", count,
                                   count == 1 ? "" : "s", context.home.folder));
}

}  // namespace exeat::cli

#include "gateway/control/keep.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <functional>

#include "gateway/control/stored_authority.h"
#include "gateway/custody/audit_key.h"
#include "gateway/custody/body_store.h"
#include "gateway/identity/registry.h"
#include "vault/backup.h"
#include "vault/broker/recipe.h"
#include "vault/key_rotation.h"

namespace exeat::gateway {
namespace {

vault::KeySource key_source(const Home& home, const config::Snapshot& config) {
  vault::KeySource source = config.master_key;
  if (source.kind == vault::KeySource::Kind::kFile && source.file.empty()) {
    source.file = home.master_key();
  }
  return source;
}

// The vault is closed before the log is opened, so only this answer remembers that the key is new.
Result<audit::Key> take_audit_key(vault::Vault& vault) {
  audit::Key key = EXEAT_TRY(establish_audit_key(vault));
  EXEAT_TRY(note_audit_key_used(vault));
  return key;
}

Result<audit::Key> fill(const std::string& path, const Home& home, const config::Snapshot& config,
                        const vault::PassphraseReader& passphrase) {
  const auto store = EXEAT_TRY(store::create_sqlite(path));
  const auto vault = EXEAT_TRY(vault::Vault::create(*store, key_source(home, config), passphrase));
  const StoredAuthorities authorities = EXEAT_TRY(establish_authorities(*vault, config.ca));
  EXEAT_TRY(write_authority_files(home, authorities));
  return take_audit_key(*vault);
}

Result<audit::Key> make_vault(const Home& home,
                              const std::function<Result<audit::Key>(const std::string&)>& write) {
  const std::string draft = home.vault() + ".new";
  unlink(draft.c_str());
  Result<audit::Key> made = write(draft);
  if (made && std::rename(draft.c_str(), home.vault().c_str()) != 0) {
    made = fail("cannot make {}: {}; check the folder", home.vault(), errno_text(errno));
  }
  unlink(draft.c_str());
  if (made) EXEAT_TRY(sync_folder(home.folder));
  return made;
}

// A token or a grant may be revoked after the backup is made, and bodies erased. Sandboxes that
// register by themselves stay, or they would shed their marks.
Result<> drop_what_must_not_return(store::Store& copy) {
  const std::vector<store::GrantRow> grants = EXEAT_TRY(copy.grants());
  for (const store::GrantRow& grant : grants) EXEAT_TRY(copy.remove_grant(grant.id));
  const std::vector<store::SandboxRow> sandboxes = EXEAT_TRY(copy.sandboxes());
  for (const store::SandboxRow& row : sandboxes) {
    if (row.kind == kByToken || row.kind == kLaunched) EXEAT_TRY(copy.remove_sandbox(row.id));
  }
  const std::vector<store::SealedRow> secrets = EXEAT_TRY(copy.newest_secrets());
  for (const store::SealedRow& row : secrets) {
    if (vault::is_lease(row.ref) || row.ref.owner.starts_with(secret_owner("")) ||
        row.ref.owner.starts_with(kBodyKeyOwner)) {
      EXEAT_TRY(copy.remove_secrets_of(row.ref.owner));
    }
  }
  return {};
}

}  // namespace

Result<Keep> Keep::open(HomeLock lock, const config::Snapshot& config,
                        const vault::PassphraseReader& passphrase) {
  auto store = EXEAT_TRY(store::open_sqlite(lock.home().vault()));
  EXEAT_TRY(vault::finish_key_rotation(*store, key_source(lock.home(), config)));
  auto vault = EXEAT_TRY(vault::Vault::open(*store, key_source(lock.home(), config), passphrase));
  return Keep{std::move(lock), std::move(store), std::move(vault)};
}

Result<audit::Key> Keep::create(const HomeLock& lock, const config::Snapshot& config,
                                const vault::PassphraseReader& passphrase) {
  if (config.ca) EXEAT_TRY(check_import(*config.ca));
  return make_vault(lock.home(), [&](const std::string& path) {
    return fill(path, lock.home(), config, passphrase);
  });
}

Result<audit::Key> Keep::restore(const HomeLock& lock, const config::Snapshot& config,
                                 std::string_view backup, const Secret& backup_passphrase,
                                 const vault::PassphraseReader& passphrase) {
  const Home& home = lock.home();
  // SQLite would apply a journal to the new file.
  for (const std::string& path : {home.vault(), home.vault() + "-journal"}) {
    if (path_exists(path)) return fail("a restore overwrites nothing; move {} away first", path);
  }
  return make_vault(home, [&](const std::string& path) -> Result<audit::Key> {
    audit::Key key;
    const auto find_key = [&key](vault::Vault& vault) -> Result<> {
      key = EXEAT_TRY(take_audit_key(vault));
      return {};
    };
    EXEAT_TRY(vault::restore_backup(backup, backup_passphrase, path, key_source(home, config),
                                    passphrase, find_key));
    return key;
  });
}

Result<> Keep::rotate_key(const config::Snapshot& config, const Secret& given) const {
  return vault::rotate_master_key(*vault, *store, key_source(lock.home(), config), given);
}

Result<std::string> Keep::back_up(const Secret& passphrase) const {
  return vault::make_backup(*vault, passphrase, drop_what_must_not_return);
}

}  // namespace exeat::gateway

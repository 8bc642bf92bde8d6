#include "gateway/control/keep.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <functional>

#include "gateway/control/stored_authority.h"
#include "gateway/custody/audit_key.h"
#include "gateway/custody/body_store.h"
#include "gateway/identity/registry.h"
#include "vault/backup.h"
#include "vault/broker/recipe.h"
#include "vault/broker/rotating_secrets.h"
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

Result<audit::Key> fill(store::Store& store, const Home& home, const config::Snapshot& config,
                        const vault::PassphraseReader& passphrase) {
  const auto vault = EXEAT_TRY(vault::Vault::create(store, key_source(home, config), passphrase));
  const StoredAuthorities authorities = EXEAT_TRY(establish_authorities(*vault, config.ca));
  EXEAT_TRY(write_authority_files(home, authorities));
  return take_audit_key(*vault);
}

// The vault is made in memory, so that of several that start at once, one sets all of it up.
Result<audit::Key> create_or_join(const store::PostgresAddress& address, const Home& home,
                                  const config::Snapshot& config,
                                  const vault::PassphraseReader& passphrase) {
  if (EXEAT_TRY(store::open_postgres(address)) == nullptr) {
    const std::string location = EXEAT_TRY(store::describe_postgres(address.url));
    const auto draft = EXEAT_TRY(store::create_in_memory(location));
    audit::Key key = EXEAT_TRY(fill(*draft, home, config, passphrase));
    if (EXEAT_TRY(store::create_postgres(address, *draft, ""))) return key;
  }
  const auto store = EXEAT_TRY(open_store(home, config));
  const auto vault = vault::Vault::open(*store, key_source(home, config), passphrase);
  if (!vault) return fail("a fleet's gateways have one master key: {}", vault.error().message);
  return establish_audit_key(**vault);
}

Error has_a_vault(const store::PostgresAddress& address) {
  return fail("{} has a vault already; name another database, or drop its schema `exeat`",
              *store::describe_postgres(address.url));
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
    if (!is_unasked(row)) EXEAT_TRY(copy.remove_sandbox(row.id));
  }
  const std::vector<store::SealedRow> secrets = EXEAT_TRY(copy.newest_secrets());
  for (const store::SealedRow& row : secrets) {
    if (vault::is_lease(row.ref) || row.ref.owner.starts_with(secret_owner("")) ||
        row.ref.owner.starts_with(kBodyKeyOwner) ||
        row.ref.owner.starts_with(vault::kSharedTokenOwner)) {
      EXEAT_TRY(copy.remove_secrets_of(row.ref.owner));
    }
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<store::Store>> open_store(const Home& home, const config::Snapshot& config) {
  if (!config.store.postgres) return store::open_sqlite(home.vault());
  auto store = EXEAT_TRY(store::open_postgres(*config.store.postgres));
  if (store) return store;
  std::string_view cure = "run `exeat init`";
  if (path_exists(home.audit())) cure = "check `store` in the config, or restore the database";
  if (path_exists(home.vault())) cure = "move this home's there with `exeat store migrate`";
  return fail("{} has no vault; {}",
              EXEAT_TRY(store::describe_postgres(config.store.postgres->url)), cure);
}

Result<Keep> Keep::open(HomeLock lock, const config::Snapshot& config,
                        const vault::PassphraseReader& passphrase) {
  auto store = EXEAT_TRY(open_store(lock.home(), config));
  if (store->fleet() != nullptr && path_exists(lock.home().vault())) {
    return fail("this home has a vault of its own, and so has {}; move {} away, or remove `store`",
                store->location(), lock.home().vault());
  }
  EXEAT_TRY(vault::finish_key_rotation(*store, key_source(lock.home(), config)));
  auto vault = EXEAT_TRY(vault::Vault::open(*store, key_source(lock.home(), config), passphrase));
  return Keep{std::move(lock), std::move(store), std::move(vault)};
}

Result<audit::Key> Keep::create(const HomeLock& lock, const config::Snapshot& config,
                                const vault::PassphraseReader& passphrase) {
  if (config.ca) EXEAT_TRY(check_import(*config.ca));
  if (config.store.postgres) {
    return create_or_join(*config.store.postgres, lock.home(), config, passphrase);
  }
  return make_vault(lock.home(), [&](const std::string& path) -> Result<audit::Key> {
    return fill(*EXEAT_TRY(store::create_sqlite(path)), lock.home(), config, passphrase);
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
  const std::optional<store::PostgresAddress>& address = config.store.postgres;
  if (address && EXEAT_TRY(store::open_postgres(*address))) return has_a_vault(*address);
  const auto unpack = [&](const std::string& path) -> Result<audit::Key> {
    audit::Key key;
    const auto find_key = [&key](vault::Vault& vault) -> Result<> {
      key = EXEAT_TRY(take_audit_key(vault));
      return {};
    };
    EXEAT_TRY(vault::restore_backup(backup, backup_passphrase, path, key_source(home, config),
                                    passphrase, find_key));
    return key;
  };
  if (!address) return make_vault(home, unpack);
  const std::string draft = home.vault() + ".new";
  const auto by_way_of_draft = [&]() -> Result<audit::Key> {
    audit::Key key = EXEAT_TRY(unpack(draft));
    const auto restored = EXEAT_TRY(store::open_sqlite(draft));
    if (!EXEAT_TRY(store::create_postgres(*address, *restored, ""))) return has_a_vault(*address);
    return key;
  };
  unlink(draft.c_str());
  Result<audit::Key> key = by_way_of_draft();
  unlink(draft.c_str());
  return key;
}

Result<Keep::Moved> Keep::migrate(HomeLock lock, const config::Snapshot& config,
                                  const store::PostgresAddress& address,
                                  const vault::PassphraseReader& passphrase,
                                  std::string_view actor) {
  const Home home = lock.home();
  if (!path_exists(home.vault()) && path_exists(home.migrated_vault())) {
    return fail("this home has been moved already; `exeat store status` says where to");
  }
  if (!path_exists(home.vault()) && EXEAT_TRY(store::open_postgres(address)) != nullptr) {
    return fail("this home has no vault of its own to move; `exeat init` joins it to the fleet");
  }
  config::Snapshot as_it_was = config;
  as_it_was.store = {};
  const Keep keep = EXEAT_TRY(open(std::move(lock), as_it_was, passphrase));
  const audit::Key key = EXEAT_TRY(establish_audit_key(*keep.vault));
  const auto log = EXEAT_TRY(open_log(home, key, config.audit.log));
  if (key.is_new) EXEAT_TRY(note_audit_key_used(*keep.vault));
  if (!EXEAT_TRY(store::create_postgres(address, *keep.store, log->gateway()))) {
    return has_a_vault(address);
  }
  Moved moved;
  moved.secrets = EXEAT_TRY(keep.vault->list()).size();
  moved.sandboxes = EXEAT_TRY(keep.store->sandboxes()).size();
  // From here on it is out of date, and no gateway must run from it.
  if (std::rename(home.vault().c_str(), home.migrated_vault().c_str()) != 0) {
    return fail("all is in the database, but {} cannot be renamed: {}; move it away", home.vault(),
                errno_text(errno));
  }
  EXEAT_TRY(sync_folder(home.folder));
  audit::Batch batch;
  batch.add("vault")
      .text("action", "migrated")
      .text("store", EXEAT_TRY(store::describe_postgres(address.url)))
      .text("actor", actor);
  EXEAT_TRY(log->append(batch));
  return moved;
}

Result<> Keep::rotate_key(const config::Snapshot& config, const Secret& given) const {
  return vault::rotate_master_key(*vault, *store, key_source(lock.home(), config), given);
}

Result<std::string> Keep::back_up(const Secret& passphrase) const {
  return vault::make_backup(*vault, passphrase, drop_what_must_not_return);
}

}  // namespace exeat::gateway

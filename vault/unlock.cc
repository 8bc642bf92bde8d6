#include "vault/unlock.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/file.h"
#include "vault/cipher.h"
#include "vault/key_command.h"
#include "vault/key_text.h"
#include "vault/passphrase.h"

namespace exeat::vault {
namespace {

using Kind = KeySource::Kind;

struct KindWords {
  Kind kind;
  std::string_view stored;
  std::string_view spoken;
  std::string_view setting;
};

constexpr std::array<KindWords, 3> kKinds{{
    {Kind::kFile, "file", "a key file", "key_file"},
    {Kind::kPassphrase, "passphrase", "a passphrase", "passphrase"},
    {Kind::kCommand, "command", "a key command", "key_command"},
}};

const KindWords& words_for(Kind kind) { return *std::ranges::find(kKinds, kind, &KindWords::kind); }

std::string proof_context(const store::MasterKeyRow& row) {
  return join_fields({"exeat vault 1 master key", row.source, row.derivation});
}

std::string checksum_of(const store::MasterKeyRow& row) {
  return std::string(sha256(join_fields({row.source, row.derivation, row.proof})).view());
}

Result<Secret> fetch_key(const KeySource& source, const PassphraseReader& passphrase,
                         std::string_view derivation) {
  if (source.kind == Kind::kFile) return read_key_file(source.file);
  if (source.kind == Kind::kCommand) {
    const Secret output = EXEAT_TRY(run_key_command(source.command, kKeyCommandTimeout));
    return decode_key(output, "the output of the master key command");
  }
  if (!passphrase) return fail("the vault needs its passphrase; set EXEAT_PASSPHRASE");
  const Secret typed = EXEAT_TRY(passphrase());
  return derive_key(typed, derivation);
}

Result<> check_row(const store::MasterKeyRow& row, Kind configured, std::string_view vault) {
  const auto* const made_with = std::ranges::find(kKinds, row.source, &KindWords::stored);
  if (row.checksum != checksum_of(row) || made_with == kKinds.end()) {
    return fail("the vault {} is damaged (its master key record changed); restore it from a backup",
                vault);
  }
  if (made_with->kind != configured) {
    return fail("the vault {} was made with {}, but the config asks for {}; set vault.{} instead",
                vault, made_with->spoken, words_for(configured).spoken, made_with->setting);
  }
  return {};
}

Error wrong_key(const KeySource& source, std::string_view vault) {
  if (source.kind == Kind::kFile) {
    return fail(
        "wrong master key: {} does not open the vault {}; restore the key file that the "
        "vault was made with",
        source.file, vault);
  }
  if (source.kind == Kind::kCommand) {
    return fail(
        "wrong master key: what vault.key_command prints does not open the vault {}; make "
        "it print the key that the vault was made with",
        vault);
  }
  return fail("wrong passphrase for the vault {}; give the one that it was made with", vault);
}

// Without its master key record, a vault is either unfinished or has lost something.
Result<> check_unused(store::Store& store) {
  if (EXEAT_TRY(store.newest_secrets()).empty()) return {};
  return fail("the vault {} is damaged (its master key record is gone); restore it from a backup",
              store.location());
}

}  // namespace

MasterKey MasterKey::of(Kind kind, Secret key, std::string derivation) {
  store::MasterKeyRow row{.source = std::string(words_for(kind).stored),
                          .derivation = std::move(derivation)};
  row.proof = seal_box(key, proof_context(row), Secret());
  row.checksum = checksum_of(row);
  return {std::move(row), std::move(key)};
}

Result<MasterKey> MasterKey::from(const KeySource& source, const PassphraseReader& passphrase) {
  if (source.kind == Kind::kFile && !path_exists(source.file)) {
    EXEAT_TRY(create_key_file(source.file));
  }
  std::string derivation = source.kind == Kind::kPassphrase ? new_derivation() : "";
  Secret key = EXEAT_TRY(fetch_key(source, passphrase, derivation));
  return of(source.kind, std::move(key), std::move(derivation));
}

bool is_master_key(const Secret& key, const store::MasterKeyRow& row) {
  return open_box(key, proof_context(row), row.proof).has_value();
}

Result<Secret> enrol_master_key(store::Store& store, const KeySource& source,
                                const PassphraseReader& passphrase) {
  if (EXEAT_TRY(store.master_key()).has_value()) {
    return fail("the vault {} is set up already; move it away to make another", store.location());
  }
  EXEAT_TRY(check_unused(store));
  MasterKey master = EXEAT_TRY(MasterKey::from(source, passphrase));
  EXEAT_TRY(store.add_master_key(master.row));
  return std::move(master.key);
}

Result<Secret> unlock_master_key(store::Store& store, const KeySource& source,
                                 const PassphraseReader& passphrase) {
  const std::optional<store::MasterKeyRow> row = EXEAT_TRY(store.master_key());
  if (!row) {
    EXEAT_TRY(check_unused(store));
    return fail("the vault {} was never finished; remove it and run 'exeat init'",
                store.location());
  }
  EXEAT_TRY(check_row(*row, source.kind, store.location()));
  Secret key = EXEAT_TRY(fetch_key(source, passphrase, row->derivation));
  if (!is_master_key(key, *row)) return wrong_key(source, store.location());
  return key;
}

}  // namespace exeat::vault

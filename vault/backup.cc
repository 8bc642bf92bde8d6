#include "vault/backup.h"

#include <sys/stat.h>

#include "base/ascii.h"
#include "base/file.h"
#include "vault/cipher.h"
#include "vault/passphrase.h"

namespace exeat::vault {
namespace {

constexpr std::string_view kKind = "exeat backup ";
constexpr std::string_view kFirstLine = "exeat backup 1\n";

}  // namespace

Result<std::string> make_backup(const Vault& vault, const Secret& passphrase,
                                const std::function<Result<>(store::Store&)>& thin_out) {
  if (passphrase.empty()) return fail("the backup's passphrase is empty; give one");
  const std::string derivation = new_derivation();
  const Secret key = EXEAT_TRY(derive_key(passphrase, derivation));
  const auto copy = EXEAT_TRY(vault.copy_under(
      MasterKey::of(KeySource::Kind::kPassphrase, Secret(key.reveal()), derivation)));
  EXEAT_TRY(thin_out(*copy));
  const Secret image = Secret::take(EXEAT_TRY(copy->image()));
  const std::string header = fmt::format("{}{}\n", kFirstLine, derivation);
  std::string backup = header + seal_box(key, header, image);
  if (backup.size() <= kMaxBackupBytes) return backup;
  return fail("the backup is over the limit of {} MiB; copy the vault's file instead",
              kMaxBackupBytes >> 20U);
}

Result<> check_backup(std::string_view backup) {
  if (backup.starts_with(kFirstLine)) return {};
  if (backup.starts_with(kKind)) {
    return fail(
        "the backup is from a later release, or its line ends were changed; upgrade exeat, or copy "
        "the file again as binary");
  }
  return fail("that is not a backup; name a file that `exeat vault backup` made");
}

Result<> restore_backup(std::string_view backup, const Secret& passphrase, const std::string& path,
                        const KeySource& source, const PassphraseReader& vault_passphrase,
                        const std::function<Result<>(Vault&)>& then) {
  EXEAT_TRY(check_backup(backup));
  if (passphrase.empty()) return fail("the backup's passphrase is empty; give it");
  std::string_view box = backup.substr(kFirstLine.size());
  Result<Secret> key = derive_key(passphrase, take_until(box, '\n'));
  const std::optional<Secret> image =
      key ? open_box(*key, backup.substr(0, backup.size() - box.size()), box) : std::nullopt;
  if (!image) return fail("wrong passphrase, or the backup is damaged; check both");
  EXEAT_TRY(create_file(path, image->reveal(), S_IRUSR | S_IWUSR));
  const auto store = EXEAT_TRY(store::open_sqlite(path));
  Vault vault(*store, std::move(*key));
  MasterKey next = EXEAT_TRY(MasterKey::from(source, vault_passphrase));
  EXEAT_TRY(vault.rekey(std::move(next)));
  return then ? then(vault) : Result<>();
}

}  // namespace exeat::vault

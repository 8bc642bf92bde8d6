#include "vault/key_rotation.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/file.h"
#include "vault/key_text.h"

namespace exeat::vault {
namespace {

using Kind = KeySource::Kind;

std::string next_file(const KeySource& source) { return canonical_path(source.file) + ".next"; }

Result<MasterKey> next_key(const KeySource& source, const Secret& given) {
  if (source.kind == Kind::kCommand) {
    return MasterKey::of(Kind::kCommand, EXEAT_TRY(decode_key(given, "the new key")));
  }
  if (source.kind == Kind::kPassphrase) {
    return MasterKey::from(source, [&given] { return Secret(given.reveal()); });
  }
  if (!given.empty()) return fail("a key file gets a random key; give none");
  unlink(next_file(source).c_str());
  return MasterKey::from({.file = next_file(source)}, nullptr);
}

}  // namespace

Result<> rotate_master_key(Vault& vault, store::Store& store, const KeySource& source,
                           const Secret& given) {
  // Or the only copy of the key in use could be overwritten.
  EXEAT_TRY(finish_key_rotation(store, source));
  MasterKey next = EXEAT_TRY(next_key(source, given));
  EXEAT_TRY(vault.rekey(std::move(next)));
  return finish_key_rotation(store, source);
}

Result<> finish_key_rotation(store::Store& store, const KeySource& source) {
  if (source.kind != Kind::kFile || !path_exists(next_file(source))) return {};
  const std::string next = next_file(source);
  const std::optional<store::MasterKeyRow> row = EXEAT_TRY(store.master_key());
  if (!row || !is_master_key(EXEAT_TRY(read_key_file(next)), *row)) return {};
  const std::string file = canonical_path(source.file);
  if (std::rename(next.c_str(), file.c_str()) != 0) {
    return fail("the vault's key is now in {}, which cannot be renamed: {}; put it in place of {}",
                next, errno_text(errno), file);
  }
  return sync_folder(parent_folder(file));
}

}  // namespace exeat::vault

#include "gateway/custody/audit_key.h"

#include <algorithm>

#include "base/file.h"
#include "vault/cipher.h"

namespace exeat::gateway {

namespace {

// An earlier key stays, for the records that it has signed.
Result<> publish(const Home& home, const std::string& key) {
  constexpr size_t kMaxFileBytes = size_t{1} << 20U;
  const std::string path = home.audit_key();
  std::string text = path_exists(path) ? EXEAT_TRY(read_file(path, kMaxFileBytes)) : "";
  const Result<std::vector<std::string>> known = public_keys_in(text);
  if (known && std::ranges::count(*known, key) > 0) return {};
  text = (known ? text : "") + EXEAT_TRY(public_key_pem(key));
  return replace_file(path, text, 0644);
}

SecretRef own(std::string name) { return {std::move(name), std::string(vault::kSystemOwner)}; }

}  // namespace

Result<audit::Key> establish_audit_key(vault::Vault& vault) {
  const SecretVersions stored = EXEAT_TRY(vault.unseal(own("audit-key")));
  if (!stored.empty()) {
    const bool is_new = !EXEAT_TRY(vault.unseal(own("audit-key-is-new"))).empty();
    auto signer = EXEAT_TRY(make_signer(stored.front().value));
    return audit::Key{std::move(signer), is_new};
  }
  static_assert(vault::kKeyBytes == kSeedBytes);
  const Secret seed = vault::random_key();
  EXEAT_TRY(vault.put(own("audit-key-is-new"), Secret("yes"), wall_now()));
  EXEAT_TRY(vault.put(own("audit-key"), seed, wall_now()));
  auto signer = EXEAT_TRY(make_signer(seed));
  return audit::Key{std::move(signer), true};
}

Result<> note_audit_key_used(vault::Vault& vault) {
  EXEAT_TRY(vault.remove(own("audit-key-is-new")));
  return {};
}

Result<std::unique_ptr<audit::Log>> open_log(const Home& home, const audit::Key& key,
                                             const audit::Settings& settings) {
  auto log = EXEAT_TRY(audit::Log::open(home.audit(), key, settings));
  // Only now: beside this file, a log with no signature is one that has lost it.
  EXEAT_TRY(publish(home, key.signer->public_key()));
  return log;
}

}  // namespace exeat::gateway

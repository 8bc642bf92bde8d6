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

}  // namespace

Result<std::shared_ptr<const Signer>> establish_audit_key(vault::Vault& vault) {
  const SecretRef ref{"audit-key", std::string(vault::kSystemOwner)};
  const SecretVersions stored = EXEAT_TRY(vault.unseal(ref));
  if (!stored.empty()) return make_signer(stored.front().value);
  static_assert(vault::kKeyBytes == kSeedBytes);
  const Secret seed = vault::random_key();
  EXEAT_TRY(vault.put(ref, seed, wall_now()));
  return make_signer(seed);
}

Result<std::unique_ptr<audit::Log>> open_log(const Home& home, std::shared_ptr<const Signer> signer,
                                             const audit::Settings& settings) {
  const std::string key = signer->public_key();
  auto log = EXEAT_TRY(audit::Log::open(home.audit(), std::move(signer), settings));
  // Only now: beside this file, a log with no signature is one that has lost it.
  EXEAT_TRY(publish(home, key));
  return log;
}

}  // namespace exeat::gateway

#include "vault/vault.h"

#include <algorithm>
#include <limits>
#include <mutex>
#include <set>

#include "base/ascii.h"
#include "base/text.h"
#include "vault/cipher.h"
#include "vault/unlock.h"

namespace exeat::vault {
namespace {

constexpr std::string_view kKeyPurpose = "exeat vault 1 data key";
constexpr std::string_view kValuePurpose = "exeat vault 1 value";

// Ties a box to its row, so that it opens nowhere else.
std::string context_of(std::string_view purpose, const store::SealedRow& row) {
  const auto digits = [](WallTime time) { return std::to_string(time.time_since_epoch().count()); };
  return join_fields({purpose, row.ref.owner, row.ref.name, std::to_string(row.version),
                      digits(row.created)}) +
         (row.expires ? join_fields({digits(*row.expires)}) : "");
}

// The master key touches only the data key, so a new one needs no value to be sealed again.
void seal_into(store::SealedRow& row, const Secret& master_key, const Secret& value) {
  const Secret data_key = random_key();
  row.wrapped_key = seal_box(master_key, context_of(kKeyPurpose, row), data_key);
  row.sealed_value = seal_box(data_key, context_of(kValuePurpose, row), value);
}

std::optional<Secret> open_row(const store::SealedRow& row, const Secret& master_key) {
  const std::optional<Secret> data_key =
      open_box(master_key, context_of(kKeyPurpose, row), row.wrapped_key);
  if (!data_key) return std::nullopt;
  return open_box(*data_key, context_of(kValuePurpose, row), row.sealed_value);
}

// Losing the newest row must not bring an older value back into use.
bool is_complete(const store::SecretHistory& history) {
  int64_t expected = history.last;
  for (const store::SealedRow& row : history.rows) {
    if (row.version != expected--) return false;
  }
  return expected + 1 == history.first;
}

SecretInfo info_of(const store::SealedRow& row) {
  return {row.ref, row.version, row.created, row.expires};
}

Error altered(const store::Store& store, const SecretRef& ref, std::string_view symptom) {
  return fail(
      "the vault {} is damaged or was edited ({}: {}); restore it from a backup{}",
      store.location(), describe(ref), symptom,
      ref.owner.starts_with(kSystemOwner) ? "" : ", or remove that secret and set it again");
}

Result<> check_value(const SecretRef& ref, const Secret& value) {
  if (value.empty()) return fail("the value of {} is empty; give it one", describe(ref));
  if (value.size() > kMaxSecretBytes) {
    return fail("the value of {} is too large; the limit is {} bytes", describe(ref),
                kMaxSecretBytes);
  }
  return {};
}

}  // namespace

std::string describe(const SecretRef& ref) {
  const std::string secret = fmt::format("secret '{}'", printable(ref.name));
  return ref.owner.empty() ? secret : fmt::format("{} of {}", secret, printable(ref.owner));
}

Result<> check_secret_name(std::string_view name) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '_' || c == '-' || c == '.'; };
  if (!name.empty() && name.size() <= kMaxSecretNameBytes && std::ranges::all_of(name, allowed)) {
    return {};
  }
  // Not quoted: a bad name is often NAME=VALUE, or the value itself.
  return fail(
      "a secret's name must be 1 to {} letters, digits, '_', '-' or '.'; choose such a "
      "name, and give the value on standard input",
      kMaxSecretNameBytes);
}

Result<std::unique_ptr<Vault>> Vault::create(store::Store& store, const KeySource& source,
                                             const PassphraseReader& passphrase) {
  Secret key = EXEAT_TRY(enrol_master_key(store, source, passphrase));
  return std::make_unique<Vault>(store, std::move(key));
}

Result<std::unique_ptr<Vault>> Vault::open(store::Store& store, const KeySource& source,
                                           const PassphraseReader& passphrase) {
  Secret key = EXEAT_TRY(unlock_master_key(store, source, passphrase));
  return std::make_unique<Vault>(store, std::move(key));
}

Vault::Vault(store::Store& store, Secret master_key)
    : store_(store), master_key_(std::move(master_key)) {}

Result<uint32_t> Vault::put(const SecretRef& ref, const Secret& value, WallTime now) {
  const Deposit deposit{ref, &value};
  return EXEAT_TRY(put_all({&deposit, 1}, now)).front();
}

Result<std::vector<uint32_t>> Vault::put_all(std::span<const Deposit> deposits, WallTime now) {
  std::set<SecretRef> named;
  for (const Deposit& deposit : deposits) {
    EXEAT_TRY(check_secret_name(deposit.ref.name));
    EXEAT_TRY(check_value(deposit.ref, *deposit.value));
    if (!named.insert(deposit.ref).second) {
      return fail("{} is given twice; keep one value", describe(deposit.ref));
    }
  }
  const std::shared_lock lock(key_mutex_);
  // A number is sealed in with its value, so if another writer takes it first we seal again.
  while (true) {
    std::vector<store::NewVersion> sealed;
    std::vector<uint32_t> numbers;
    for (const Deposit& deposit : deposits) {
      std::optional<store::NewVersion> version = EXEAT_TRY(seal(deposit, now));
      if (!version) return std::vector<uint32_t>();
      numbers.push_back(version->row.version);
      sealed.push_back(std::move(*version));
    }
    if (EXEAT_TRY(store_.add_secrets(sealed))) return numbers;
  }
}

Result<std::optional<store::NewVersion>> Vault::seal(const Deposit& deposit, WallTime now) const {
  const SecretRef& ref = deposit.ref;
  const store::SecretHistory history = EXEAT_TRY(store_.secret(ref));
  if (history.last == std::numeric_limits<uint32_t>::max()) {
    return fail("{} has no version numbers left; use another name", describe(ref));
  }
  // A new version of a secret that cannot be read would look like a cure, and be none.
  EXEAT_TRY(open_history(ref, history));
  if (deposit.replaces && (history.rows.empty() || history.last != deposit.replaces)) {
    return std::nullopt;
  }
  const uint32_t number = history.last + 1;
  store::NewVersion version{
      {.ref = ref, .version = number, .created = now, .expires = deposit.expires},
      number - std::min(number, deposit.keep) + 1,
      deposit.replaces.has_value()};
  seal_into(version.row, master_key_, *deposit.value);
  return version;
}

Result<SecretVersions> Vault::unseal(const SecretRef& ref) const {
  const std::shared_lock lock(key_mutex_);
  const store::SecretHistory history = EXEAT_TRY(store_.secret(ref));
  return open_history(ref, history);
}

Result<SecretVersions> Vault::open_history(const SecretRef& ref,
                                           const store::SecretHistory& history) const {
  if (!is_complete(history)) return altered(store_, ref, "a version is missing or out of place");
  SecretVersions versions;
  for (const store::SealedRow& row : history.rows) {
    std::optional<Secret> value = open_row(row, master_key_);
    if (!value) return altered(store_, ref, fmt::format("version {} does not open", row.version));
    versions.push_back(
        {.version = row.version, .value = std::move(*value), .expires = row.expires});
  }
  return versions;
}

Result<bool> Vault::remove(const SecretRef& ref) { return store_.remove_secret(ref); }

Result<> Vault::remove_owned_by(const std::string& owner) {
  return store_.remove_secrets_of(owner);
}

Result<std::vector<SecretInfo>> Vault::list() const {
  const std::vector<store::SealedRow> rows = EXEAT_TRY(store_.newest_secrets());
  std::vector<SecretInfo> secrets;
  for (const store::SealedRow& row : rows) {
    if (!row.ref.owner.starts_with(kSystemOwner)) secrets.push_back(info_of(row));
  }
  return secrets;
}

Result<std::vector<SecretInfo>> Vault::history(const SecretRef& ref) const {
  const store::SecretHistory stored = EXEAT_TRY(store_.secret(ref));
  std::vector<SecretInfo> versions;
  std::ranges::transform(stored.rows, std::back_inserter(versions), info_of);
  return versions;
}

Result<bool> Vault::has_its_key() const {
  const std::shared_lock lock(key_mutex_);
  const std::optional<store::MasterKeyRow> row = EXEAT_TRY(store_.master_key());
  return row && is_master_key(master_key_, *row);
}

Result<> Vault::rekey(MasterKey next) {
  const std::scoped_lock lock(key_mutex_);
  const auto rewrap = [&](const store::SealedRow& row) -> Result<std::string> {
    const std::string context = context_of(kKeyPurpose, row);
    const std::optional<Secret> data_key = open_box(master_key_, context, row.wrapped_key);
    if (data_key) return seal_box(next.key, context, *data_key);
    return altered(store_, row.ref, fmt::format("version {} does not open", row.version));
  };
  EXEAT_TRY(store_.replace_master_key(next.row, rewrap));
  master_key_ = std::move(next.key);
  return {};
}

Result<std::unique_ptr<store::Store>> Vault::copy_under(MasterKey key) const {
  std::shared_lock lock(key_mutex_);
  std::unique_ptr<store::Store> copy = EXEAT_TRY(store_.copy());
  Vault twin(*copy, Secret(master_key_.reveal()));
  lock.unlock();
  EXEAT_TRY(twin.rekey(std::move(key)));
  return copy;
}

}  // namespace exeat::vault

#include "gateway/control/secrets.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostics.h"
#include "gateway/identity/names.h"
#include "vault/broker/minting.h"

namespace exeat::gateway {
namespace {

constexpr std::chrono::seconds kTimeBetweenSaves{30};

Result<SecretRef> secret_ref(const std::string& name, const std::string& user) {
  EXEAT_TRY(vault::check_secret_name(name));
  EXEAT_TRY(check_user_name(user));
  return SecretRef{name, user.empty() ? "" : user_owner(user)};
}

Error no_such(const std::string& name, const std::string& user) {
  return fail("there is no secret {}{}; `exeat secret list` shows them", name,
              user.empty() ? "" : " of " + user);
}

audit::Record describe(audit::Batch& batch, std::string_view action, const SecretRef& secret,
                       std::string_view actor) {
  audit::Record record = batch.add("secret");
  record.text("action", action)
      .text("name", secret.name)
      .text_or_null("user", vault::user_of(secret))
      .text("actor", actor);
  return record;
}

}  // namespace

Secrets::Secrets(EventLoop& loop, const Parts& parts)
    : parts_(parts), save_timer_(loop, [this] { save_uses(); }) {
  save_timer_.start(kTimeBetweenSaves);
}

Result<std::vector<uint32_t>> Secrets::set(std::span<const Entry> entries, const std::string& user,
                                           std::string_view action, std::string_view actor) {
  std::vector<vault::Deposit> deposits;
  for (const Entry& entry : entries) {
    const SecretRef ref = EXEAT_TRY(secret_ref(entry.name, user));
    deposits.push_back({ref, &entry.value, entry.expires});
  }
  std::vector<uint32_t> versions = EXEAT_TRY(deposit(deposits));
  audit::Batch batch;
  for (size_t i = 0; i < deposits.size(); ++i) {
    audit::Record record = describe(batch, action, deposits[i].ref, actor);
    record.number("version", versions[i]);
    if (entries[i].expires) record.text("expires", format_time(*entries[i].expires));
  }
  EXEAT_TRY(record(batch, "set"));
  return versions;
}

Result<uint32_t> Secrets::roll_back(const std::string& name, const std::string& user,
                                    std::optional<int64_t> version, std::string_view actor) {
  const SecretRef ref = EXEAT_TRY(secret_ref(name, user));
  const SecretVersions versions = EXEAT_TRY(parts_.vault.unseal(ref));
  if (versions.empty()) return no_such(name, user);
  const int64_t wanted = version.value_or(int64_t{versions.front().version} - 1);
  const auto earlier = std::ranges::find(versions, wanted, &SecretVersion::version);
  if (earlier == versions.end() || earlier == versions.begin()) {
    return fail("{0} has no such earlier version; `exeat secret history {0}` shows them", name);
  }
  const vault::Deposit copy{ref, &earlier->value, earlier->expires};
  const uint32_t added = EXEAT_TRY(deposit({&copy, 1})).front();
  audit::Batch batch;
  describe(batch, "rolled_back", ref, actor).number("version", added).number("copy_of", wanted);
  EXEAT_TRY(record(batch, "rolled back"));
  return added;
}

Result<std::vector<uint32_t>> Secrets::deposit(std::span<const vault::Deposit> deposits) {
  const WallTime now = wall_now();
  std::set<SecretRef> changed;
  for (const vault::Deposit& each : deposits) {
    if (parts_.registry.config().cookbook->source_of(each.ref) != nullptr) {
      return fail("{} has a source under `secrets` in the config; change it there", each.ref.name);
    }
    if (each.expires && *each.expires <= now) {
      return fail(
          "that value of {} expired at {}, so it would never be sent; set it with a later "
          "--expires",
          each.ref.name, format_time(*each.expires));
    }
    changed.insert(each.ref);
  }
  std::vector<uint32_t> versions = EXEAT_TRY(parts_.vault.put_all(deposits, now));
  parts_.workers.forget_secrets(parts_.broker.note_change(std::move(changed)));
  return versions;
}

Result<> Secrets::remove(const std::string& name, const std::string& user, std::string_view actor) {
  const SecretRef ref = EXEAT_TRY(secret_ref(name, user));
  if (!EXEAT_TRY(parts_.vault.remove(ref))) return no_such(name, user);
  const std::set<SecretRef> outdated = parts_.broker.note_change({ref});
  parts_.workers.withdraw(ref);
  parts_.workers.forget_secrets(outdated);
  save_uses();  // Or a later secret of this name would inherit one.
  audit::Batch batch;
  describe(batch, "removed", ref, actor);
  return record(batch, "removed");
}

Result<> Secrets::catch_up(const store::Keys& changed, const store::Keys& routine) {
  std::set<SecretRef> set_or_removed;
  std::set<SecretRef> to_be_masked;
  for (const std::string& key : routine) to_be_masked.insert(store::secret_at(key));
  for (const std::string& key : changed) {
    const SecretRef ref = store::secret_at(key);
    if (vault::is_lease(ref)) {
      parts_.broker.note_token(ref);
      to_be_masked.insert(ref);
    } else if (!ref.owner.starts_with(vault::kSystemOwner)) {
      if (EXEAT_TRY(parts_.vault.history(ref)).empty()) parts_.workers.withdraw(ref);
      set_or_removed.insert(ref);
    }
  }
  if (!set_or_removed.empty()) to_be_masked.merge(parts_.broker.note_change(set_or_removed));
  if (!to_be_masked.empty()) parts_.workers.forget_secrets(to_be_masked);
  return {};
}

Result<> Secrets::record(const audit::Batch& batch, std::string_view action) {
  const Result<> recorded = parts_.log.append(batch);
  if (recorded) return {};
  return fail("the secret was {}, but not recorded: {}", action, recorded.error().message);
}

Result<std::vector<Secrets::Info>> Secrets::list() {
  save_uses();
  const std::vector<vault::SecretInfo> stored = EXEAT_TRY(parts_.vault.list());
  const std::vector<store::UseRow> rows = EXEAT_TRY(parts_.store.uses());
  std::map<SecretRef, std::optional<store::UseRow>> uses;
  for (const store::UseRow& row : rows) uses[row.ref] = row;
  std::vector<Info> listed;
  for (const vault::SecretInfo& each : stored) {
    if (each.ref.owner.empty() || !vault::user_of(each.ref).empty()) {
      listed.push_back({each, uses[each.ref]});
    }
  }
  return listed;
}

Result<std::vector<vault::SecretInfo>> Secrets::history(const std::string& name,
                                                        const std::string& user) const {
  const SecretRef ref = EXEAT_TRY(secret_ref(name, user));
  std::vector<vault::SecretInfo> versions = EXEAT_TRY(parts_.vault.history(ref));
  if (versions.empty()) return no_such(name, user);
  return versions;
}

void Secrets::save_uses() {
  save_timer_.start(kTimeBetweenSaves);
  const std::vector<store::UseRow> rows = parts_.workers.take_uses();
  if (rows.empty()) return;
  if (const Result<> saved = parts_.store.put_uses(rows); !saved) report(saved.error().message);
}

}  // namespace exeat::gateway

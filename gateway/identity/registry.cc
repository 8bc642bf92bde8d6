#include "gateway/identity/registry.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/random.h"
#include "base/text.h"
#include "config/amendments.h"
#include "gateway/identity/names.h"
#include "gateway/identity/stored_additions.h"

namespace exeat::gateway {
namespace {

using ProfilePointer = std::shared_ptr<const config::Profile>;

// A sandbox that is known by its address has whichever profile its listener has now.
Result<std::string> listener_profile(const config::Snapshot& config, std::string_view key) {
  for (const config::Listener& listener : config.listeners) {
    if (listener.address == listener_in(key) && !listener.profile.empty()) return listener.profile;
  }
  return fail("its listener is no longer in the config");
}

// And one that a JWT names has whichever its claim chooses now.
Result<std::string> claimed_profile(const config::Snapshot& config, const store::SandboxRow& row) {
  const config::Issuer* const issuer = config.issuer(issuer_in(row.identity));
  if (issuer != nullptr && issuer->profiles.contains(row.profile_claim)) {
    return issuer->profiles.at(row.profile_claim);
  }
  return fail("its issuer no longer gives it a profile");
}

void take_marks(const store::SandboxRow& row, Standing& standing) {
  for (const policy::Mark mark : policy::kMarks) {
    const auto stored = std::ranges::find(row.marks, name_of(mark), &store::MarkRow::mark);
    if (stored == row.marks.end()) continue;
    standing.marks |= policy::Marks(mark);
    standing.mark_causes[static_cast<size_t>(mark)] = {stored->cause, stored->request};
  }
}

}  // namespace

std::vector<store::MarkRow> mark_rows(policy::Marks marks, const Cause& cause) {
  std::vector<store::MarkRow> rows;
  for (std::string& name : marks.names()) {
    rows.push_back({std::move(name), wall_now(), cause.text, cause.request});
  }
  return rows;
}

std::string secret_owner(std::string_view sandbox_id) {
  return fmt::format("sandbox:{}", sandbox_id);
}

Registry::Registry(store::Store& store, std::shared_ptr<const config::Snapshot> config)
    : store_(store), config_(std::move(config)) {}

Result<> Registry::load() {
  added_rules_ = EXEAT_TRY(store_.rules());
  std::vector<store::SandboxRow> rows = EXEAT_TRY(store_.sandboxes());
  for (store::SandboxRow& row : rows) {
    ProfilePointer profile = profile_or_none(row);
    insert(std::move(row), std::move(profile));
  }
  return {};
}

void Registry::reconfigure(std::shared_ptr<const config::Snapshot> config) {
  config_ = std::move(config);
  amend();
}

std::vector<Standing> Registry::amend(const std::string& id) {
  std::vector<Standing> changed;
  if (id.empty()) amended_.clear();
  const auto [first, last] =
      id.empty() ? std::pair(by_id_.begin(), by_id_.end()) : by_id_.equal_range(id);
  for (auto each = first; each != last; ++each) {
    Entry& entry = each->second;
    const ProfilePointer profile = profile_or_none(entry.row);
    if (std::exchange(entry.standing.profile, profile) != profile) {
      changed.push_back(entry.standing);
    }
  }
  return changed;
}

Result<ProfilePointer> Registry::resolve_profile(store::SandboxRow& row) {
  if (row.kind == kByAddress) row.profile = EXEAT_TRY(listener_profile(*config_, row.identity));
  if (row.kind == kByJwt) row.profile = EXEAT_TRY(claimed_profile(*config_, row));
  ProfilePointer profile = EXEAT_TRY(config_->profile(row.profile));
  if (row.user.empty() && profile->without_user) profile = profile->without_user;
  const config::Additions additions = EXEAT_TRY(decode_additions(row.additions));
  if (!additions.empty()) {
    profile =
        EXEAT_TRY(config::extend(*profile, additions, secret_owner(row.id), config_->credentials));
  }
  const auto amended = [&] {
    return config::amend(profile, added_rules_, row.id, config_->credentials, wall_now());
  };
  if (!additions.empty() ||
      std::ranges::count(added_rules_, row.id, &store::RuleRow::sandbox) > 0) {
    return amended();
  }
  ProfilePointer& shared = amended_[profile.get()];
  if (!shared) shared = amended();
  return shared;
}

ProfilePointer Registry::profile_or_none(store::SandboxRow& row) {
  Result<ProfilePointer> profile = resolve_profile(row);
  if (profile) return *profile;
  if (!row.ended && row.kind != kByAddress && row.kind != kByJwt) {
    report(fmt::format("sandbox {} can reach nothing: {}", row.name, profile.error().message));
  }
  const ProfilePointer fallback = *config_->profile(config::kDefaultProfile);
  return std::make_shared<const config::Profile>(
      config::Profile{.name = row.profile, .detectors = fallback->detectors});
}

Result<Registry::Entry*> Registry::add(store::SandboxRow row, const config::Additions& additions) {
  EXEAT_TRY(check_sandbox_name(row.name));
  EXEAT_TRY(check_user_name(row.user));
  if (is_name_taken(row.name)) {
    return fail("a sandbox named {} is active; revoke it, or choose another name", row.name);
  }
  row.created = wall_now();
  row.id = new_id(row.created);
  if (row.name.empty()) row.name = unused_name(row.id);
  row.additions = encode_additions(additions);
  ProfilePointer profile = EXEAT_TRY(resolve_profile(row));
  EXEAT_TRY(store_.put_sandbox(row));
  return &insert(std::move(row), std::move(profile));
}

Registry::Entry& Registry::insert(store::SandboxRow row, ProfilePointer profile) {
  auto sandbox = std::make_shared<Sandbox>();
  sandbox->id = row.id;
  sandbox->name = row.name;
  sandbox->user = row.user;
  sandbox->profile_claim = row.profile_claim;
  sandbox->key = row.kind == kLaunched ? row.id : row.identity;
  sandbox->expires = row.expires;
  sandbox->names.restore(row.names);

  Entry& entry = by_id_[sandbox->id];
  by_name_[sandbox->name] = by_key_[sandbox->key] = &entry;
  entry.standing = {std::move(sandbox), std::move(profile), row.end_reason};
  take_marks(row, entry.standing);
  // No worker knows the sandbox yet, so none can know it without its marks.
  entry.standing.sandbox->settled_marks = entry.standing.marks;
  entry.row = std::move(row);
  return entry;
}

Result<> Registry::mark(Entry& entry, policy::Marks marks, const Cause& cause) {
  if (entry.standing.marks.has_all(marks)) return {};
  store::SandboxRow row = entry.row;
  for (store::MarkRow& added : mark_rows(marks, cause)) {
    const bool is_new = std::ranges::count(row.marks, added.mark, &store::MarkRow::mark) == 0;
    if (is_new) row.marks.push_back(std::move(added));
  }
  EXEAT_TRY(store_.put_sandbox(row));
  take_marks(row, entry.standing);
  entry.row = std::move(row);
  return {};
}

Result<> Registry::end(Entry& entry, std::string_view reason) {
  entry.row.ended = wall_now();
  entry.standing.end_reason = entry.row.end_reason = reason;
  return store_.put_sandbox(entry.row);
}

Result<> Registry::save_names(Entry& entry) {
  entry.row.names = entry.standing.sandbox->names.save();
  return store_.put_sandbox(entry.row);
}

Result<> Registry::remove(Entry& entry) {
  const std::string id = entry.row.id;
  const auto named = by_name_.find(entry.row.name);
  if (named != by_name_.end() && named->second == &entry) by_name_.erase(named);
  by_key_.erase(entry.standing.sandbox->key);
  by_id_.erase(id);
  std::erase_if(added_rules_, [&id](const store::RuleRow& rule) { return rule.sandbox == id; });
  return store_.remove_sandbox(id);
}

Result<Registry::Entry*> Registry::find(std::string_view id_or_name) {
  if (const auto found = by_id_.find(to_upper(id_or_name)); found != by_id_.end()) {
    return &found->second;
  }
  if (const auto found = by_name_.find(id_or_name); found != by_name_.end()) return found->second;
  return fail("there is no sandbox '{}'; `exeat sandbox list` shows them", printable(id_or_name));
}

Registry::Entry* Registry::find_by_key(const std::string& key) {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

std::vector<Registry::Entry*> Registry::entries() {
  std::vector<Entry*> all;
  all.reserve(by_id_.size());
  for (auto& [id, entry] : by_id_) all.push_back(&entry);
  return all;
}

bool Registry::is_name_taken(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() && found->second->standing.end_reason_at(wall_now()).empty();
}

std::string Registry::unused_name(std::string_view id) const {
  std::string name = random_sandbox_name();
  if (!by_name_.contains(name)) return name;
  constexpr size_t kRandomTail = 8;
  return name + '-' + to_lower(id.substr(id.size() - kRandomTail));
}

}  // namespace exeat::gateway

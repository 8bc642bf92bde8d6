#include "gateway/identity/registry.h"

#include <algorithm>
#include <utility>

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

// Adds those that the entry lacks, and returns whether there were any.
bool take_marks(const std::vector<store::MarkRow>& rows, Registry::Entry& entry) {
  Standing& standing = entry.standing;
  const policy::Marks before = standing.marks;
  std::array<Cause, policy::kMarks.size()> causes;
  if (standing.mark_causes) causes = *standing.mark_causes;
  for (const policy::Mark mark : policy::kMarks) {
    const auto stored = std::ranges::find(rows, name_of(mark), &store::MarkRow::mark);
    if (stored == rows.end() || before.has(mark)) continue;
    standing.marks |= policy::Marks(mark);
    causes[static_cast<size_t>(mark)] = {stored->cause, stored->request};
    entry.row.marks.push_back(*stored);
  }
  if (before.has_all(standing.marks)) return false;
  standing.mark_causes = std::make_shared<const decltype(causes)>(std::move(causes));
  return true;
}

std::string with_tail_of(const std::string& name, std::string_view id) {
  constexpr size_t kRandomTail = 8;
  return name + '-' + to_lower(id.substr(id.size() - kRandomTail));
}

Error name_is_taken(const std::string& name) {
  return fail("a sandbox named {} is active; revoke it, or choose another name", name);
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
  note_who_has_rules();
  std::vector<store::SandboxRow> rows = EXEAT_TRY(store_.sandboxes());
  for (store::SandboxRow& row : rows) merge(std::move(row));
  return {};
}

Result<std::vector<store::SandboxRow>> Registry::read(const store::Keys* ids) {
  return ids != nullptr ? store_.fleet()->sandboxes_among(*ids) : store_.sandboxes();
}

Registry::Entry* Registry::merge(store::SandboxRow row) {
  const auto known = by_id_.find(row.id);
  if (known == by_id_.end()) {
    ProfilePointer profile = profile_or_none(row);
    Entry& entry = insert(std::move(row), std::move(profile));
    // Whoever gave it the second mark may still be waiting for a third gateway to be bound.
    if (store_.fleet() != nullptr && entry.standing.marks.has_both()) {
      entry.standing.sandbox->settled_marks = policy::Marks();
    }
    return &entry;
  }
  Entry& entry = known->second;
  const bool has_new_marks = take_marks(row.marks, entry);
  const bool has_just_ended = row.ended && !entry.row.ended;
  if (has_just_ended) {
    entry.row.ended = row.ended;
    entry.standing.end_reason = entry.row.end_reason = row.end_reason;
  }
  entry.standing.sandbox->names.restore(entry.row.names = std::move(row.names));
  return has_new_marks || has_just_ended ? &entry : nullptr;
}

void Registry::note_who_has_rules() {
  with_own_rules_.clear();
  for (const store::RuleRow& rule : added_rules_) with_own_rules_.insert(rule.sandbox);
}

void Registry::reconfigure(std::shared_ptr<const config::Snapshot> config) {
  config_ = std::move(config);
  amend();
}

std::vector<Standing> Registry::amend(const std::string& id) {
  std::vector<Standing> changed;
  if (id.empty()) amended_.clear();
  note_who_has_rules();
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
  if (!additions.empty() || with_own_rules_.contains(row.id)) return amended();
  ProfilePointer& shared = amended_[profile.get()];
  if (!shared) shared = amended();
  return shared;
}

ProfilePointer Registry::profile_or_none(store::SandboxRow& row) {
  Result<ProfilePointer> profile = resolve_profile(row);
  if (profile) return *profile;
  if (!row.ended && !is_unasked(row)) {
    report(fmt::format("sandbox {} can reach nothing: {}", row.name, profile.error().message));
  }
  const ProfilePointer fallback = *config_->profile(config::kDefaultProfile);
  return std::make_shared<const config::Profile>(
      config::Profile{.name = row.profile, .detectors = fallback->detectors});
}

Result<Registry::Draft> Registry::draft(store::SandboxRow row, const config::Additions& additions) {
  EXEAT_TRY(check_sandbox_name(row.name));
  EXEAT_TRY(check_user_name(row.user));
  if (is_name_taken(row.name)) return name_is_taken(row.name);
  row.created = wall_now();
  row.id = new_id(row.created);
  const bool chooses_name = row.name.empty();
  if (chooses_name) row.name = random_sandbox_name();
  if (chooses_name && by_name_.contains(row.name)) row.name = with_tail_of(row.name, row.id);
  row.additions = encode_additions(additions);
  ProfilePointer profile = EXEAT_TRY(resolve_profile(row));
  return Draft{std::move(row), std::move(profile), chooses_name};
}

std::vector<Result<Registry::Entry*>> Registry::add(std::vector<Draft> drafts) {
  std::vector<store::SandboxRow> rows;
  std::set<std::string_view> names;
  for (const Draft& each : drafts) {
    if (names.insert(each.row.name).second) rows.push_back(each.row);
  }
  const Result<store::Keys> added = rows.empty() ? store::Keys() : store_.add_sandboxes(rows);
  std::vector<Result<Entry*>> entries;
  for (Draft& each : drafts) {
    if (!added) {
      entries.emplace_back(added.error());
    } else if (added->contains(each.row.id)) {
      entries.emplace_back(&insert(std::move(each.row), std::move(each.profile)));
    } else {
      entries.push_back(add_alone(std::move(each)));
    }
  }
  return entries;
}

// Its name or its identity was taken, by another gateway or earlier in the same commit.
Result<Registry::Entry*> Registry::add_alone(Draft draft) {
  store::SandboxRow& row = draft.row;
  if (!draft.has_random_name) return name_is_taken(row.name);
  row.name = with_tail_of(row.name, row.id);
  if (EXEAT_TRY(store_.add_sandbox(row))) return &insert(std::move(row), std::move(draft.profile));
  return is_unasked(row) ? Result<Entry*>(nullptr) : name_is_taken(row.name);
}

Registry::Entry& Registry::insert(store::SandboxRow row, ProfilePointer profile) {
  auto sandbox = std::make_shared<Sandbox>();
  sandbox->id = row.id;
  sandbox->name = row.name;
  sandbox->user = row.user;
  sandbox->profile_claim = row.profile_claim;
  sandbox->key = row.kind == kLaunched ? row.id : row.identity;
  if (row.kind == kByToken) std::string().swap(row.identity);  // Only the key is looked at.
  sandbox->expires = row.expires;
  sandbox->names.restore(row.names);

  Entry& entry = by_id_[sandbox->id];
  // Erased first, or the map would go on pointing at the name of the sandbox before.
  by_name_.erase(sandbox->name);
  by_key_.erase(sandbox->key);
  by_name_[sandbox->name] = by_key_[sandbox->key] = &entry;
  unasked_ += is_unasked(row) ? 1 : 0;
  entry.standing = {std::move(sandbox), std::move(profile), row.end_reason};
  const std::vector<store::MarkRow> marks = std::exchange(row.marks, {});
  entry.row = std::move(row);
  take_marks(marks, entry);
  // No worker knows the sandbox yet, so none can know it without its marks.
  entry.standing.sandbox->settled_marks = entry.standing.marks;
  return entry;
}

Result<> Registry::mark(Entry& entry, policy::Marks marks, const Cause& cause) {
  const policy::Marks before = entry.standing.marks;
  if (before.has_all(marks)) return {};
  const std::vector<store::MarkRow> added = mark_rows(marks, cause);
  const std::vector<store::MarkRow> all = EXEAT_TRY(store_.add_marks(entry.row.id, added));
  if (all.empty()) return fail("the sandbox {} has been removed", entry.row.name);
  take_marks(all, entry);
  for (const policy::Mark mark : policy::kMarks) {
    if (marks.has(mark) && !before.has(mark)) entry.unrecorded_marks |= policy::Marks(mark);
  }
  return {};
}

Result<bool> Registry::end(Entry& entry, std::string_view reason) {
  store::SandboxRow& row = entry.row;
  if (!row.ended) {
    row.ended = wall_now();
    entry.standing.end_reason = row.end_reason = reason;
  }
  Result<bool> was_first = store_.end_sandbox(row.id, *row.ended, row.end_reason);
  entry.has_unsaved_end = !was_first.ok();
  return was_first;
}

Result<> Registry::save_names(Entry& entry) {
  entry.row.names = entry.standing.sandbox->names.save();
  return store_.put_names(entry.row.id, entry.row.names);
}

Result<> Registry::remove(Entry& entry) {
  const std::string id = entry.row.id;
  forget(entry);
  return store_.remove_sandbox(id);
}

void Registry::forget(Entry& entry) {
  const std::shared_ptr<const Sandbox> sandbox = entry.standing.sandbox;
  for (const auto& [index, key] : {std::pair(&by_name_, std::string_view(sandbox->name)),
                                   std::pair(&by_key_, std::string_view(sandbox->key))}) {
    const auto found = index->find(key);
    if (found != index->end() && found->second == &entry) index->erase(found);
  }
  unasked_ -= is_unasked(entry.row) ? 1 : 0;
  by_id_.erase(sandbox->id);
  if (!with_own_rules_.contains(sandbox->id)) return;
  std::erase_if(added_rules_,
                [&](const store::RuleRow& rule) { return rule.sandbox == sandbox->id; });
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

std::vector<Registry::Entry*> Registry::entries_among(const store::Keys& ids) {
  std::vector<Entry*> known;
  for (const std::string& id : ids) {
    if (const auto found = by_id_.find(id); found != by_id_.end()) known.push_back(&found->second);
  }
  return known;
}

bool Registry::is_name_taken(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() && found->second->standing.end_reason_at(wall_now()).empty();
}

}  // namespace exeat::gateway

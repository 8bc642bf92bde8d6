#include "gateway/identity/registry.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/random.h"
#include "base/text.h"
#include "gateway/identity/names.h"
#include "gateway/identity/stored_additions.h"

namespace exeat::gateway {
namespace {

using ProfilePointer = std::shared_ptr<const config::Profile>;

// Adds those that the entry lacks, and returns whether there were any.
bool take_marks(const std::vector<store::MarkRow>& rows, Registry::Entry& entry) {
  const std::vector<store::MarkRow> taken = entry.terms.take_marks(rows);
  entry.row.marks.insert(entry.row.marks.end(), taken.begin(), taken.end());
  return !taken.empty();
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

std::string_view Registry::Entry::end_reason_at(WallTime now) const {
  if (!terms.end_reason.empty()) return terms.end_reason;
  return row.expires && *row.expires <= now ? "expired" : "";
}

Card Registry::Entry::card() const {
  Card card{row, terms.grants, settled_marks};
  card.row.end_reason = terms.end_reason;
  card.row.labels.clear();
  return card;
}

Registry::Registry(store::Store& store, std::shared_ptr<const config::Snapshot> config)
    : store_(store), profiles_(std::move(config)) {}

Result<> Registry::load() {
  added_rules() = EXEAT_TRY(store_.rules());
  profiles_.note_rules(true);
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
    if (store_.fleet() != nullptr && entry.terms.marks.has_both()) {
      entry.settled_marks = {};
    }
    return &entry;
  }
  Entry& entry = known->second;
  const bool has_new_marks = take_marks(row.marks, entry);
  const bool has_just_ended = row.ended && !entry.row.ended;
  if (has_just_ended) {
    entry.row.ended = row.ended;
    entry.terms.end_reason = entry.row.end_reason = row.end_reason;
  }
  const bool has_new_names = std::exchange(entry.row.names, row.names) != row.names;
  return has_new_marks || has_just_ended || has_new_names ? &entry : nullptr;
}

void Registry::reconfigure(std::shared_ptr<const config::Snapshot> config) {
  profiles_.reconfigure(std::move(config));
  amend();
}

void Registry::amend(const std::string& id) {
  profiles_.note_rules(id.empty());
  const auto [first, last] =
      id.empty() ? std::pair(by_id_.begin(), by_id_.end()) : by_id_.equal_range(id);
  for (auto each = first; each != last; ++each) {
    each->second.terms.profile = profile_or_none(each->second.row);
  }
}

ProfilePointer Registry::profile_or_none(store::SandboxRow& row) {
  Result<ProfilePointer> profile = profiles_.resolve(row);
  if (profile) return *profile;
  if (!row.ended && !is_unasked(row)) {
    report(fmt::format("sandbox {} can reach nothing: {}", row.name, profile.error().message));
  }
  return profiles_.none_for(row);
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
  ProfilePointer profile = EXEAT_TRY(profiles_.resolve(row));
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
  const std::vector<store::MarkRow> marks = std::exchange(row.marks, {});
  auto node = by_id_.extract(by_id_.try_emplace({}).first);
  Entry& entry = node.mapped();
  entry.row = std::move(row);
  node.key() = entry.row.id;
  by_id_.insert(std::move(node));
  // Erased first, or the map would go on pointing at the name of the sandbox before.
  by_name_.erase(entry.row.name);
  by_key_.erase(key_of(entry.row));
  by_name_[entry.row.name] = by_key_[key_of(entry.row)] = &entry;
  unasked_ += is_unasked(entry.row) ? 1 : 0;
  entry.terms = {std::move(profile), entry.row.end_reason};
  take_marks(marks, entry);
  // No worker knows the sandbox yet, so none can know it without its marks.
  entry.settled_marks = entry.terms.marks;
  return entry;
}

Result<> Registry::mark(Entry& entry, policy::Marks marks, const Cause& cause) {
  const policy::Marks before = entry.terms.marks;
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
    entry.terms.end_reason = row.end_reason = reason;
  }
  Result<bool> was_first = store_.end_sandbox(row.id, *row.ended, row.end_reason);
  entry.has_unsaved_end = !was_first.ok();
  return was_first;
}

Result<> Registry::save_names(Entry& entry, std::string names) {
  entry.row.names = std::move(names);
  return store_.put_names(entry.row.id, entry.row.names);
}

Result<> Registry::remove(Entry& entry) {
  const std::string id = entry.row.id;
  forget(entry);
  return store_.remove_sandbox(id);
}

void Registry::forget(Entry& entry) {
  for (const auto& [index, key] : {std::pair(&by_name_, std::string_view(entry.row.name)),
                                   std::pair(&by_key_, std::string_view(key_of(entry.row)))}) {
    const auto found = index->find(key);
    if (found != index->end() && found->second == &entry) index->erase(found);
  }
  unasked_ -= is_unasked(entry.row) ? 1 : 0;
  profiles_.forget_rules_of(entry.row.id);
  by_id_.erase(by_id_.find(entry.row.id));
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
  return found != by_name_.end() && found->second->end_reason_at(wall_now()).empty();
}

}  // namespace exeat::gateway

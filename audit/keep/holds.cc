#include "audit/keep/holds.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/ascii.h"
#include "base/json.h"
#include "base/text.h"

namespace exeat::audit {

namespace {

constexpr size_t kMaxNameBytes = 128;
constexpr size_t kMaxReasonBytes = 4096;
constexpr size_t kMostHolds = 1000;
constexpr size_t kMaxFileBytes = size_t{32} << 20U;

}  // namespace

Result<std::vector<Hold>> Holds::list() const {
  return fleet_ != nullptr ? fleet_->holds() : read();
}

Result<> Holds::hand_over() {
  if (!path_exists(path())) return {};
  const std::vector<Hold> holds = EXEAT_TRY(read());
  for (const Hold& hold : holds) EXEAT_TRY(fleet_->add_hold(hold));
  if (unlink(path().c_str()) == 0) return {};
  return fail("cannot remove {}: {}; check the folder's permissions", path(), errno_text(errno));
}

Result<std::vector<Hold>> Holds::read() const {
  std::vector<Hold> holds;
  if (!path_exists(path())) return holds;
  const Result<json::value> file = parse_json(EXEAT_TRY(read_file(path(), kMaxFileBytes)));
  const json::value* const items =
      file && integer_at(*file, "v") == 1 ? member(*file, "holds") : nullptr;
  if (items == nullptr || !items->is_array()) {
    return fail(
        "{} is damaged, so nothing expires or is erased; restore it, or remove it and place the "
        "holds again",
        path());
  }
  for (const json::value& item : items->get_array()) {
    holds.push_back({text_at(item, "name"), text_at(item, "reason"), text_at(item, "placed"),
                     text_at(item, "actor")});
  }
  return holds;
}

Result<> Holds::write(const std::vector<Hold>& holds) const {
  json::array items;
  for (const Hold& hold : holds) {
    items.push_back(json::object{{"name", as_text(hold.name)},
                                 {"reason", as_text(hold.reason)},
                                 {"placed", hold.placed},
                                 {"actor", as_text(hold.actor)}});
  }
  return replace_file(path(),
                      json::serialize(json::object{{"v", 1}, {"holds", std::move(items)}}) + '\n',
                      kFileMode);
}

Result<> Holds::record(std::string_view action, const Hold& hold, const std::string& actor) {
  Batch batch;
  batch.add("hold")
      .text("action", action)
      .text("name", hold.name)
      .text_or_null("reason", hold.reason)
      .text("actor", actor);
  return log_.append(batch);
}

// Each does first the step that, by itself, would keep the more.
Result<Hold> Holds::place(const std::string& name, const std::string& reason,
                          const std::string& actor) {
  if (name.empty() || name.size() > kMaxNameBytes || printable(name) != name) {
    return fail("a hold's name is 1 to {} bytes of plain text; give one such as case-2026-014",
                kMaxNameBytes);
  }
  if (reason.size() > kMaxReasonBytes) {
    return fail("the reason is over {} bytes; shorten it", kMaxReasonBytes);
  }
  const std::scoped_lock lock(mutex_);
  std::vector<Hold> holds = EXEAT_TRY(list());
  Error taken = fail("there is a hold '{}' already; choose another name", name);
  if (std::ranges::count(holds, name, &Hold::name) > 0) return taken;
  if (holds.size() >= kMostHolds) return fail("there are {} holds; release one first", kMostHolds);
  const Hold& hold = holds.emplace_back(Hold{name, reason, format_time(wall_now()), actor});
  if (fleet_ == nullptr) {
    EXEAT_TRY(write(holds));
  } else if (!EXEAT_TRY(fleet_->add_hold(hold))) {
    return taken;
  }
  const Result<> recorded = record("placed", hold, actor);
  if (!recorded) {
    return fail("the hold is in force, but that was not recorded: {}", recorded.error().message);
  }
  return hold;
}

Result<Hold> Holds::release(const std::string& name, const std::string& actor) {
  const std::scoped_lock lock(mutex_);
  std::vector<Hold> holds = EXEAT_TRY(list());
  const auto found = std::ranges::find(holds, name, &Hold::name);
  if (found == holds.end()) {
    return fail("there is no hold '{}'; `exeat audit status` lists them", printable(name));
  }
  Hold hold = std::move(*found);
  holds.erase(found);
  EXEAT_TRY(record("released", hold, actor));
  EXEAT_TRY(fleet_ != nullptr ? fleet_->remove_hold(name) : write(holds));
  return hold;
}

Result<std::optional<std::string>> Holds::unless_held(const std::function<Result<>()>& destroy) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Hold> holds = EXEAT_TRY(list());
  if (!holds.empty()) return holds.front().name;
  EXEAT_TRY(destroy());
  return std::nullopt;
}

}  // namespace exeat::audit

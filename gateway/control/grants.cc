#include "gateway/control/grants.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/random.h"
#include "base/text.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

// So that uses which are left over are no standing privilege.
constexpr Duration kTimeForUses = 1h;
// The timer knows nothing of steps in the wall clock.
constexpr Duration kLongestWait = 1min;

Grant grant_of(const store::GrantRow& row) {
  return {row.id, row.credential, row.expires, row.uses};
}

Result<> check_grantable(const Registry::Entry& entry, const std::string& name) {
  const std::string_view ended = entry.end_reason_at(wall_now());
  if (!ended.empty()) return fail("{} is {}; name an active sandbox", entry.row.name, ended);
  std::vector<std::string_view> grantable;
  for (const auto& credential : entry.terms.profile->credentials) {
    if (credential->needs_grant) grantable.push_back(credential->name);
    if (credential->name != name) continue;
    if (credential->needs_grant) return {};
    return fail("{} works without a grant; give it `grant: required` in the config, and reload",
                name);
  }
  return fail("no rule of {} uses a credential '{}'; {}", entry.row.name, printable(name),
              grantable.empty() ? "none of its credentials has `grant: required`"
                                : fmt::format("name one of: {}", fmt::join(grantable, ", ")));
}

}  // namespace

Grants::Grants(EventLoop& loop, store::Store& store, Removals& removals, const Seat& seat,
               Registry& registry, audit::Log& log, Workers& workers)
    : store_(store),
      removals_(removals),
      seat_(seat),
      registry_(registry),
      log_(log),
      workers_(workers),
      expiry_timer_(loop, [this] { close_expired(); }) {}

Result<> Grants::load() {
  const std::vector<store::GrantRow> stored = EXEAT_TRY(store_.grants());
  for (const store::GrantRow& row : stored) {
    const Result<Registry::Entry*> entry = registry_.find(row.sandbox);
    // In a fleet its sandbox may be newer than the registry, and both are then yet to be heard of.
    if (!entry && seat_.fleet != nullptr) continue;
    rows_[row.id] = row;
    if (entry && !(*entry)->row.ended) {
      put(row, **entry);
    } else {
      close_or_report(row.id, "sandbox_ended");
    }
  }
  EXEAT_TRY(close_orphans(true));
  close_expired();
  return {};
}

Result<> Grants::catch_up(const store::Keys* ids) {
  const std::vector<store::GrantRow> stored =
      EXEAT_TRY(ids != nullptr ? seat_.fleet->grants_among(*ids) : store_.grants());
  store::Keys gone = ids != nullptr ? *ids : store::Keys();
  for (auto each = rows_.begin(); ids == nullptr && each != rows_.end(); ++each) {
    gone.insert(each->first);
  }
  for (const store::GrantRow& row : stored) {
    gone.erase(row.id);
    if (const Result<Registry::Entry*> entry = registry_.find(row.sandbox)) put(row, **entry);
  }
  for (const std::string& id : gone) {
    if (const auto known = rows_.find(id); known != rows_.end()) take_away(known);
  }
  if (ids == nullptr) EXEAT_TRY(close_orphans(false));
  close_expired();
  return {};
}

// One for a command closes with it, which only the gateway that opened it can see.
Result<> Grants::close_orphans(bool own_too) {
  store::Keys watching = EXEAT_TRY(seat_.others());
  if (!own_too) watching.insert(seat_.id);
  std::vector<std::string> orphans;
  for (const auto& [id, row] : rows_) {
    if (row.for_command && !watching.contains(row.gateway)) orphans.push_back(id);
  }
  for (const std::string& id : orphans) close_or_report(id, "gateway_stopped");
  return {};
}

void Grants::put(const store::GrantRow& row, Registry::Entry& entry) {
  rows_[row.id] = row;
  std::vector<Grant>& grants = entry.terms.grants;
  const auto known = std::ranges::find(grants, row.id, &Grant::id);
  // Workers ask for each use, so they need to hear only of the last.
  const bool is_news = known == grants.end() || (known->uses != row.uses && row.uses == 0);
  (known != grants.end() ? *known : grants.emplace_back()) = grant_of(row);
  if (is_news) workers_.update(entry);
}

store::GrantRow Grants::take_away(Rows::iterator grant) {
  store::GrantRow row = std::move(rows_.extract(grant).mapped());
  if (const Result<Registry::Entry*> entry = registry_.find(row.sandbox)) {
    std::erase_if((*entry)->terms.grants, [&](const Grant& each) { return each.id == row.id; });
    workers_.update(**entry);
  }
  return row;
}

Result<store::GrantRow> Grants::open(const Wish& wish) {
  Registry::Entry& entry = *EXEAT_TRY(registry_.find(wish.sandbox));
  EXEAT_TRY(check_grantable(entry, wish.credential));
  if (!wish.time && !wish.uses && !wish.for_command) {
    return fail("a grant needs an end; give it a command, a time or a number of uses");
  }
  if (wish.time == Duration(0) || wish.uses.value_or(1) < 1) {
    return fail("that grant would never be open; give it more than zero");
  }
  const WallTime now = wall_now();
  store::GrantRow row{new_id(now), entry.row.id,     wish.credential, now,     {},
                      wish.uses,   wish.for_command, wish.actor,      seat_.id};
  if (wish.time || !wish.for_command) row.expires = now + wish.time.value_or(kTimeForUses);
  // In this order, no grant is ever open that the log lacks.
  EXEAT_TRY(record("opened", row, {}, wish.actor));
  EXEAT_TRY(store_.add_grant(row));
  put(row, entry);
  close_expired();
  return row;
}

Result<std::string> Grants::spend(std::string_view sandbox_id, std::string_view credential) {
  Registry::Entry& entry = *EXEAT_TRY(registry_.find(sandbox_id));
  // Another gateway may have taken the last use of one, which only the store can tell.
  while (const Grant* const open = entry.terms.open_grant(credential, wall_now())) {
    if (!open->uses) return open->id;
    store::GrantRow row = rows_.at(open->id);
    const std::optional<int64_t> left = EXEAT_TRY(store_.spend_grant(row.id));
    row.uses = left.value_or(0);
    put(row, entry);
    if (left) return row.id;
  }
  return "";
}

Result<> Grants::close(std::string_view id, std::string_view reason, std::string_view actor) {
  const auto open = rows_.find(to_upper(id));
  if (open == rows_.end()) {
    return fail("no grant '{}' is open; `exeat grants list` shows them", printable(id));
  }
  const store::GrantRow row = take_away(open);
  const Result<bool> was_first = store_.remove_grant(row.id);
  if (was_first && !*was_first) return {};
  Result<> recorded = record("closed", row, reason, actor);
  if (was_first) return recorded;
  return removals_.owe(Removals::Kind::kGrant, row.id, "the grant is closed", was_first.error());
}

void Grants::close_all_of(const Registry::Entry& sandbox) {
  const std::vector<Grant> open = sandbox.terms.grants;
  for (const Grant& grant : open) close_or_report(grant.id, "sandbox_ended");
}

void Grants::close_or_report(const std::string& id, std::string_view reason) {
  if (const Result<> closed = close(id, reason, "gateway"); !closed) report(closed.error().message);
}

void Grants::close_expired() {
  const WallTime now = wall_now();
  Duration wait = kLongestWait;
  std::vector<std::string> expired;
  for (const auto& [id, row] : rows_) {
    if (!row.expires) continue;
    if (*row.expires <= now) {
      expired.push_back(id);
    } else {
      wait = std::min(wait, *row.expires - now);
    }
  }
  expiry_timer_.start(wait + 1ms);
  for (const std::string& id : expired) close_or_report(id, "expired");
}

Result<> Grants::record(std::string_view action, const store::GrantRow& row,
                        std::string_view reason, std::string_view actor) {
  const Result<Registry::Entry*> entry = registry_.find(row.sandbox);
  audit::Batch batch;
  audit::Record record = batch.add("grant");
  record.text("action", action)
      .text("grant", row.id)
      .text("sandbox", row.sandbox)
      .text_or_null("sandbox_name", entry ? (*entry)->row.name : "")
      .text("credential", row.credential)
      .text_or_null("expires", row.expires ? format_time(*row.expires) : "")
      .flag("for_command", row.for_command)
      .text("actor", actor);
  if (row.uses) record.number("uses", *row.uses);
  if (!reason.empty()) record.text("reason", reason);
  return log_.append(batch);
}

}  // namespace exeat::gateway

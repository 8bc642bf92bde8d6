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
  const std::string_view ended = entry.standing.end_reason_at(wall_now());
  if (!ended.empty()) return fail("{} is {}; name an active sandbox", entry.row.name, ended);
  std::vector<std::string_view> grantable;
  for (const auto& credential : entry.standing.profile->credentials) {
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

Grants::Grants(EventLoop& loop, store::Store& store, Registry& registry, audit::Log& log,
               Workers& workers)
    : store_(store), registry_(registry), log_(log), workers_(workers), expiry_timer_(loop, [this] {
        close_expired();
      }) {}

Result<> Grants::load() {
  const std::vector<store::GrantRow> stored = EXEAT_TRY(store_.grants());
  for (const store::GrantRow& row : stored) {
    rows_[row.id] = row;
    const Result<Registry::Entry*> entry = registry_.find(row.sandbox);
    if (!entry || (*entry)->row.ended) {
      close_or_report(row.id, "sandbox_ended");
    } else if (row.for_command) {
      close_or_report(row.id, "gateway_stopped");
    } else {
      (*entry)->standing.grants.push_back(grant_of(row));
    }
  }
  close_expired();
  return {};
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
  store::GrantRow row{new_id(now), entry.row.id, wish.credential,  now,
                      {},          wish.uses,    wish.for_command, wish.actor};
  if (wish.time || !wish.for_command) row.expires = now + wish.time.value_or(kTimeForUses);
  // In this order, no grant is ever open that the log lacks.
  EXEAT_TRY(record("opened", row, {}, wish.actor));
  EXEAT_TRY(store_.put_grant(row));
  rows_[row.id] = row;
  entry.standing.grants.push_back(grant_of(row));
  workers_.update(entry.standing);
  close_expired();
  return row;
}

Result<std::string> Grants::spend(std::string_view sandbox_id, std::string_view credential) {
  Standing& standing = EXEAT_TRY(registry_.find(sandbox_id))->standing;
  const Grant* const open = standing.open_grant(credential, wall_now());
  if (open == nullptr) return "";
  if (!open->uses) return open->id;
  store::GrantRow row = rows_.at(open->id);
  row.uses = *open->uses - 1;
  EXEAT_TRY(store_.put_grant(row));
  rows_[row.id] = row;
  std::ranges::find(standing.grants, row.id, &Grant::id)->uses = row.uses;
  if (row.uses == 0) workers_.update(standing);
  return row.id;
}

Result<> Grants::close(std::string_view id, std::string_view reason, std::string_view actor) {
  const auto closed = rows_.extract(to_upper(id));
  if (!closed) return fail("no grant '{}' is open; `exeat grants list` shows them", printable(id));
  const store::GrantRow& row = closed.mapped();
  if (const Result<Registry::Entry*> entry = registry_.find(row.sandbox)) {
    std::erase_if((*entry)->standing.grants,
                  [&](const Grant& grant) { return grant.id == row.id; });
    workers_.update((*entry)->standing);
  }
  const Result<> removed = store_.remove_grant(row.id);
  Result<> recorded = record("closed", row, reason, actor);
  if (removed) return recorded;
  return fail("the grant is closed, but may not stay so after a restart: {}",
              removed.error().message);
}

void Grants::close_all_of(const Registry::Entry& sandbox) {
  const std::vector<Grant> open = sandbox.standing.grants;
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

#include "gateway/control/rulebook.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/random.h"
#include "base/text.h"
#include "config/amendments.h"

namespace exeat::gateway {

using store::RuleRow;

Rulebook::Rulebook(EventLoop& loop, store::Store& store, Removals& removals, Registry& registry,
                   audit::Log& log, Workers& workers)
    : store_(store),
      removals_(removals),
      registry_(registry),
      log_(log),
      workers_(workers),
      timer_(loop, [this] { watch_expiry(); }) {}

Result<RuleRow> Rulebook::add(RuleRow row) {
  std::vector<RuleRow>& rows = registry_.added_rules();
  const auto terms_of = [](const RuleRow& each) {
    return std::tie(each.kind, each.text, each.profile, each.sandbox);
  };
  const auto same = std::ranges::find(rows, terms_of(row), terms_of);
  const std::optional<RuleRow> replaced = same != rows.end() ? std::optional(*same) : std::nullopt;
  if (!replaced && rows.size() >= kMaxRules) {
    return fail(
        "there are {} added rules, which is the limit; move some into the config, and remove them "
        "with `exeat rules rm`",
        kMaxRules);
  }
  row.created = wall_now();
  row.id = new_id(row.created);
  // In this order, no rule is ever live that the log lacks.
  EXEAT_TRY(record("added", row, row.actor));
  EXEAT_TRY(store_.add_rule(row));
  rows.push_back(row);
  if (replaced) {
    EXEAT_TRY(drop(*replaced, "replaced", row.actor));
  } else {
    amend(row.sandbox);
  }
  watch_expiry();
  return row;
}

Result<RuleRow> Rulebook::remove(std::string_view id, std::string_view actor) {
  const auto found = std::ranges::find(rows(), to_upper(trim(id)), &RuleRow::id);
  if (found == rows().end()) {
    return fail("there is no added rule '{}'; `exeat rules list` shows them", printable(id));
  }
  RuleRow row = *found;
  EXEAT_TRY(drop(row, "removed", actor));
  return row;
}

Result<> Rulebook::drop(const RuleRow& row, std::string_view action, std::string_view actor) {
  std::erase_if(registry_.added_rules(), [&row](const RuleRow& each) { return each.id == row.id; });
  amend(row.sandbox);
  const Result<bool> was_first = store_.remove_rule(row.id);
  if (was_first && !*was_first) return {};
  Result<> recorded = record(action, row, actor);
  if (was_first) return recorded;
  return removals_.owe(Removals::Kind::kRule, row.id, "the rule is gone", was_first.error());
}

void Rulebook::amend(const std::string& sandbox) {
  registry_.amend(sandbox);
  workers_.amend(registry_, sandbox);
}

Result<> Rulebook::catch_up() {
  const std::vector<RuleRow> before =
      std::exchange(registry_.added_rules(), EXEAT_TRY(store_.rules()));
  // No rule changes, so what differs is those that are in only one of the two.
  std::map<std::string_view, std::string> differing;
  for (const std::vector<RuleRow>* const list : {&before, &rows()}) {
    for (const RuleRow& row : *list) {
      if (differing.erase(row.id) == 0) differing[row.id] = row.sandbox;
    }
  }
  std::set<std::string> sandboxes;
  for (const auto& [id, sandbox] : differing) sandboxes.insert(sandbox);
  if (sandboxes.contains("")) sandboxes = {""};
  for (const std::string& sandbox : sandboxes) amend(sandbox);
  watch_expiry();
  return {};
}

void Rulebook::watch_expiry() {
  const WallTime now = wall_now();
  if (next_in_config_ && *next_in_config_ <= now) amend();
  next_in_config_ = config::next_expiry(registry_.config(), now);
  // The timer knows nothing of steps in the wall clock.
  WallTime next =
      std::min(now + std::chrono::minutes(1), next_in_config_.value_or(WallTime::max()));
  std::vector<RuleRow> expired;
  for (const RuleRow& row : rows()) {
    if (row.expires > now) next = std::min(next, *row.expires);
    if (row.expires && *row.expires <= now) expired.push_back(row);
  }
  timer_.start(next - now + Duration(1));
  for (const RuleRow& row : expired) {
    if (const Result<> dropped = drop(row, "expired", "gateway"); !dropped) {
      report(dropped.error().message);
    }
  }
}

Result<> Rulebook::record(std::string_view action, const RuleRow& row, std::string_view actor) {
  const Result<Registry::Entry*> entry = registry_.find(row.sandbox);
  audit::Batch batch;
  batch.add("rule")
      .text("action", action)
      .text("rule_id", row.id)
      .text("kind", row.kind)
      .text("rule", row.text)
      .text("profile", row.profile)
      .text_or_null("sandbox", row.sandbox)
      .text_or_null("sandbox_name", entry ? (*entry)->row.name : "")
      .text_or_null("credential", row.credential)
      .text_or_null("marks", row.marks)
      .text_or_null("expires", row.expires ? format_time(*row.expires) : "")
      .text_or_null("request", row.request)
      .text("actor", actor);
  return log_.append(batch);
}

}  // namespace exeat::gateway

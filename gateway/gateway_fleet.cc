// The gateway as one of a fleet.

#include "base/diagnostics.h"
#include "gateway/gateway.h"

namespace exeat::gateway {

Result<> Gateway::follow(std::unique_ptr<store::Subscription> subscription) {
  follower_.emplace(Follower::Parts{loop_, seat_, std::move(subscription), workers_.gate(),
                                    std::bind_front(&Workers::open_gate_until, &workers_), *log_,
                                    std::bind_front(&Gateway::act_on, this)});
  return follower_->start(seat_.describe(*config_, *log_));
}

// Rows are read here, on the thread that also writes them, so none that was read before a write of
// ours is applied after it.
Result<> Gateway::act_on(const Follower::Tidings& tidings) {
  using store::Topic;
  const store::News& news = tidings.news;
  const auto keys_of = [&news](Topic topic) -> const store::Keys* {
    static const store::Keys kNone;
    if (news.has_gap) return nullptr;
    return news.changed.contains(topic) ? &news.changed.at(topic) : &kNone;
  };
  const auto has = [&news](Topic topic) { return news.has_gap || news.changed.contains(topic); };
  // No change names what a gateway that is gone has left open.
  const bool has_doubts = tidings.was_away || has(Topic::kMembers);

  EXEAT_TRY(removals_.settle());
  if (has(Topic::kMasterKey) && !EXEAT_TRY(keep_.vault->has_its_key())) {
    die("the vault has a new master key; start this gateway again with that one");
  }
  if (has(Topic::kSandboxes)) EXEAT_TRY(sandboxes_.catch_up(keys_of(Topic::kSandboxes)));
  if (has(Topic::kRules)) EXEAT_TRY(rulebook_.catch_up());
  if (has(Topic::kTokens)) EXEAT_TRY(api_tokens_.load());
  if (has(Topic::kGrants) || has_doubts) {
    EXEAT_TRY(grants_.catch_up(has_doubts ? nullptr : keys_of(Topic::kGrants)));
  }
  if (has(Topic::kBudgets)) EXEAT_TRY(budget_saver_.catch_up(keys_of(Topic::kBudgets)));
  if (news.has_gap) {
    brokerage_.broker().note_change_to_all();
    EXEAT_TRY(brokerage_.broker().note_stored_tokens());
  } else {
    EXEAT_TRY(secrets_.catch_up(*keys_of(Topic::kSecrets), *keys_of(Topic::kRoutineSecrets)));
  }
  if (news.has_gap || keys_of(Topic::kSecrets)->contains(store::key_of(authority_ref()))) {
    EXEAT_TRY(rotation_.catch_up());
    EXEAT_TRY(renew_trust());  // Workers also borrow every secret anew.
  }
  if (has(Topic::kApprovals) || has_doubts) {
    EXEAT_TRY(approvals_.catch_up(has_doubts ? nullptr : keys_of(Topic::kApprovals)));
  }
  return {};
}

void Gateway::when_heard(std::function<void()> done) {
  if (!follower_) return done();
  follower_->when_heard([done = std::move(done)](const Result<>& /*never_fails*/) { done(); });
}

// One mark forbids nothing, and whoever stores the second reads the first in the same transaction.
// So only the second has to wait for a gateway that may be cut off.
void Gateway::mark(const std::string& id, policy::Marks marks, const Cause& cause,
                   const Follower::Done& done) {
  const Result<const Registry::Entry*> entry = sandboxes_.mark(id, marks, cause);
  if (!entry) return done(entry.error());
  if (!follower_ || (*entry)->settled_marks.has_all(marks)) return done({});
  const policy::Marks held = (*entry)->terms.marks;
  const auto settle = [this, id, held, done](const Result<>& told) {
    if (const Result<Registry::Entry*> still = registry_.find(id); still && told) {
      (*still)->settled_marks |= held;
    }
    done(told);
  };
  held.has_both() ? follower_->when_bound(settle) : follower_->when_heard(settle);
}

Result<store::MemberRow> Gateway::retire(const store::MemberRow& member, std::string_view actor) {
  if (member.id == seat_.id) return fail("that is this home; retire it from another");
  if (member.state == store::kLive && member.silence <= member.grace + kLongestHearing) {
    return fail("gateway {} is live, or its grace of {} is not over; stop it, or wait", member.id,
                format_duration(member.grace));
  }
  audit::Batch batch;
  batch.add("fleet")
      .text("action", "retired")
      .text("peer", member.id)
      .text("peer_host", member.host)
      .number("last_seq", static_cast<int64_t>(EXEAT_TRY(seat_.fleet->end_of_copy(member.id)).seq))
      .text("actor", actor);
  EXEAT_TRY(log_->append(batch));
  if (!EXEAT_TRY(seat_.fleet->retire(member))) {
    return fail("gateway {} has just been heard from; see `exeat store status`", member.id);
  }
  EXEAT_TRY(sandboxes_.finish_those_of(member.id, actor));
  EXEAT_TRY(removals_.settle());
  EXEAT_TRY(grants_.catch_up(nullptr));
  store::MemberRow retired = member;
  retired.state = store::kRetired;
  return retired;
}

// Once nothing is served any more, and the log is closed.
void Gateway::leave_fleet() {
  Result<> left = custody_.copy_the_rest();
  if (left) left = seat_.fleet->leave(seat_.describe(*config_, *log_));
  if (!left) {
    return report(fmt::format(
        "the fleet will miss this gateway until `exeat audit status` or `exeat serve` has run "
        "here: {}",
        left.error().message));
  }
  if (!started_) seat_.await_hearing();
}

}  // namespace exeat::gateway

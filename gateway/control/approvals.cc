#include "gateway/control/approvals.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/text.h"
#include "config/amendments.h"

namespace exeat::gateway {
namespace {

Error not_waiting(std::string_view id) {
  return fail(
      "no request '{}' is waiting: it may have been answered, run out of time or been given up; "
      "`exeat approvals list` shows the others",
      printable(id));
}

// An approver sees the host and the port, and must not be made to open another.
bool shows_its_outlet(const Petition& petition) {
  const std::optional<Host> host = Host::parse(petition.host);
  const auto is_it = [&](Scheme scheme) {
    return host && petition.outlet == config::outlet_of(scheme, {*host, petition.port});
  };
  return petition.outlet.empty() || is_it(Scheme::kHttps) || is_it(Scheme::kHttp) ||
         is_it(Scheme::kTcp);
}

}  // namespace

json::object summary_of(const Approvals::Pending& pending) {
  const Petition& petition = pending.petition;
  const auto or_null = [](const std::string& text) {
    return text.empty() ? json::value() : as_text(text);
  };
  return {{"id", petition.id},
          {"sandbox", petition.sandbox},
          {"sandbox_name", pending.sandbox_name},
          {"profile", pending.profile},
          {"user", or_null(pending.user)},
          {"method", as_text(petition.method)},
          {"host", as_text(petition.host)},
          {"port", petition.port},
          {"path", as_text(petition.path)},
          {"credential", or_null(petition.credential)},
          {"acts", as_texts(petition.acts)},
          {"rules", as_texts(petition.rules)},
          {"marks", or_null(petition.marks)},
          {"body_bytes", petition.body_bytes},
          {"body_sha256", petition.body_sha256},
          {"asked", format_time(pending.asked)},
          {"expires", format_time(petition.expires)}};
}

bool Approvals::may_ask(const std::string& sandbox, WallTime now) {
  if (now < minute_began_ || now >= minute_began_ + std::chrono::minutes(1)) {
    minute_began_ = now;
    asked_.clear();
  }
  return ++asked_[sandbox] <= kMaxEachMinute;
}

void Approvals::ask(Petition petition, std::function<void(const Ruling&)> done) {
  const WallTime now = wall_now();
  const Result<Registry::Entry*> entry = registry_.find(petition.sandbox);
  if (!entry || pending_.contains(petition.id) || !shows_its_outlet(petition)) return done({});
  const auto too_many = [&done](std::string why) {
    done({.outcome = Ruling::Outcome::kTooMany, .message = std::move(why)});
  };
  if (held_here() >= kMaxPending) {
    return too_many(fmt::format("the gateway holds {} requests already", kMaxPending));
  }
  if (!may_ask(petition.sandbox, now)) {
    return too_many(fmt::format("a sandbox may ask {} times a minute", kMaxEachMinute));
  }

  const store::SandboxRow& row = (*entry)->row;
  Pending pending{{std::move(petition), now, row.name, row.profile, row.user}, std::move(done)};
  if (const Result<> posted = board_ ? board_->post(pending) : Result<>(); !posted) {
    return pending.done(
        {.outcome = Ruling::Outcome::kNotStored, .message = posted.error().message});
  }
  if (!record("asked", pending, "gateway")) {
    take_down(pending.petition.id);
    return pending.done({.message = "the gateway cannot write its audit log."});
  }
  if (const auto& target = registry_.config().approvals.webhook) {
    webhook_.announce(*target, "approval.requested", summary_of(pending), pending.petition.expires);
  }
  const std::string id = pending.petition.id;
  pending_.insert_or_assign(id, std::move(pending));
}

void Approvals::withdraw(const std::string& id, std::string_view why) {
  const auto gone = pending_.extract(id);
  if (!gone) return;
  take_down(id);
  if (const Result<> recorded = record(why, gone.mapped(), "gateway"); !recorded) {
    report(recorded.error().message);
  }
}

// What stays up is taken down when the database is back.
void Approvals::take_down(const std::string& id) {
  if (board_) static_cast<void>(board_->take_down(id));
}

size_t Approvals::held_here() const {
  return std::ranges::count_if(pending_, [](const auto& each) { return bool(each.second.done); });
}

Result<> Approvals::catch_up(const store::Keys* ids) {
  std::vector<ApprovalBoard::Notice> notices = EXEAT_TRY(board_->read(ids));
  std::erase_if(pending_, [ids](const auto& each) {
    return !each.second.done && (ids == nullptr || ids->contains(each.first));
  });
  for (ApprovalBoard::Notice& notice : notices) {
    const std::string id = notice.asking.petition.id;
    const auto held = pending_.find(id);
    if (!board_->is_ours(notice)) {
      if (!notice.answer) pending_.try_emplace(id, Pending{std::move(notice.asking)});
    } else if (held == pending_.end()) {
      take_down(id);
    } else if (notice.answer && notice.asking.asked == held->second.asked) {
      if (const Result<> done = carry_out(held->second, *notice.answer); !done) {
        report(done.error().message);
      }
    }
  }
  return {};
}

void Approvals::withdraw_all() {
  std::erase_if(pending_, [](const auto& each) { return !each.second.done; });
  while (!pending_.empty()) withdraw(std::string(pending_.begin()->first), "stopped");
}

Result<const Approvals::Pending*> Approvals::find(std::string_view id) const {
  const auto found = pending_.find(to_upper(trim(id)));
  if (found != pending_.end() && found->second.petition.expires > wall_now()) return &found->second;
  return not_waiting(id);
}

Result<> Approvals::approve(const Pending& pending, bool for_sandbox, const std::string& actor) {
  return answer(pending, {{Ruling::Outcome::kApproved, actor}, for_sandbox});
}

Result<> Approvals::deny(const Pending& pending, const std::string& message,
                         const std::string& actor) {
  return answer(pending, {{Ruling::Outcome::kDenied, actor, message}});
}

// Of two answers through two gateways, the first on the board counts.
Result<> Approvals::answer(const Pending& pending, const Answer& answer) {
  if (!board_) return carry_out(pending, answer);
  const std::string id = pending.petition.id;
  const Result<bool> was_first = board_->answer(pending, answer);
  const bool is_our_no = pending.done && answer.ruling.outcome == Ruling::Outcome::kDenied;
  if (!was_first && !is_our_no) return was_first.error();
  if (was_first && !*was_first) return not_waiting(id);
  if (pending.done) return carry_out(pending, answer);
  pending_.erase(id);
  return {};
}

Result<> Approvals::carry_out(const Pending& pending, const Answer& answer) {
  const bool is_yes = answer.ruling.outcome == Ruling::Outcome::kApproved;
  Result<> recorded = is_yes ? record_approval(pending, answer) : Result<>();
  // On a board it has had its answer, and can get no other.
  if (!recorded && !board_) return recorded;
  const auto over = pending_.extract(pending.petition.id);
  over.mapped().done(recorded ? answer.ruling
                              : Ruling{.outcome = Ruling::Outcome::kNotStored,
                                       .message = recorded.error().message});
  take_down(over.key());
  return is_yes ? recorded : record("denied", over.mapped(), answer.ruling.actor);
}

Result<> Approvals::record_approval(const Pending& pending, const Answer& answer) {
  const Petition& petition = pending.petition;
  const std::string& actor = answer.ruling.actor;
  EXEAT_TRY(record("approved", pending, actor, answer.is_for_sandbox ? "sandbox" : "once"));
  const auto remember = [&](std::string_view kind, const std::string& text) {
    return rulebook_.add({.kind = std::string(kind),
                          .text = text,
                          .profile = pending.profile,
                          .sandbox = petition.sandbox,
                          .request = petition.id,
                          .actor = actor});
  };
  // The rules change first. Else the request would be cut by another `ask` that they uncover.
  if (answer.is_for_sandbox) {
    for (const std::string& rule : petition.rules) EXEAT_TRY(remember(config::kApprovedAsk, rule));
    if (!petition.outlet.empty()) EXEAT_TRY(remember(config::kApprovedOutlet, petition.outlet));
  }
  return {};
}

Result<> Approvals::record(std::string_view action, const Pending& pending, std::string_view actor,
                           std::string_view scope) {
  const Petition& petition = pending.petition;
  audit::Batch batch;
  audit::Record record = batch.add("approval");
  record.text("action", action)
      .text("id", petition.id)
      .text("sandbox", petition.sandbox)
      .text("sandbox_name", pending.sandbox_name)
      .text("method", petition.method)
      .text("host", petition.host)
      .number("port", petition.port)
      .text("path", petition.path)
      .texts("rules", petition.rules)
      .flag("trifecta", !petition.outlet.empty())
      .number("body_bytes", static_cast<int64_t>(petition.body_bytes))
      .text("body_sha256", petition.body_sha256)
      .text("actor", actor);
  if (!scope.empty()) record.text("scope", scope);
  return log_.append(batch);
}

}  // namespace exeat::gateway

// What an exchange does to its sandbox, and what the sandbox's marks do to the exchange.

#include "base/text.h"
#include "config/amendments.h"
#include "gateway/exchange/exchange.h"

namespace exeat::gateway {
namespace {

using inspect::Consequence;
using policy::Mark;
using policy::Marks;

// Two of these must fit a denial that is still read.
constexpr size_t kMaxCauseSubject = 200;

Cause cause_of(const Trail& trail) {
  std::string subject = trail.subject();
  if (subject.size() > kMaxCauseSubject) subject.replace(kMaxCauseSubject, subject.size(), "...");
  return {subject.empty() ? "a malformed request" : printable(subject), trail.id};
}

Cause cause_of(const Trail& trail, const inspect::Finding& finding) {
  Cause cause = cause_of(trail);
  cause.text =
      fmt::format("{} in the {} of {}", finding.detector, name_of(finding.direction), cause.text);
  return cause;
}

std::string story_of(Mark mark, const Standing& standing) {
  const Cause& cause = standing.cause_of(mark);
  if (cause.request.empty()) return fmt::format("{} by {}", name_of(mark), cause.text);
  return fmt::format("{} by {} (request {})", name_of(mark), cause.text, cause.request);
}

}  // namespace

// Every refusal for the sake of marks is made here.
Passage::Verdict Exchange::check_trifecta() {
  const policy::Trifecta trifecta = standing_->profile->trifecta;
  if (!policy::confines(trifecta, standing_->marks)) return {};
  if (passage_->is_safe_outlet()) return passage_->confine_provider(head_);
  if (trifecta == policy::Trifecta::kDeny) {
    return Denial{
        Reason::kTrifecta,
        fmt::format("could carry private data out: this sandbox was marked {}, so it reaches only "
                    "safe outlets. Marks never come off. Retrying will not help.",
                    story_of_marks())};
  }
  const bool is_approved = hold_ && hold_->tells_of_marks && !trail_.approved_by.empty();
  if (stage_ <= Stage::kHeld || is_approved || !marks_need_approval()) return {};
  return Denial{Reason::kNotApproved,
                fmt::format("was stopped: this sandbox has now been marked {}, so it needs "
                            "approval to go beyond safe outlets. Send it again to ask.",
                            story_of_marks())};
}

bool Exchange::marks_need_approval() const {
  const config::Profile& profile = *standing_->profile;
  if (profile.trifecta != policy::Trifecta::kAsk || !standing_->marks.has_both() ||
      passage_->is_safe_outlet()) {
    return false;
  }
  const Target& target = passage_->target();
  return !profile.approved_outlets.contains(config::outlet_of(target.scheme, target.authority));
}

std::string Exchange::story_of_marks() const {
  return fmt::format("{} and {}", story_of(Mark::kPrivate, *standing_),
                     story_of(Mark::kUntrusted, *standing_));
}

// For the refusals that a safe outlet makes, since the passage does not know the sandbox's story.
Denial Exchange::with_story(Denial denial) const {
  if (denial.reason != Reason::kTrifecta || !passage_->is_safe_outlet()) return denial;
  denial.message +=
      fmt::format(" This sandbox was marked {}. Send it without that.", story_of_marks());
  return denial;
}

// False once the origin has the whole request, and nothing that the sandbox writes can follow it.
bool Exchange::is_way_out() const {
  const bool may_switch = !head_.upgrade.empty() && !answer_begun_;
  return stage_ < Stage::kRelaying || may_switch || is_duplex(passage_->cargo()) ||
         (head_.body.follows && !upload_.has_ended());
}

// Returns whether a finding has cost the sandbox its standing.
bool Exchange::revoke_if_due() {
  const inspect::Finding* const finding = trail_.finding_with(Consequence::kRevoke);
  if (finding == nullptr) return false;
  if (!sandbox().is_condemned.exchange(true)) {
    services_.registrar.revoke(sandbox().id, cause_of(trail_, *finding));
  }
  return true;
}

// Returns whether what the origin has sent must go to `withheld_`, and not to the client.
bool Exchange::withholds() { return withheld_ != nullptr || ask_for_marks(); }

// Returns whether any were due. If so, on_marked() follows.
bool Exchange::ask_for_marks() {
  const Marks settled = sandbox().settled_marks;
  if (!settled.has_all(passage_->marks())) {
    await_marks(passage_->marks(), cause_of(trail_));
    return true;
  }
  const inspect::Finding* const finding = trail_.finding_with(Consequence::kMarkUntrusted);
  if (finding == nullptr || settled.has(Mark::kUntrusted)) return false;
  await_marks(Marks(Mark::kUntrusted), cause_of(trail_, *finding));
  return true;
}

void Exchange::await_marks(Marks marks, const Cause& cause) {
  if (!withheld_) withheld_ = std::make_unique<WithheldAnswer>();
  const auto resume = [handle = handles_.handle(), sandbox = standing_->sandbox,
                       marks](const Result<>& marked) {
    if (marked) sandbox->settle(marks);
    if (Exchange* const exchange = handle.get()) exchange->on_marked(marked);
  };
  services_.registrar.mark(sandbox().id, marks, cause,
                           [&loop = services_.loop, resume](const Result<>& marked) {
                             loop.post([resume, marked] { resume(marked); });
                           });
}

// By now review() has cut this exchange, like any other, if the marks make it a way out.
void Exchange::on_marked(const Result<>& marked) {
  if (stage_ >= Stage::kDraining) return;
  if (!marked) return cut(mark_not_stored(marked.error()));
  if (ask_for_marks()) return;  // The wait has brought a finding, or a reload.
  const std::unique_ptr<WithheldAnswer> answer = std::move(withheld_);
  const auto is_open = [this] { return stage_ < Stage::kDraining; };
  for (const ResponseHead& head : answer->heads) {
    if (is_open()) release_head(head);
  }
  if (is_open() && !answer->data.empty()) release_data(answer->data.view());
  if (is_open() && answer->trailers) release_end(*answer->trailers);
  if (is_open() && answer->reset) on_origin_lost(*answer->reset);
  on_progress();
}

}  // namespace exeat::gateway

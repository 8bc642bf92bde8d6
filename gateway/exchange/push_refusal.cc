#include "gateway/exchange/push_refusal.h"

#include <utility>

#include "base/text.h"
#include "gateway/exchange/denial_answer.h"
#include "policy/body/git_answers.h"

namespace exeat::gateway {

std::unique_ptr<PushRefusal> PushRefusal::for_push(const RequestHead& head) {
  if (!head.body.follows ||
      !has_content_type(head.fields, "application/x-git-receive-pack-request")) {
    return nullptr;
  }
  return std::make_unique<PushRefusal>(head, Unpacker::for_body_of(head));
}

PushRefusal::PushRefusal(const RequestHead& head, Result<Unpacker> unpacker) : head_(head) {
  if (unpacker) unpacker_ = std::move(*unpacker);
}

void PushRefusal::hear(std::string_view bytes, bool last) {
  has_ended_ = last;
  if (unpacker_ && (!unpacker_->feed(bytes, last, push_) || push_.is_done())) unpacker_.reset();
}

void PushRefusal::note_answer(const ResponseHead& head) {
  if (head.is_interim()) return;
  const bool is_open = head.status == 200 && head.body.follows && !head.body.length &&
                       !head.fields.find("content-encoding");
  answer_ = is_open ? Answer::kBlank : Answer::kBeyondUse;
}

bool PushRefusal::take_over(const Denial& denial, std::string subject, std::string request_id) {
  if (denial.status() != 403 || denial.reason == Reason::kRevoked) return false;
  // Only git itself is sure to send its commands, if it is refused before it has.
  const bool is_git = head_.fields.find("user-agent").value_or("").starts_with("git/");
  const bool can_tell = policy::takes_report(push_)
                            ? answer_ != Answer::kBeyondUse
                            : is_git && unpacker_ && answer_ == Answer::kNone;
  if (can_tell) pending_ = {denial, std::move(subject), std::move(request_id)};
  return can_tell;
}

void PushRefusal::send_if_due(ClientStream& client) {
  if (!pending_ || !has_ended_) return;
  const auto [denial, subject, request_id] = std::exchange(pending_, {}).value();
  // The probe before a large push is let by, so that the push itself comes and can be answered.
  const bool is_probe = push_.is_done() && push_.acts().empty();
  if (!is_probe && !policy::takes_report(push_)) {
    return send_denial(client, head_, subject, request_id, denial);
  }
  const std::string report =
      is_probe ? std::string(policy::kFlushPacket)
               : policy::rejection_report(push_, fmt::format("exeat: {}", name_of(denial.reason)),
                                          printable(whole_message(subject, denial)));
  if (answer_ == Answer::kNone) {
    return send_document(client, head_, denial_head(200, request_id, denial),
                         "application/x-git-receive-pack-result", report);
  }
  client.send_data(report);
  client.send_end({});
}

}  // namespace exeat::gateway

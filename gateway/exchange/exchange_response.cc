// The way back: inspect, mask, record.
#include "gateway/exchange/exchange.h"

namespace exeat::gateway {
namespace {

// Several pooled connections can have gone stale together.
constexpr uint8_t kMaxAttempts = 4;
// Heads are subject to no flow control in HTTP/2, so their number needs a bound.
constexpr uint8_t kMaxInterimHeads = 16;

}  // namespace

void Exchange::on_response(ResponseHead& head) {
  upload_.drop_copy();
  if (head.is_interim() && ++interim_heads_ > kMaxInterimHeads) {
    return origin_events_.on_violation({.detail = "it has more than 16 interim heads"});
  }
  if (head.status == 100) return;  // The client has had ours.
  if (head.status == 401) doubt_lease();
  if (!passes(passage_->response_head(head))) return;
  if (allowance_) allowance_->hear(head);
  if (!withholds()) return release_head(head);
  withheld_->heads.push_back(head);
  on_progress();
}

void Exchange::release_head(const ResponseHead& head) {
  client_->send_response(head);
  if (push_) push_->note_answer(head);
  if (!head.is_interim()) {
    trail_.status = head.status;
    answer_begun_ = true;
    answer_ended_ = !head.body.follows;
    answer_length_ = head.body.length;
    if (capture_) capture_->note_coding(policy::Capture::kResponse, head.fields);
  }
  if (head.status == kSwitchingProtocols) begin_conversation();
  complete_if_done();
}

// What the client sends from here on is one more body.
void Exchange::begin_conversation() {
  head_.body = {.follows = true};
  if (capture_) capture_->stop();
  if (origin_ != nullptr) upload_.reopen(*origin_);
}

void Exchange::on_response_data(std::string_view bytes) {
  if (has_whole_answer() || !passes(passage_->response_data(bytes, origin_events_))) return;
  share_->note_fruit(time_taken_);
  if (allowance_) allowance_->hear(bytes);
  withholds();  // A finding counts even while the scanner holds its bytes back.
  on_progress();
}

void Exchange::OriginEvents::write(std::string_view bytes) {
  if (exchange_.withholds()) return exchange_.withheld_->data.append(bytes);
  exchange_.release_data(bytes);
}

void Exchange::release_data(std::string_view bytes) {
  trail_.bytes_received += bytes.size();
  if (capture_) capture_->add(policy::Capture::kResponse, bytes);
  client_->send_data(bytes);
  if (push_) push_->note_answer_data();
}

void Exchange::on_response_end(Fields& trailers) {
  if (has_whole_answer() || !passes(passage_->response_end(trailers, origin_events_))) return;
  if (!withholds()) return release_end(trailers);
  withheld_->trailers = trailers;
}

void Exchange::release_end(const Fields& trailers) {
  client_->send_end(trailers);
  answer_ended_ = true;
  complete_if_done();
}

bool Exchange::has_whole_answer() const {
  return answer_ended_ || (withheld_ && withheld_->has_ended());
}

void Exchange::complete_if_done() {
  // An origin that accepts a request early may still want its body; one that refuses does not.
  const bool uploading =
      head_.body.follows && trail_.status < 300 && (!upload_.has_ended() || upload_.backlog() > 0);
  if (answer_ended_ && !uploading) return conclude(Ending::kComplete, nullptr);
  on_progress();
}

void Exchange::OriginEvents::on_violation(const Violation& violation) {
  exchange_.refuse(malformed_answer(violation.detail));
}

void Exchange::on_origin_lost(Reset reset) {
  origin_ = nullptr;
  upload_.disconnect();
  if (withheld_) {
    withheld_->reset = reset;
    return;
  }
  // Only in a tunnel can the client have more to say that matters once the origin has finished.
  const Cargo cargo = passage_->cargo();
  if (answer_ended_ && cargo != Cargo::kBytes) return conclude(Ending::kComplete, nullptr);
  if (is_duplex(cargo)) {
    return refuse({Reason::kOriginUnreachable, "failed: the origin reset the connection."});
  }
  const bool is_safe = reset == Reset::kRefused || (reset == Reset::kUnanswered && can_try_again());
  if (is_safe && upload_.is_repeatable() && attempts_ < kMaxAttempts) return connect();
  refuse({Reason::kOriginUnreachable,
          "failed: the origin broke off before it had answered. "
          "It may have acted on the request."});
}

}  // namespace exeat::gateway

// The bodies that are kept for the audit log.

#include "gateway/exchange/exchange.h"

namespace exeat::gateway {

// Just before the request is recorded, when all of its body so far is still held.
Passage::Verdict Exchange::begin_capture() {
  const policy::Capture wanted = passage_->capture();
  if (wanted == policy::Capture::kNone || passage_->target().is_tunnel) return {};
  capture_ =
      std::make_unique<Capture>(standing_->sandbox, trail_.id, wanted, config_->audit.body_limit);
  capture_->add(policy::Capture::kRequest, upload_.held());
  capture_->note_coding(policy::Capture::kRequest, head_.fields);
  upload_.copy_to(capture_.get());
  return charge_for_capture();
}

Passage::Verdict Exchange::charge_for_capture() {
  if (!capture_ || capture_->charge(profile_->limits.buffer_bytes)) return {};
  return Denial{Reason::kRateLimited,
                "must wait: this sandbox has too many bytes waiting to be stored for the audit log "
                "(limits.buffer)."};
}

void Exchange::hand_capture_over() {
  upload_.copy_to(nullptr);
  std::unique_ptr<Capture> capture = std::move(capture_);
  if (!capture || !has_reached_origin_ || capture->is_empty()) return;
  if (upload_.has_ended()) capture->note_end(policy::Capture::kRequest);
  if (answer_ended_) capture->note_end(policy::Capture::kResponse);
  // The exchange is over whatever it costs. The sandbox's next ones wait for it.
  capture->charge(UINT64_MAX);
  capture->mask_with(passage_->mask());
  services_.captures.keep(std::move(capture));
}

}  // namespace exeat::gateway

#include "inspect/model/event_gate.h"

#include <utility>

namespace exeat::inspect::model {
namespace {

// What reading an event costs, in candidates.
constexpr size_t kEventEffort = 2;

}  // namespace

EventGate::EventGate(Inspector inspector, const Prospect& prospect, TextScanner& raw,
                     TextScanner::Role role)
    : raw_(raw), splitter_(prospect.framing), texts_(inspector, role), likely_(prospect.likely) {}

Verdict EventGate::feed(std::string_view bytes, bool last, ByteSink* sink) {
  sink_ = sink;
  Verdict verdict = Verdict::kPass;
  while (verdict == Verdict::kPass && !bytes.empty()) {
    const size_t end = splitter_.find_end(bytes);
    const std::string_view piece = bytes.substr(0, end);
    bytes.remove_prefix(piece.size());
    const bool ends_event = end != std::string_view::npos;
    const bool is_whole = ends_event && partial_.empty() && !is_skipping_;
    verdict = is_whole ? take_event(piece) : take_part(piece, ends_event);
  }
  // Some clients read an event that the stream ends in the middle of.
  if (verdict == Verdict::kPass && last && !partial_.empty()) verdict = take_part({}, true);
  // The events before one that is stopped still leave.
  if (const Verdict earlier = flush(); earlier != Verdict::kPass) return earlier;
  return verdict == Verdict::kPass && last ? raw_.feed({}, true, sink) : verdict;
}

Verdict EventGate::take_part(std::string_view bytes, bool ends_event) {
  if (const Verdict earlier = flush(); earlier != Verdict::kPass) return earlier;
  if (is_skipping_) {
    is_skipping_ = !ends_event;
    return forward(bytes, ends_event);
  }
  partial_.append(bytes);
  if (const Verdict verdict = check_size(); verdict != Verdict::kPass) return verdict;

  Verdict verdict = Verdict::kPass;
  if (ends_event && !is_skipping_) {
    verdict = take_event(partial_.view());
    if (verdict == Verdict::kPass) verdict = flush();
  } else if (is_skipping_ || !is_model()) {
    verdict = forward(partial_.view().substr(forwarded_), ends_event);
    forwarded_ = partial_.size();
  }
  if (ends_event || is_skipping_) {
    partial_.clear();
    forwarded_ = 0;
  }
  is_skipping_ = is_skipping_ && !ends_event;
  return verdict;
}

// Gives up on the event in `partial_` if it is too large to keep.
Verdict EventGate::check_size() {
  if (is_model()) {
    is_skipping_ = partial_.size() > kMaxEventBytes;
    return is_skipping_ ? cannot_inspect("an event of the model's is over 64 MiB") : Verdict::kPass;
  }
  if (partial_.size() <= kProbeBytes) return Verdict::kPass;
  std::string scratch;
  const Format format =
      read_event(parse_event(splitter_.framing(), partial_.view(), scratch).data).format;
  is_skipping_ = format == Format::kUnknown;
  skipped_unknown_event_ = skipped_unknown_event_ || is_skipping_;
  return recognize(format);
}

// Afterwards `ready_` may point into `bytes`.
Verdict EventGate::take_event(std::string_view bytes) {
  std::string scratch;
  std::string masked;
  Verdict verdict = judge(parse_event(splitter_.framing(), bytes, scratch), masked);
  if (verdict != Verdict::kPass) return verdict;
  if (!masked.empty()) {
    verdict = flush();
    return verdict == Verdict::kPass ? forward(masked, true) : verdict;
  }
  bytes.remove_prefix(forwarded_);
  ready_ = ready_.empty() ? bytes : std::string_view(ready_.data(), ready_.size() + bytes.size());
  return Verdict::kPass;
}

Verdict EventGate::judge(const Event& event, std::string& masked) {
  effort_ += kEventEffort;
  if (event.data.empty()) return Verdict::kPass;
  const Content& content = read_event(event.data);
  if (const Verdict verdict = recognize(content.format); verdict != Verdict::kPass) return verdict;
  if (!is_model()) return Verdict::kPass;
  if (!content.failure.empty()) return cannot_inspect(content.failure);

  // A mask on the end of a match would hide from `raw_` the start that it is holding back.
  const bool can_mask = forwarded_ == 0;
  const Verdict verdict =
      texts_.has_room_for(content)
          ? texts_.judge(event, content, can_mask, masked)
          : cannot_inspect("the model's stream has over 512 texts open at once");
  if (verdict != Verdict::kPass) return verdict;
  if (content.ended_item) texts_.end_item(*content.ended_item);
  sequence_number_ = content.sequence_number.value_or(sequence_number_);
  return Verdict::kPass;
}

Verdict EventGate::recognize(Format format) {
  if (is_model()) return Verdict::kPass;
  format_ = likely_ = format;
  if (!is_model() || !skipped_unknown_event_) return Verdict::kPass;
  return cannot_inspect("the model's stream starts with an unknown event of over 64 KiB");
}

Verdict EventGate::cannot_inspect(std::string_view cause) {
  if (texts_.inspector().detectors().uninspectable() == Uninspectable::kLog) {
    has_skipped_ = true;
    return Verdict::kPass;
  }
  failure_ = cause;
  return Verdict::kUninspectable;
}

Verdict EventGate::flush() {
  return ready_.empty() ? Verdict::kPass : forward(std::exchange(ready_, {}), true);
}

Verdict EventGate::forward(std::string_view bytes, bool ends_event) {
  const Verdict verdict = raw_.feed(bytes, false, sink_);
  sent_ += bytes.size();
  if (verdict == Verdict::kPass && ends_event) boundary_ = sent_;
  return verdict;
}

std::string EventGate::error_event(const StreamError& error, size_t offset) const {
  if (splitter_.framing() == Framing::kJsonArray) {
    return likely_ == Format::kGemini ? error_element(error, offset == 0) : "";
  }
  const bool can_count_on = sequence_number_ < INT64_MAX;
  return model::error_event(likely_, error, sequence_number_ + (can_count_on ? 1 : 0));
}

}  // namespace exeat::inspect::model

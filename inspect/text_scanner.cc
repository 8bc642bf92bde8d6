#include "inspect/text_scanner.h"

#include <algorithm>
#include <span>

#include "inspect/alphabet.h"
#include "inspect/layers/stack.h"

namespace exeat::inspect {
namespace {

using Role = TextScanner::Role;

// `bytes` stand at `offset` in the stream.
void mask(std::span<char> bytes, size_t offset, const std::vector<Match>& masks, bool secrets) {
  for (const Match& match : masks) {
    const size_t begin = step_back(match.span.begin, offset);
    const size_t end = std::min(step_back(match.span.end, offset), bytes.size());
    if ((match.detector->kind == Detector::Kind::kSecret) == secrets && begin < end) {
      std::ranges::fill(bytes.subspan(begin, end - begin), kMask);
    }
  }
}

bool can_mask(Role role) { return role == Role::kBody || role == Role::kMessage; }

SearchTerms terms_for(Inspector inspector, Direction direction, Role role, DecodeBill* bill) {
  const bool is_upload = direction == Direction::kRequest && role != Role::kCoded;
  return {.inspector = inspector,
          .direction = direction,
          .shared_bill = bill,
          .opens_archives = is_upload,
          .may_be_form = is_upload};
}

}  // namespace

TextScanner::TextScanner(Inspector inspector, Direction direction, Role role, DecodeBill* bill)
    : stack_(std::make_unique<Stack>(
          terms_for(inspector, direction, role, bill),
          Nesting{.may_be_broken = role == Role::kMessage, .is_noise = role == Role::kCoded})),
      direction_(direction),
      role_(role) {
  switch_to(inspector);
  if (can_mask(role) && inspector.detectors().redacts(direction)) json_.emplace();
}

TextScanner::TextScanner(TextScanner&& other) noexcept = default;
TextScanner& TextScanner::operator=(TextScanner&& other) noexcept = default;
TextScanner::~TextScanner() = default;

Verdict TextScanner::feed(std::string_view bytes, bool last, ByteSink* sink) {
  if (bytes.empty() && !last) return Verdict::kPass;
  stack_->search().is_ending = last;
  const size_t held = last ? 0 : follow_run(bytes);
  const Ending unfinished = run_ > 0 ? Ending::kOpen : Ending::kPause;
  const Verdict verdict = scan(bytes, last ? Ending::kFinal : unfinished);
  // Most bodies come whole and need no mask, and then their JSON need not be followed.
  if (last && masks_.empty() && received_ == 0) json_.reset();
  if (verdict == Verdict::kPass) release(bytes, held, sink);
  return verdict;
}

Verdict TextScanner::feed_message_end(std::string_view bytes, ByteSink& sink) {
  const Verdict verdict = scan_message_end(bytes);
  if (verdict == Verdict::kPass) release(bytes, 0, &sink);
  return verdict;
}

Verdict TextScanner::hold_message_end(std::string_view bytes) {
  const Verdict verdict = scan_message_end(bytes);
  held_.append(bytes);
  received_ += bytes.size();
  return verdict;
}

Verdict TextScanner::scan_message_end(std::string_view bytes) {
  run_ = 0;
  holds_run_ = false;
  stack_->search().ends_message = true;
  const Verdict verdict = scan(bytes, Ending::kFinal);
  stack_->search().ends_message = false;
  return verdict;
}

void TextScanner::switch_to(Inspector inspector) {
  stack_->search().switch_to(inspector);
  holds_back_ = holds_back_ || stack_->search().opens_archives || inspector.secrets().reach() > 0 ||
                inspector.detectors().holds_back(direction_);
}

size_t TextScanner::effort() const { return stack_->search().effort; }

size_t TextScanner::footprint() const {
  return stack_->footprint() + (held_.empty() ? 0 : held_.capacity()) +
         (masks_.capacity() * sizeof(Match));
}

// How many bytes to hold back, now that the stream ends with `bytes`.
size_t TextScanner::follow_run(std::string_view bytes) {
  const size_t run = trailing_token_bytes(bytes.substr(step_back(bytes.size(), kMaxHeldRun)));
  const bool continues = run == bytes.size();
  run_ = std::min(continues ? run_ + run : run, kMaxHeldRun);
  // A backslash waits even in a short run: masking the rest of its escape would break JSON.
  holds_run_ = (continues && holds_run_) || run_ >= kMinHeldRun ||
               bytes.find('\\', bytes.size() - run) != std::string_view::npos;
  return holds_run_ ? run_ : 0;
}

Verdict TextScanner::scan(std::string_view bytes, Ending ending) {
  Sightings sightings;
  stack_->feed(bytes, ending, sightings);
  bool is_blocked = false;
  for (const Sighting& sighting : sightings) {
    // A canary counts even behind another match.
    if (is_blocked && sighting.detector->consequence == Consequence::kNone) continue;
    is_blocked = !judge(sighting) || is_blocked;
  }
  if (is_blocked) return Verdict::kBlock;
  return stack_->search().is_over ? Verdict::kUninspectable : Verdict::kPass;
}

// False if it blocks.
bool TextScanner::judge(const Sighting& sighting) {
  const Search& search = stack_->search();
  const Detector& detector = *sighting.detector;
  std::optional<Action> action = search.action_for(detector);
  // What a coding holds is counted where it is decoded.
  if (!action || (role_ == Role::kCoded && action == Action::kLog)) return true;
  if (action == Action::kRedact && !(can_mask(role_) && sighting.can_mask)) action = Action::kBlock;
  if (action == Action::kRedact && !tally_.latest(detector).covers(sighting.span)) {
    masks_.push_back({&detector, sighting.span});
  }
  if (sighting.is_repeat && action != Action::kBlock) return true;
  uint32_t count = sighting.packed;
  if (count == 0 && tally_.add(detector, sighting.span)) count = 1;
  if (action == Action::kBlock) count = 1;
  for (; count > 0; --count) {
    add_finding(search.inspector.findings(), detector, direction_, Part::kBody, *action);
  }
  return action != Action::kBlock;
}

// Clears all but the last `held` bytes, and those that a layer waits on.
void TextScanner::release(std::string_view bytes, size_t held, ByteSink* sink) {
  const size_t end = received_ + bytes.size();
  const size_t until =
      holds_back_ ? std::max(cleared_, std::min(end - held, stack_->pending())) : end;
  if (sink != nullptr) {
    const size_t fresh = step_back(until, received_);
    write(std::string_view(held_).substr(0, until - cleared_), cleared_, *sink);
    write(bytes.substr(0, fresh), received_, *sink);
    held_.erase(0, until - cleared_);
    held_.append(bytes.substr(fresh));
    if (held_.empty()) held_.shrink_to_fit();
  }
  std::erase_if(masks_, [until](const Match& match) { return match.span.end <= until; });
  if (masks_.empty()) masks_.shrink_to_fit();
  cleared_ = until;
  received_ += bytes.size();
}

void TextScanner::write(std::string_view bytes, size_t offset, ByteSink& sink) {
  if (bytes.empty()) return;
  if (masks_.empty() && (!json_ || json_->follow_unmasked(bytes))) return sink.write(bytes);
  std::string masked(bytes);
  mask(masked, offset, masks_, /*secrets=*/false);
  if (json_) json_->apply(bytes, masked);
  // Last, so that nothing of a secret is put back.
  mask(masked, offset, masks_, /*secrets=*/true);
  sink.write(masked);
}

}  // namespace exeat::inspect

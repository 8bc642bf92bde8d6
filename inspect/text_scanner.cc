#include "inspect/text_scanner.h"

#include <algorithm>
#include <span>

#include "inspect/alphabet.h"

namespace exeat::inspect {
namespace {

// Dropping old bytes only in steps of this size keeps tiny pieces cheap.
constexpr size_t kSlackBytes = 1024;

// Compressed bytes are noise, which short or loose patterns match by chance.
bool could_be_chance(std::string_view match) {
  return match.size() < kMinHeldRun ||
         std::ranges::any_of(match, [](char c) { return c < ' ' || c > '~'; });
}

// `bytes` stand at `offset` in the stream.
void mask(std::span<char> bytes, size_t offset, const std::vector<Match>& masks,
          Detector::Kind kind) {
  for (const Match& match : masks) {
    const size_t begin = step_back(match.span.begin, offset);
    const size_t end = std::min(step_back(match.span.end, offset), bytes.size());
    if (match.detector->kind == kind && begin < end) {
      std::ranges::fill(bytes.subspan(begin, end - begin), kMask);
    }
  }
}

size_t reach_of(const Inspector& inspector, Direction direction) {
  return std::max(inspector.secrets().reach(), inspector.detectors().reach(direction));
}

}  // namespace

TextScanner::TextScanner(Inspector inspector, Direction direction, Role role)
    : inspector_(inspector),
      direction_(direction),
      role_(role),
      reach_(reach_of(inspector, direction)) {
  if (role == Role::kBody && inspector.detectors().redacts(direction)) json_.emplace();
}

Verdict TextScanner::feed(std::string_view bytes, bool last, ByteSink* sink) {
  if (last) return take(bytes, Ending::kFinal, 0, sink);
  if (bytes.empty()) return Verdict::kPass;
  const size_t held = reach_ > 0 ? follow_run(bytes) : 0;
  const Verdict verdict = take(bytes, run_ > 0 ? Ending::kOpen : Ending::kPause, held, sink);
  if (verdict == Verdict::kPass) remember(bytes);
  return verdict;
}

Verdict TextScanner::feed_message_end(std::string_view bytes, ByteSink& sink) {
  run_ = 0;
  holds_run_ = false;
  const Verdict verdict = take(bytes, Ending::kFinal, 0, &sink);
  if (verdict == Verdict::kPass) remember(bytes);
  return verdict;
}

Verdict TextScanner::take(std::string_view bytes, Ending ending, size_t held, ByteSink* sink) {
  if (reach_ > 0 && scan_piece(bytes, ending) == Verdict::kBlock) return Verdict::kBlock;
  const size_t until = std::max(cleared_, std::min(received_ + bytes.size() - held, undecided_));
  if (sink != nullptr) release(bytes, until, *sink);
  cleared_ = until;
  received_ += bytes.size();
  return Verdict::kPass;
}

void TextScanner::switch_to(Inspector inspector) {
  inspector_ = inspector;
  reach_ = std::max(reach_, reach_of(inspector, direction_));
}

size_t TextScanner::footprint() const {
  return (recent_.empty() ? 0 : recent_.capacity()) + (masks_.capacity() * sizeof(Match));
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

// First the seam with what came before, in a copy; then the rest, in place.
Verdict TextScanner::scan_piece(std::string_view bytes, Ending ending) {
  if (recent_.empty()) return scan({bytes, 0, received_, ending});
  const size_t known = recent_.size();
  const bool fits = bytes.size() <= reach_;
  recent_.append(bytes.substr(0, reach_));
  const Verdict verdict = scan({recent_, known, received_ - known, fits ? ending : Ending::kOpen});
  recent_.resize(known);
  return fits || verdict != Verdict::kPass ? verdict : scan({bytes, reach_, received_, ending});
}

Verdict TextScanner::scan(const Window& window) {
  Found found;
  inspector_.secrets().find(window, /*lower_cased=*/false, found);
  inspector_.detectors().find(window, direction_, tally_, found);
  found.sort();
  effort_ += found.effort;
  const bool waits = found.undecided != std::string_view::npos;
  undecided_ = waits ? window.offset + found.undecided : std::string_view::npos;

  for (const Match& match : found.matches) {
    const Detector& detector = *match.detector;
    const Span span = match.span.shifted(window.offset);
    const std::optional<Action> action = action_for(match, window.text);
    if (action == Action::kRedact && !tally_.latest(detector).covers(span)) {
      masks_.push_back({&detector, span});
    }
    const bool is_new = tally_.add(detector, span);
    if (action == Action::kBlock || (action && is_new)) {
      add_finding(inspector_.findings(), detector, direction_, Part::kBody, *action);
    }
    if (action == Action::kBlock) return Verdict::kBlock;
  }
  return Verdict::kPass;
}

std::optional<Action> TextScanner::action_for(const Match& match, std::string_view text) const {
  const std::optional<Action> action = inspector_.detectors().action(*match.detector, direction_);
  if (role_ == Role::kCoded && match.detector->kind == Detector::Kind::kPattern &&
      (action == Action::kLog || could_be_chance(match.span.of(text)))) {
    return std::nullopt;
  }
  const bool can_mask = role_ == Role::kBody && !match.runs_on;
  return action == Action::kRedact && !can_mask ? Action::kBlock : action;
}

void TextScanner::release(std::string_view bytes, size_t until, ByteSink& sink) {
  if (until == cleared_) return;
  const std::string_view held =
      std::string_view(recent_).substr(recent_.size() - (received_ - cleared_));
  write(held.substr(0, until - cleared_), cleared_, sink);
  write(bytes.substr(0, step_back(until, received_)), received_, sink);
  std::erase_if(masks_, [until](const Match& match) { return match.span.end <= until; });
  if (masks_.empty()) masks_.shrink_to_fit();
}

void TextScanner::write(std::string_view bytes, size_t offset, ByteSink& sink) {
  if (bytes.empty()) return;
  if (masks_.empty() && !json_) {
    sink.write(bytes);
    return;
  }
  std::string masked(bytes);
  mask(masked, offset, masks_, Detector::Kind::kPattern);
  if (json_) json_->apply(bytes, masked);
  // Last, so that nothing of a secret is put back.
  mask(masked, offset, masks_, Detector::Kind::kSecret);
  sink.write(masked);
}

void TextScanner::remember(std::string_view bytes) {
  const size_t needed = std::max(reach_, received_ - cleared_);
  if (bytes.size() >= needed) {
    recent_.assign(bytes.substr(bytes.size() - needed));
    return;
  }
  if (recent_.size() + bytes.size() > needed + kSlackBytes) {
    recent_.erase(0, recent_.size() + bytes.size() - needed);
  }
  recent_.append(bytes);
}

}  // namespace exeat::inspect

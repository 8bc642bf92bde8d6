#include "inspect/layers/run_decoder.h"

#include <algorithm>
#include <bit>

#include "inspect/layers/lane.h"

namespace exeat::inspect {
namespace {

// Decoded on either side of text: the group that it shares with other bytes.
constexpr size_t kMargin = 4;
// A lane may start this far back: at the start of a run that has just become long.
constexpr size_t kKeptDigits = 80;
// Lines of at least this width are held back as one run, up to the bound of any other.
constexpr size_t kWrappedWidth = 48;

// What may stand before an archive in its run, such as a path.
constexpr size_t kLongestPreamble = 256;
constexpr size_t kLongestSignature = 8;

bool is_monotonous(std::string_view digits) {
  return digits.find_first_not_of(digits.front()) == std::string_view::npos;
}

}  // namespace

RunDecoder::RunDecoder(Search& search, const Radix& radix, Nesting nesting)
    : search_(search), radix_(radix), nesting_(nesting) {}

RunDecoder::~RunDecoder() = default;

void RunDecoder::feed(std::string_view text, std::span<const Span> runs, Ending ending,
                      Sightings& sightings) {
  for (size_t at = 0; at < text.size();) {
    while (!runs.empty() && runs.front().end <= at) runs = runs.subspan(1);
    switch (state_) {
      case State::kOutside: at = read_outside(text, runs, at); break;
      case State::kInLine: at = read_line(text, runs, at); break;
      case State::kInBreak: at = read_break(text, at); break;
    }
  }
  received_ += text.size();
  if (!text.empty()) after_backslash_ = text.back() == '\\';
  if (state_ != State::kOutside) ending == Ending::kFinal ? end_run() : examine();
  deliver(ending, sightings);
}

size_t RunDecoder::read_outside(std::string_view text, std::span<const Span> runs, size_t at) {
  for (Span run : runs) {
    run.begin = std::max(run.begin, at);
    const char first = text[run.begin];
    const bool is_escaped = run.begin > 0 ? text[run.begin - 1] == '\\' : after_backslash_;
    if (is_escaped && (first == 'n' || first == 'r' || first == 't')) ++run.begin;
    if (run.size() == 0) continue;
    // Most runs are names and hashes, and need no more than this.
    if (run.end == text.size() || run.size() >= radix_.long_run ||
        LineBreak::can_start_with(text[run.end]) || has_signature(run.of(text)) ||
        spells_text(text, run)) {
      state_ = State::kInLine;
      return run.begin;
    }
  }
  return text.size();
}

size_t RunDecoder::read_line(std::string_view text, std::span<const Span> runs, size_t at) {
  size_t end = !runs.empty() && runs.front().begin <= at ? runs.front().end : at;
  while (end < text.size() && radix_.is_digit(text[end])) ++end;  // A short last line.
  if (end > at) lines_.add(digits_.count(), received_ + at, {});
  digits_.append(text.substr(at, end - at));
  if (end == text.size()) return end;
  if (digits_.count() - line_begin_ >= radix_.shortest_run &&
      LineBreak::can_start_with(text[end])) {
    state_ = State::kInBreak;
    break_ = {};
  } else {
    end_run();
  }
  return end;
}

size_t RunDecoder::read_break(std::string_view text, size_t at) {
  while (at < text.size() && break_.take(text[at])) ++at;
  if (at == text.size()) return at;
  if (break_.is_whole()) {
    state_ = State::kInLine;
    is_wrapped_ = digits_.count() - line_begin_ >= kWrappedWidth;
    line_begin_ = digits_.count();
    if (search_.opens_archives) unchecked_lines_.push_back(line_begin_);
  } else {
    end_run();
  }
  return at;
}

bool RunDecoder::has_signature(std::string_view digits) const {
  return std::ranges::any_of(radix_.signatures, [digits](std::string_view each) {
    return digits.front() == each.front() && digits.starts_with(each);
  });
}

bool RunDecoder::spells_text(std::string_view text, Span run) const {
  for (; run.begin + radix_.text_digits <= run.end; run.begin += radix_.text_step()) {
    if (radix_.find_text(text, run) != 0) return true;
  }
  return false;
}

void RunDecoder::end_run() {
  examine();
  for (const std::unique_ptr<Lane>& each : lanes_) {
    if (each) each->advance(kNowhere);
  }
  state_ = State::kOutside;
  digits_.keep_last(0);
  run_begin_ = line_begin_ = examined_ = digits_.count();
  is_wrapped_ = false;
  unchecked_lines_.clear();
}

// Gives the digits that have come since the last call to the lanes that want them.
void RunDecoder::examine() {
  const size_t count = digits_.count();
  if (count - run_begin_ < radix_.shortest_run) return;
  const bool is_long = count - run_begin_ >= radix_.long_run;
  if (is_long) lane(0).take({run_begin_, kNowhere});
  if (search_.opens_archives) look_for_archives();
  // In the result of find_text(), a bit for each place of one alignment.
  const uint64_t one_lane = ~uint64_t{0} / ((1U << radix_.group_digits) - 1);
  const size_t first = std::max(run_begin_, step_back(examined_ + 1, radix_.text_digits));
  const std::string_view digits = digits_.of({first, count});
  for (size_t at = 0; at + radix_.text_digits <= digits.size(); at += radix_.text_step()) {
    uint64_t hits = radix_.find_text(digits, {at, digits.size()});
    if (is_long) hits &= ~(one_lane << ((run_begin_ - first - at) & (radix_.group_digits - 1)));
    while (hits != 0) {
      const size_t lowest = std::countr_zero(hits);
      const uint64_t alike = hits & (one_lane << lowest);
      hits ^= alike;
      follow(Span{lowest, std::bit_width(alike) - 1 + radix_.text_digits}.shifted(first + at));
    }
  }
  examined_ = count;
}

void RunDecoder::look_for_archives() {
  const Span range{std::max(run_begin_, step_back(examined_, kLongestSignature)),
                   std::min(digits_.count(), run_begin_ + kLongestPreamble)};
  for (size_t i = 0; i < radix_.signatures.size() && range.begin < range.end; ++i) {
    const size_t at = digits_.of(range).find(radix_.signatures[i]);
    if (at != std::string_view::npos) open_archive(range.begin + at);
  }
  std::erase_if(unchecked_lines_, [this](size_t line) {
    if (line + kLongestSignature > digits_.count()) return false;
    if (has_signature(digits_.of({line, line + kLongestSignature}))) open_archive(line);
    return true;
  });
}

// The lane starts early enough for the text that examine() has yet to find.
void RunDecoder::open_archive(size_t digit) {
  const size_t alignment = (digit - run_begin_) & (radix_.group_digits - 1);
  const size_t earliest = std::max(run_begin_, step_back(examined_, radix_.text_digits + kMargin));
  const size_t begin = digit - ((digit - earliest) & ~(radix_.group_digits - 1));
  lane(alignment).take({alignment == 0 ? run_begin_ : begin, kNowhere});
}

void RunDecoder::follow(Span text) {
  const size_t alignment = (text.begin - run_begin_) & (radix_.group_digits - 1);
  if (alignment == 0) return lane(0).take({run_begin_, kNowhere});
  // "3333" spells "33" at any alignment, and so would double the work at each depth.
  if (is_monotonous(digits_.of(text))) return;
  lane(alignment).take(
      {std::max(step_back(text.begin, kMargin), run_begin_ + alignment), text.end + kMargin});
}

Lane& RunDecoder::lane(size_t alignment) {
  std::unique_ptr<Lane>& slot = lanes_[alignment];
  if (!slot) slot = std::make_unique<Lane>(search_, radix_, digits_, nesting_.in_digits());
  return *slot;
}

void RunDecoder::deliver(Ending ending, Sightings& sightings) {
  const size_t first = sightings.size();
  for (std::unique_ptr<Lane>& each : lanes_) {
    if (!each) continue;
    each->advance(step_back(digits_.count(), radix_.text_digits + kMargin));
    each->deliver(ending, sightings);
    if (!each->is_open()) each.reset();
  }
  for (size_t i = first; i < sightings.size(); ++i) {
    sightings[i].span = lines_.source_of(sightings[i].span);
  }
  digits_.keep_last(kKeptDigits);
  digits_.trim_storage();
  lines_.forget_before(first_needed_digit());
}

size_t RunDecoder::first_needed_digit() const {
  size_t first = std::max(run_begin_, step_back(digits_.count(), kMaxSecretSpan));
  for (const std::unique_ptr<Lane>& each : lanes_) {
    if (each) first = std::min(first, each->oldest());
  }
  return first;
}

size_t RunDecoder::pending() const {
  size_t first = kNowhere;
  for (const std::unique_ptr<Lane>& each : lanes_) {
    if (each) first = std::min(first, each->pending());
  }
  // An answer that pauses at a line end may be waiting for the client.
  const bool has_wide_line = digits_.count() - line_begin_ >= kWrappedWidth;
  const bool is_in_lines = state_ == State::kInLine ? is_wrapped_ : has_wide_line;
  if (is_in_lines && search_.direction == Direction::kRequest) {
    first = std::min(first, std::max(run_begin_, step_back(digits_.count(), kMaxSecretSpan)));
  }
  return lines_.source_of(first);
}

size_t RunDecoder::oldest() const {
  return state_ == State::kOutside ? received_ : lines_.source_of(first_needed_digit());
}

size_t RunDecoder::footprint() const {
  size_t total = lines_.footprint();
  for (const std::unique_ptr<Lane>& each : lanes_) {
    if (each) total += each->footprint();
  }
  return total;
}

}  // namespace exeat::inspect

#include "audit/proof/walk.h"

#include <algorithm>
#include <utility>

#include "audit/proof/diagnosis.h"
#include "base/encoding.h"
#include "base/json.h"

namespace exeat::audit {

namespace {

using Kind = Fault::Kind;

std::vector<std::string> in_base64(std::vector<std::string> keys) {
  for (std::string& key : keys) key = to_base64(key);
  return keys;
}

}  // namespace

Walk::Walk(Exhibit exhibit, const Trust& trust, Testimony testimony)
    : exhibit_(std::move(exhibit)),
      signatures_(in_base64(trust.keys), verdict_),
      testimony_(std::move(testimony)) {
  verdict_.segments = exhibit_.segments.size();
  verdict_.is_excerpt = exhibit_.folder.empty();
  if (exhibit_.head) verdict_.head_seq = exhibit_.head->last.seq;
}

Result<Verdict> Walk::run() && {
  while (!verdict_.fault && opened_ < exhibit_.segments.size()) {
    EXEAT_TRY(open_next());
    const Result<> read = check_segment();
    if (read) continue;
    if (!reader_.file().is_packed()) return read.error();
    blame(Kind::kChanged, 0, next_seq(),
          fmt::format("record {} or one soon after was changed: {}", next_seq(),
                      read.error().message));
  }
  prefer_earlier_fault();
  if (!verdict_.fault) check_end();
  interruptions_.give_up_open_requests();
  return std::move(verdict_);
}

void Walk::blame(Kind kind, uint64_t line, uint64_t seq, std::string detail) {
  verdict_.fault = Fault{kind, segment().path, line, seq, std::move(detail)};
}

Result<> Walk::open_next() {
  reader_ = EXEAT_TRY(SegmentReader::open(exhibit_.segments[opened_++].path));
  return {};
}

Result<> Walk::check_segment() {
  if (exhibit_.has_title) EXEAT_TRY(reader_.next());
  uint64_t expected_first = next_seq();
  while (const std::optional<std::string_view> line = EXEAT_TRY(reader_.next())) {
    if (!std::exchange(has_begun_, true)) {
      find_start(*line);
      expected_first = next_seq();
    }
    const std::optional<Envelope> envelope = accept(*line);
    if (!envelope) return explain(*line);
    check_record(*envelope, *line);
    if (verdict_.fault) return {};
  }
  check_name_and_end(expected_first);
  return {};
}

// Whether the log may begin there shows only at its end, since an expiry is recorded later.
void Walk::find_start(std::string_view first_line) {
  const std::optional<Envelope> envelope = read_envelope(first_line);
  if (segment().first_seq == 1 || (envelope && envelope->seq < segment().first_seq)) return;
  verdict_.first_seq = segment().first_seq;
  verdict_.last.seq = verdict_.first_seq - 1;
  if (envelope && envelope->seq == verdict_.first_seq) {
    verdict_.last.hash = LineHash::parse(envelope->prev).value_or(LineHash());
  }
}

// Moves the chain on if `line` is its next record.
std::optional<Envelope> Walk::accept(std::string_view line) {
  std::optional<Envelope> envelope = read_envelope(line);
  if (!envelope || envelope->seq != next_seq() || envelope->prev != verdict_.last.hash.view()) {
    return std::nullopt;
  }
  // The first record's own id is judged by the second's `prev`, which is looked at first.
  if (envelope->seq == verdict_.first_seq) {
    verdict_.gateway = envelope->gateway;
    verdict_.first_time = envelope->time;
  }
  if (envelope->gateway != verdict_.gateway) return std::nullopt;
  // Up to the head, a hash vouches for every byte. Past it, nothing yet does for the last line.
  const std::optional<Head>& head = exhibit_.head;
  const bool is_vouched_for = head ? envelope->seq <= head->last.seq : verdict_.checkpoints > 0;
  if (!is_vouched_for && !parse_json(line)) return std::nullopt;
  verdict_.last = {.seq = envelope->seq, .hash = LineHash::of(line)};
  verdict_.last_time = envelope->time;
  last_segment_ = opened_ - 1;
  last_line_ = reader_.line_number();
  return envelope;
}

void Walk::check_record(const Envelope& envelope, std::string_view line) {
  const std::optional<Head>& head = exhibit_.head;
  interruptions_.note(envelope, line);
  verdict_.fault = signatures_.note(envelope, line, segment().path, last_line_);
  if (!verdict_.fault) verdict_.fault = testimony_.compare(verdict_, segment().path, last_line_);
  if (verdict_.fault || !head) return;

  if (envelope.seq == head->last.seq &&
      (head->last != verdict_.last || head->gateway != verdict_.gateway)) {
    // A signature that fails here tells more: where the change may have begun.
    verdict_.fault = signatures_.settle();
    if (verdict_.fault) return;
    blame(Kind::kChanged, last_line_, envelope.seq,
          fmt::format("record {} was changed: it is not the one that {} describes", envelope.seq,
                      exhibit_.has_title ? "the first line" : "head.json"));
  } else if (exhibit_.has_title && envelope.seq > head->last.seq) {
    blame(Kind::kAdded, last_line_, envelope.seq, "a line was added after the end of the bundle");
  }
}

void Walk::check_name_and_end(uint64_t expected_first) {
  const bool is_last = opened_ == exhibit_.segments.size();
  if (next_seq() == expected_first && segment().first_seq > expected_first) {
    verdict_.fault = missing_segment(segment().path, segment().first_seq, verdict_.last);
  } else if (segment().first_seq != expected_first) {
    blame(Kind::kChanged, 0, expected_first,
          fmt::format("the file was renamed: its place is at record {}", expected_first));
  } else if (reader_.unfinished_bytes() > 0 && (!is_last || verdict_.is_excerpt)) {
    blame(Kind::kChanged, reader_.line_number() + 1, next_seq(),
          is_last ? "the last line has no end"
                  : "the line has no end, although a later segment exists");
  }
}

// A signature that was put off may stand before the fault that was found.
void Walk::prefer_earlier_fault() {
  std::optional<Fault> earlier = signatures_.settle();
  if (!earlier) return;
  const bool is_the_same = verdict_.fault && verdict_.fault->file == earlier->file &&
                           verdict_.fault->line == earlier->line;
  if (!is_the_same) verdict_.fault = std::move(earlier);
}

void Walk::check_end() {
  const std::optional<Head>& head = exhibit_.head;
  const uint64_t expired = signatures_.expired_seq();
  if (!verdict_.is_excerpt && expired + 1 < verdict_.first_seq) {
    verdict_.fault =
        missing_segment(exhibit_.segments.front().path, verdict_.first_seq, {.seq = expired});
  } else if (head && head->last.seq > verdict_.last.seq) {
    blame(Kind::kCut, reader_.line_number() + 1, next_seq(),
          fmt::format("the log was cut: it ends at record {} but had reached {}", verdict_.last.seq,
                      head->last.seq));
  } else if (head && verdict_.records() > 0 && head->gateway != verdict_.gateway) {
    verdict_.fault =
        Fault{.kind = Kind::kBadHead,
              .file = head_path(exhibit_.folder),
              .detail = fmt::format("{} is of another log; compare the folder with a backup",
                                    head_path(exhibit_.folder))};
  } else if (!head && verdict_.last.seq == 0) {
    blame(Kind::kNoLog, 0, 0, "the log has neither a record nor a head.json");
  } else {
    verdict_.unfinished_bytes = reader_.unfinished_bytes();
    verdict_.fault = testimony_.judge_end(verdict_, last_place());
  }
  if (verdict_.fault) return;
  verdict_.fault = verdict_.is_excerpt
                       ? signatures_.judge_excerpt(last_place())
                       : signatures_.judge_folder(head, exhibit_.folder, last_place());
}

Result<> Walk::explain(std::string_view line) {
  Break found{.text = std::string(line), .last = verdict_.last};
  found.place = {.file = segment().path, .line = reader_.line_number()};
  found.last_place = last_place();
  found.head = exhibit_.head;
  if (reader_.line_number() == 1) found.segment_seq = segment().first_seq;
  verdict_.fault = EXEAT_TRY(diagnose(found, [this] { return next_in_any_segment(); }));
  return {};
}

Result<std::optional<std::string_view>> Walk::next_in_any_segment() {
  while (true) {
    const std::optional<std::string_view> line = EXEAT_TRY(reader_.next());
    if (line || opened_ == exhibit_.segments.size()) return line;
    EXEAT_TRY(open_next());
  }
}

}  // namespace exeat::audit

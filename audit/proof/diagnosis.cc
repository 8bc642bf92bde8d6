#include "audit/proof/diagnosis.h"

namespace exeat::audit {
namespace {

using Kind = Fault::Kind;

std::string records_are(uint64_t first, uint64_t last) {
  return first == last ? fmt::format("record {} is", first)
                       : fmt::format("records {} to {} are", first, last);
}

class Diagnosis {
 public:
  // `next` is the line after the break, or empty.
  Diagnosis(const Break& found, std::string_view next)
      : found_(found), expected_(found.last.seq + 1), next_(read_envelope(next)) {}

  Result<Fault> fault(const LaterLines& later) const {
    const std::optional<Envelope> line = read_envelope(found_.text);
    if (!line) return not_a_record();
    if (line->seq == expected_) return broken_link(*line);
    if (line->prev == found_.last.hash.view()) {
      return chain_resumes() ? added() : changed(fmt::format("it says seq {}", line->seq));
    }
    return line->seq < expected_ ? repeat(*line) : EXEAT_TRY(gap(*line, later));
  }

 private:
  Fault here(Kind kind, std::string detail) const {
    return {kind, found_.place.file, found_.place.line, expected_, std::move(detail)};
  }

  Fault on_last_line(Kind kind, std::string detail) const {
    return {kind, found_.last_place.file, found_.last_place.line, found_.last.seq,
            std::move(detail)};
  }

  Fault changed(std::string_view sign) const {
    return here(Kind::kChanged, fmt::format("record {} was changed: {}", expected_, sign));
  }

  Fault added() const {
    return here(Kind::kAdded, fmt::format("a line was added where record {} belongs", expected_));
  }

  // Whether the chain would be whole here without this line.
  bool chain_resumes() const { return next_ && next_->seq == expected_; }

  // Whether the next line or the head file gives the hash of `text` for record `seq`.
  bool vouched_for(std::string_view text, uint64_t seq) const {
    const Link link{.seq = seq, .hash = LineHash::of(text)};
    return (next_ && next_->prev == link.hash.view()) || (found_.head && found_.head->last == link);
  }

  Fault not_a_record() const {
    const bool past_the_end = !next_ && found_.head && found_.head->last == found_.last;
    Fault fault = chain_resumes() || past_the_end ? added() : changed("the line is not a record");
    fault.detail += fmt::format(" (it {})", why_not_a_record(found_.text));
    return fault;
  }

  Fault broken_link(const Envelope& line) const {
    if (chain_resumes() && next_->prev == found_.last.hash.view()) return added();
    if (line.prev == found_.last.hash.view()) {
      return changed("it names another gateway, or is not valid JSON");
    }
    // If the right `prev` makes this line what later ones say it was, then only `prev` was edited.
    std::string mended = found_.text;
    mended.replace(line.prev.data() - found_.text.data(), line.prev.size(),
                   found_.last.hash.view());
    const bool last_is_sound = expected_ == 1 || (found_.head && found_.head->last == found_.last);
    if (last_is_sound || vouched_for(mended, expected_)) {
      return changed("its prev is not the hash of the line before");
    }
    return on_last_line(Kind::kChanged,
                        fmt::format("record {} was changed: its hash is not the prev of record {}",
                                    found_.last.seq, expected_));
  }

  // Of two lines with one number, the true one is the one that the chain goes on from.
  Fault repeat(const Envelope& line) const {
    if (line.seq == found_.last.seq && LineHash::of(found_.text) != found_.last.hash &&
        vouched_for(found_.text, line.seq)) {
      return on_last_line(Kind::kAdded,
                          fmt::format("a line was added where record {} belongs", line.seq));
    }
    return added();
  }

  Result<Fault> gap(const Envelope& line, const LaterLines& later) const {
    if (found_.segment_seq == line.seq) {
      return missing_segment(found_.place.file, line.seq, found_.last);
    }
    if (chain_resumes() || EXEAT_TRY(comes_later(later))) {
      return here(Kind::kReordered,
                  fmt::format("records were reordered: {} stands before {}", line.seq, expected_));
    }
    return here(Kind::kDropped, records_are(expected_, line.seq - 1) + " missing before this line");
  }

  Result<bool> comes_later(const LaterLines& later) const {
    while (const std::optional<std::string_view> text = EXEAT_TRY(later())) {
      const std::optional<Envelope> line = read_envelope(*text);
      if (line && line->seq == expected_) return true;
    }
    return false;
  }

  const Break& found_;
  uint64_t expected_;
  std::optional<Envelope> next_;
};

}  // namespace

Result<Fault> diagnose(const Break& found, const LaterLines& later) {
  const std::string next(EXEAT_TRY(later()).value_or(""));
  return Diagnosis(found, next).fault(later);
}

Fault missing_segment(const std::string& file, uint64_t first_seq, const Link& last) {
  const std::string_view cause = last.seq == 0
                                     ? "the first segment is gone"
                                     : "a segment is gone, or the one before lost its end";
  return {.kind = Kind::kMissingSegment,
          .file = file,
          .line = 1,
          .seq = last.seq + 1,
          .detail = fmt::format("{} missing before this file: {}",
                                records_are(last.seq + 1, first_seq - 1), cause)};
}

}  // namespace exeat::audit

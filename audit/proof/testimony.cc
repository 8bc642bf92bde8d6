#include "audit/proof/testimony.h"

#include <algorithm>
#include <functional>

#include "audit/members.h"
#include "audit/segment_reader.h"
#include "audit/signature.h"

namespace exeat::audit {

namespace {

using Kind = Fault::Kind;

// A receiver may have put a time before it, and a line end of its own after.
std::string_view checkpoint_in(std::string_view line) {
  const size_t start = find_in(line, R"({"v":1,"gateway":")");
  const size_t end = line.rfind('}');
  if (start == std::string_view::npos || end == std::string_view::npos || end < start) return {};
  line = line.substr(start, end + 1 - start);
  return read_envelope(line).value_or(Envelope()).type == kCheckpoint ? line : "";
}

// Gives each checkpoint, and the number of its line.
Result<> read_checkpoints(const std::string& file,
                          const std::function<Result<>(std::string_view, uint64_t)>& visit) {
  if (!path_exists(file)) return fail("there is no witness file {}; check its name", file);
  SegmentReader reader = EXEAT_TRY(SegmentReader::open(file));
  bool has_any = false;
  const auto offer = [&](std::string_view line, uint64_t number) {
    const std::string_view checkpoint = checkpoint_in(line);
    has_any = has_any || !checkpoint.empty();
    return checkpoint.empty() ? Result<>() : visit(checkpoint, number);
  };
  while (const std::optional<std::string_view> line = EXEAT_TRY(reader.next())) {
    EXEAT_TRY(offer(*line, reader.line_number()));
  }
  const Tail tail = EXEAT_TRY(reader.tail());
  EXEAT_TRY(offer(tail.unfinished, reader.line_number() + 1));
  if (has_any) return {};
  return fail(
      "{} holds no checkpoint; give what the witness received, in UTF-8, each on one line and "
      "unchanged",
      file);
}

}  // namespace

void Testimony::add(std::string_view checkpoint) {
  const Envelope envelope = read_envelope(checkpoint).value_or(Envelope());
  const std::string_view key = Signature::of(checkpoint).value_or(Signature()).key;
  const auto known = std::ranges::find_if(sources_, [&](const Source& source) {
    return source.gateway == envelope.gateway && source.key == key;
  });
  const size_t source = known - sources_.begin();
  if (known == sources_.end()) {
    sources_.push_back(
        {std::string(envelope.gateway), std::string(key), std::string(envelope.time)});
  }
  statements_.push_back({{envelope.seq, LineHash::of(checkpoint)}, source});
}

Result<Testimony> Testimony::read(const std::vector<std::string>& files) {
  Testimony testimony;
  for (const std::string& file : files) {
    EXEAT_TRY(read_checkpoints(file, [&testimony](std::string_view checkpoint, uint64_t /*line*/) {
      testimony.add(checkpoint);
      return Result<>();
    }));
  }
  std::ranges::sort(testimony.statements_, {}, [](const Statement& each) { return each.link.seq; });
  return testimony;
}

Result<> Testimony::check_signatures(const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    EXEAT_TRY(
        read_checkpoints(file, [&file](std::string_view checkpoint, uint64_t line) -> Result<> {
          if (Signature::of(checkpoint).value_or(Signature()).holds()) return {};
          return fail(
              "{}:{}: the checkpoint is not as it was signed; get the line from the witness again, "
              "or remove it",
              file, line);
        }));
  }
  return {};
}

std::optional<Fault> Testimony::compare(Verdict& verdict, const std::string& file,
                                        uint64_t number) {
  const uint64_t seq = verdict.last.seq;
  for (; next_ < statements_.size() && statements_[next_].link.seq <= seq; ++next_) {
    const Statement& statement = statements_[next_];
    if (statement.link.seq < seq || sources_[statement.source].gateway != verdict.gateway) continue;
    if (statement.link != verdict.last) {
      const uint64_t first = std::max(verdict.witnessed_seq.value_or(0) + 1, verdict.first_seq);
      return Fault{Kind::kReplaced, file, number, first,
                   fmt::format("the witness has another record {0}: the log was replaced or "
                               "rewritten, from among records {1} to {0} on",
                               seq, first)};
    }
    verdict.witnessed_seq = seq;
  }
  return std::nullopt;
}

std::optional<Fault> Testimony::judge_end(const Verdict& verdict, const Place& end) const {
  if (empty()) return std::nullopt;
  for (size_t i = statements_.size(); i > next_ && !verdict.is_excerpt; --i) {
    if (sources_[statements_[i - 1].source].gateway != verdict.gateway) continue;
    return Fault{Kind::kCut, end.file, end.line + 1, verdict.last.seq + 1,
                 fmt::format("the log was cut: it ends at record {} but the witness has record {}",
                             verdict.last.seq, statements_[i - 1].link.seq)};
  }
  // A witness may serve other homes too, but those have other keys.
  for (const Source& source : sources_) {
    if (source.gateway == verdict.gateway || fleet_.contains(source.gateway) ||
        std::ranges::count(verdict.keys, source.key) == 0) {
      continue;
    }
    return Fault{.kind = Kind::kReplaced,
                 .file = end.file,
                 .detail = fmt::format("the log was replaced: it is of gateway {}, but at {} the "
                                       "witness saw the same key sign a log of gateway {}",
                                       verdict.gateway, source.first_time, source.gateway)};
  }
  const bool is_known = std::ranges::count(sources_, verdict.gateway, &Source::gateway) > 0;
  if (verdict.witnessed_seq || (fleet_.contains(verdict.gateway) && !is_known)) return std::nullopt;
  if (verdict.is_excerpt) {
    return Fault{
        .kind = Kind::kUnwitnessed,
        .file = end.file,
        .detail = fmt::format("the witness has none of the checkpoints among records {} to {}; "
                              "export a longer period, or check that it is this log's witness",
                              verdict.first_seq, verdict.last.seq)};
  }
  return Fault{.kind = Kind::kReplaced,
               .file = end.file,
               .detail = fmt::format("the witness has none of records {} to {} of gateway {}: the "
                                     "log was replaced, or the witness is of another log or period",
                                     verdict.first_seq, verdict.last.seq, verdict.gateway)};
}

}  // namespace exeat::audit

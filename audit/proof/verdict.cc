#include "audit/proof/verdict.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"

namespace exeat::audit {

namespace {

constexpr size_t kMostShown = 10;

std::string describe(const Restart& restart) {
  const std::string adopted = counted(restart.unsigned_records, "record");
  if (restart.cause == Restart::Cause::kSigningBegan) {
    return fmt::format(
        "signing began at record {} ({}); the {} before it had no signature until then",
        restart.seq, restart.time, adopted);
  }
  if (restart.cause == Restart::Cause::kHeadMissing) {
    return fmt::format(
        "head.json was missing at the start before record {} ({}), so the end may have been cut "
        "then",
        restart.seq, restart.time);
  }
  return fmt::format(
      "a crash: the log was not closed before record {} ({}); {} had no checkpoint until then{}",
      restart.seq, restart.time, adopted,
      restart.torn_bytes > 0 ? fmt::format(", and a torn line of {} was kept aside",
                                           counted(restart.torn_bytes, "byte"))
                             : "");
}

void add_end_notes(const Verdict& verdict, std::vector<std::string>& notes) {
  if (!verdict.head_seq) {
    notes.emplace_back(
        "head.json is missing, so a changed last record or a cut end would not show");
  } else if (*verdict.head_seq < verdict.last.seq) {
    notes.push_back(
        fmt::format("head.json is {} behind, as it is while a gateway writes or after a crash",
                    counted(verdict.last.seq - *verdict.head_seq, "record")));
  }
  if (verdict.unfinished_bytes > 0) {
    notes.push_back(
        fmt::format("an unfinished line of {} follows: a write in progress, or one torn by a "
                    "crash, which the next start sets aside",
                    counted(verdict.unfinished_bytes, "byte")));
  }
  if (verdict.checkpoints > 0 && !verdict.is_closed) {
    const uint64_t since = verdict.last.seq - verdict.signed_seq;
    notes.push_back("the log is not closed: its gateway is running, or has crashed" +
                    (since > 0 ? fmt::format("; no checkpoint vouches for the last {}",
                                             counted(since, "record"))
                               : ""));
  }
  if (verdict.first_seq > 1) {
    notes.push_back(fmt::format("the records before {} have expired, as a signed record says",
                                verdict.first_seq));
  }
}

std::vector<std::string> notes_on(const Verdict& verdict) {
  std::vector<std::string> notes;
  if (verdict.keys.empty()) {
    notes.emplace_back(
        "nothing is signed, so whoever can write the files could have rewritten them");
  } else if (!verdict.keys_were_given) {
    notes.emplace_back(
        "the key is taken from the log itself; compare it with your own copy, or give that with "
        "--key");
  }
  if (!verdict.is_excerpt) add_end_notes(verdict, notes);
  for (size_t i = 0; i < std::min(verdict.restarts.size(), kMostShown); ++i) {
    notes.push_back(describe(verdict.restarts[i]));
  }
  if (verdict.restart_count > kMostShown) {
    notes.push_back(
        fmt::format("{} more such starts; --json lists them", verdict.restart_count - kMostShown));
  }
  if (verdict.unfinished_count > 0) {
    std::vector<std::string> ids;
    for (size_t i = 0; i < std::min(verdict.unfinished.size(), kMostShown); ++i) {
      ids.push_back(verdict.unfinished[i].id);
    }
    notes.push_back(
        fmt::format("no result for {}, cut off by a crash or still open at the end: {}{}",
                    counted(verdict.unfinished_count, "allowed request"), fmt::join(ids, ", "),
                    verdict.unfinished_count > ids.size() ? ", ..." : ""));
  }
  return notes;
}

}  // namespace

std::string_view fault_name(Fault::Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"changed", "dropped", "added", "reordered", "missing_segment", "cut", "bad_head", "no_log",
       "bad_signature", "unsigned", "replaced", "unwitnessed", "missing_gateway"});
  return kNames[static_cast<size_t>(kind)];
}

std::string_view name_of(Restart::Cause cause) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"crash", "signing_began", "head_missing"});
  return kNames[static_cast<size_t>(cause)];
}

std::string describe(const Fault& fault) {
  if (fault.file.empty() || fault.kind == Fault::Kind::kNoLog ||
      fault.kind == Fault::Kind::kBadHead) {
    return fault.detail;
  }
  if (fault.line == 0) return fmt::format("{}: {}", fault.file, fault.detail);
  return fmt::format("{}:{}: {}; keep the folder as evidence, and compare it with a backup",
                     fault.file, fault.line, fault.detail);
}

std::vector<std::string> describe_sound(const Verdict& verdict) {
  std::vector<std::string> lines{
      fmt::format("ok: {} in {}, chain intact", counted(verdict.records(), "record"),
                  counted(verdict.segments, "segment")),
      fmt::format("last hash: {}", verdict.last.hash.view())};
  if (verdict.records() > 0) {
    lines.push_back(fmt::format("covers: records {} to {} of gateway {}, from {} to {}",
                                verdict.first_seq, verdict.last.seq, verdict.gateway,
                                verdict.first_time, verdict.last_time));
  }
  if (!verdict.keys.empty()) {
    lines.push_back(fmt::format("signed: up to record {}, by {}", verdict.signed_seq,
                                fmt::join(verdict.keys, " and ")));
  }
  if (verdict.witnessed_seq) {
    lines.push_back(fmt::format("witnessed: up to record {}", *verdict.witnessed_seq));
  }
  for (const std::string& note : notes_on(verdict)) lines.push_back("note: " + note);
  return lines;
}

}  // namespace exeat::audit

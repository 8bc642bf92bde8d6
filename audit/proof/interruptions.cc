#include "audit/proof/interruptions.h"

#include <algorithm>
#include <utility>

#include "audit/members.h"
#include "audit/signature.h"

namespace exeat::audit {

void Interruptions::note(const Envelope& envelope, std::string_view line) {
  // More than any gateway has open.
  constexpr size_t kMostOpen = size_t{1} << 20U;
  if (envelope.type == "result") {
    open_.erase(std::string(stored_at(line, "id")));
  } else if (envelope.type == "request") {
    if (open_.size() == kMostOpen) give_up_open_requests();
    if (stored_at(line, "decision") == "allow") open_.emplace(stored_at(line, "id"), envelope.seq);
  } else if (envelope.type == "gateway") {
    give_up_open_requests();
  } else if (envelope.type == "log") {
    note_repair(envelope, line);
  } else if (envelope.type == kCheckpoint) {
    note_checkpoint(envelope, line);
  }
}

// The checkpoints tell of a crash, and not the `recovered` record, which could be cut off.
void Interruptions::note_checkpoint(const Envelope& envelope, std::string_view line) {
  const uint64_t seq = envelope.seq;
  const uint64_t first_unsigned =
      std::max(std::exchange(checkpoint_seq_, seq) + 1, verdict_.first_seq);
  if (is_checkpoint(line, Occasion::kClosed)) closed_seq_ = seq;
  if (!is_checkpoint(line, Occasion::kOpened) || seq == verdict_.first_seq ||
      seq == closed_seq_ + 1) {
    return;
  }
  add({.cause = stored_at(line, "adopts") == "true" ? Restart::Cause::kSigningBegan
                                                    : Restart::Cause::kCrash,
       .seq = seq,
       .time = std::string(envelope.time),
       .unsigned_records = seq - first_unsigned});
}

void Interruptions::note_repair(const Envelope& envelope, std::string_view line) {
  const std::string_view action = stored_at(line, "action");
  std::vector<Restart>& restarts = verdict_.restarts;
  if (action == "head_missing") {
    add({.cause = Restart::Cause::kHeadMissing,
         .seq = envelope.seq,
         .time = std::string(envelope.time)});
  } else if (action == "torn_line_set_aside" && !restarts.empty() &&
             restarts.back().seq == checkpoint_seq_) {
    restarts.back().torn_bytes = number_at(line, "bytes");
  }
}

void Interruptions::add(Restart restart) {
  if (++verdict_.restart_count <= Verdict::kMostListed) {
    verdict_.restarts.push_back(std::move(restart));
  }
}

void Interruptions::give_up_open_requests() {
  std::vector<Unfinished>& listed = verdict_.unfinished;
  verdict_.unfinished_count += open_.size();
  if (listed.size() < Verdict::kMostListed) {
    for (const auto& [id, seq] : open_) listed.push_back({seq, id});
    std::ranges::sort(listed, {}, &Unfinished::seq);
    listed.resize(std::min(listed.size(), Verdict::kMostListed));
  }
  open_.clear();
}

}  // namespace exeat::audit

#include "audit/proof/interruptions.h"

#include <algorithm>

#include "audit/members.h"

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
    note_start(envelope, line);
  }
}

void Interruptions::note_start(const Envelope& envelope, std::string_view line) {
  const std::string_view action = stored_at(line, "action");
  std::vector<Restart>& restarts = verdict_.restarts;
  if (action == "torn_line_set_aside" && !restarts.empty() &&
      restarts.back().seq + 1 == envelope.seq) {
    restarts.back().torn_bytes = number_at(line, "bytes");
  }
  Restart restart{.seq = envelope.seq,
                  .time = std::string(envelope.time),
                  .unsigned_records = number_at(line, "unsigned")};
  if (action == "signing_began") {
    restart.cause = Restart::Cause::kSigningBegan;
  } else if (action == "head_missing") {
    restart.cause = Restart::Cause::kHeadMissing;
  } else if (action != "recovered") {
    return;
  }
  if (++verdict_.restart_count <= Verdict::kMostListed) restarts.push_back(std::move(restart));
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

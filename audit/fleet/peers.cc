#include "audit/fleet/peers.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "audit/fleet/stretch.h"
#include "base/diagnostics.h"

namespace exeat::audit {

Peers::Peers(store::Fleet& fleet, std::string own_id, const Query& query)
    : fleet_(fleet),
      own_id_(std::move(own_id)),
      wanted_{.since = query.since,
              .until = query.until,
              .types = fmt::format("{}", fmt::join(query.types, " "))} {}

Result<> Peers::look() {
  const std::vector<store::MemberRow> members = EXEAT_TRY(fleet_.members());
  for (const store::MemberRow& member : members) {
    if (member.id != own_id_) peers_[member.id].end = EXEAT_TRY(fleet_.end_of_copy(member.id)).seq;
  }
  return {};
}

Result<std::string_view> Peers::next_line(const std::string& id, Peer& peer) {
  while (peer.offset >= peer.lines.size()) {
    if (peer.waiting.empty() && peer.fetched < peer.end) {
      wanted_.gateway = id;
      wanted_.after = peer.fetched;
      std::vector<store::StretchRow> rows = EXEAT_TRY(fleet_.stretches(wanted_));
      peer.fetched = rows.empty() ? peer.end : rows.back().last_seq;
      std::ranges::move(rows, std::back_inserter(peer.waiting));
    }
    if (peer.waiting.empty()) return "";
    Result<std::string> lines = lines_of(peer.waiting.front());
    peer.waiting.pop_front();
    // A damaged log is when the rest of it is needed most.
    if (!lines) {
      report(fmt::format("gateway {}: {}; run 'exeat audit verify'", id, lines.error().message));
    }
    peer.lines = lines ? std::move(*lines) : "";
    peer.offset = 0;
  }
  const std::string_view rest = std::string_view(peer.lines).substr(peer.offset);
  return rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
}

Result<> Peers::give(std::string_view until, const Visitor& visit) {
  while (true) {
    Peer* first = nullptr;
    std::string_view first_line;
    std::string_view first_time;
    for (auto& [id, peer] : peers_) {
      const std::string_view line = EXEAT_TRY(next_line(id, peer));
      if (line.empty()) continue;
      const std::string_view time =
          read_envelope(line.substr(0, line.size() - 1)).value_or(Envelope()).time;
      if (first != nullptr && time >= first_time) continue;
      first = &peer;
      first_line = line;
      first_time = time;
    }
    if (first == nullptr || (!until.empty() && first_time > until)) return {};
    first->offset += first_line.size();
    EXEAT_TRY(visit(first_line.substr(0, first_line.size() - 1)));
  }
}

}  // namespace exeat::audit

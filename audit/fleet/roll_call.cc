#include "audit/fleet/roll_call.h"

#include "audit/chain.h"
#include "base/json.h"

namespace exeat::audit {

void RollCall::take_if_due(std::span<const store::MemberRow> members, Log& log, Instant now) {
  store::Keys live;
  json::object peers;
  for (const store::MemberRow& each : members) {
    if (each.id == log.gateway() || each.state == store::kRetired) continue;
    if (each.state == store::kLive) live.insert(each.id);
    if (each.state == store::kLive || live_.contains(each.id)) peers[each.id] = each.recorded;
  }
  if (live == live_ && (now < due_ || live.empty())) return;
  Batch batch;
  batch.add("fleet").text("action", "roll_call").json("peers", json::serialize(peers));
  if (!log.append_without_waiting(batch)) return;
  live_ = std::move(live);
  due_ = now + std::chrono::hours(1);
}

std::map<std::string, uint64_t> read_roll_call(std::string_view line) {
  std::map<std::string, uint64_t> reached;
  if (read_envelope(line).value_or(Envelope()).type != "fleet") return reached;
  const Result<json::value> record = parse_json(line);
  const json::value* const peers = record ? member(*record, "peers") : nullptr;
  if (peers == nullptr || !peers->is_object()) return reached;
  for (const json::key_value_pair& peer : peers->get_object()) {
    reached[peer.key()] = integer_at(*peers, peer.key()).value_or(0);
  }
  return reached;
}

std::optional<Retirement> read_retirement(std::string_view line) {
  if (read_envelope(line).value_or(Envelope()).type != "fleet") return std::nullopt;
  const Result<json::value> record = parse_json(line);
  if (!record || view_at(*record, "action") != "retired") return std::nullopt;
  return Retirement{text_at(*record, "peer"),
                    static_cast<uint64_t>(integer_at(*record, "last_seq").value_or(0))};
}

}  // namespace exeat::audit

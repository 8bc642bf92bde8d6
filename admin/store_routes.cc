// The store, and the gateways that share it.

#include <algorithm>

#include "admin/routes.h"
#include "base/ascii.h"
#include "base/text.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

Result<json::object> describe_member(const store::MemberRow& member, const gateway::Seat& seat) {
  const uint64_t copied = EXEAT_TRY(seat.fleet->end_of_copy(member.id)).seq;
  return json::object{{"id", as_text(member.id)},
                      {"host", as_text(member.host)},
                      {"state", member.state},
                      {"seen", format_time(member.seen)},
                      {"version", as_text(member.version)},
                      {"revision", as_text(member.revision)},
                      {"grace", format_duration(member.grace)},
                      {"recorded", std::max(member.recorded, copied)},
                      {"copied", copied}};
}

}  // namespace

Outcome describe_store(Call& call) {
  const gateway::Seat& seat = call.gateway.seat();
  json::array gateways;
  if (seat.fleet != nullptr) {
    call.status = 503;
    const std::vector<store::MemberRow> members = EXEAT_TRY(seat.fleet->members());
    for (const store::MemberRow& member : members) {
      gateways.push_back(EXEAT_TRY(describe_member(member, seat)));
    }
  }
  return json::object{{"kind", seat.fleet != nullptr ? "postgres" : "sqlite"},
                      {"location", as_text(call.gateway.store().location())},
                      {"gateway", call.gateway.log().gateway()},
                      {"gateways", std::move(gateways)}};
}

Outcome retire_gateway(Call& call) {
  const gateway::Seat& seat = call.gateway.seat();
  const std::vector<store::MemberRow> members =
      seat.fleet != nullptr ? EXEAT_TRY(seat.fleet->members()) : std::vector<store::MemberRow>();
  const auto member =
      std::ranges::find(members, to_upper(trim(call.subject)), &store::MemberRow::id);
  if (member == members.end()) {
    return call.found(Outcome(fail("there is no gateway '{}'; `exeat store status` lists them",
                                   printable(call.subject))));
  }
  const store::MemberRow retired = EXEAT_TRY(call.gateway.retire(*member, call.caller.actor));
  return EXEAT_TRY(describe_member(retired, seat));
}

}  // namespace exeat::admin

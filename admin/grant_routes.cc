#include <algorithm>

#include "admin/routes.h"
#include "base/ascii.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

json::object describe(Call& call, const store::GrantRow& row) {
  const auto sandbox = call.gateway.registry().find(row.sandbox);
  return {{"id", row.id},
          {"credential", row.credential},
          {"sandbox", row.sandbox},
          {"sandbox_name", text_or_null(sandbox ? (*sandbox)->row.name : "")},
          {"opened", format_time(row.opened)},
          {"expires", time_or_null(row.expires)},
          {"uses", row.uses ? json::value(*row.uses) : json::value()},
          {"for_command", row.for_command},
          {"actor", row.actor}};
}

}  // namespace

Outcome list_grants(Call& call) {
  json::array listed;
  for (const auto& entry : call.gateway.grants().rows()) {
    listed.push_back(describe(call, entry.second));
  }
  return listed;
}

Outcome open_grant(Call& call) {
  const json::value& body = call.body;
  gateway::Grants::Wish wish{.sandbox = text_at(body, "sandbox"),
                             .credential = text_at(body, "credential"),
                             .uses = integer_at(body, "uses"),
                             .for_command = flag_at(body, "for_command"),
                             .actor = call.caller.actor};
  EXEAT_TRY(call.about("sandbox", call.gateway.registry().find(wish.sandbox)));
  if (member(body, "for") != nullptr) wish.time = EXEAT_TRY(parse_duration(text_at(body, "for")));
  const store::GrantRow row =
      EXEAT_TRY(call.about(wish.time || wish.uses || wish.for_command ? "credential" : "for",
                           call.gateway.grants().open(wish)));
  if (row.for_command) call.caller.grants.push_back(row.id);
  return describe(call, row);
}

Outcome close_grant(Call& call) {
  const bool is_own = std::erase(call.caller.grants, call.subject) > 0;
  if (!call.gateway.grants().rows().contains(to_upper(call.subject))) call.status = 404;
  // Its time may have run out before its command did.
  if (!is_own || call.gateway.grants().rows().contains(call.subject)) {
    EXEAT_TRY(call.gateway.grants().close(call.subject, is_own ? "command_ended" : "closed",
                                          call.caller.actor));
  }
  return json::object{{"id", call.subject}};
}

}  // namespace exeat::admin

// The requests that wait for a yes.

#include <utility>

#include "admin/routes.h"
#include "base/text.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

using gateway::Approvals;

json::object describe(const Approvals::Pending& pending, size_t most_body) {
  const gateway::Petition& petition = pending.petition;
  json::array headers;
  for (const auto& [name, value] : petition.headers) {
    headers.push_back(json::object{{"name", as_text(name)}, {"value", as_text(value)}});
  }
  json::object described = summary_of(pending);
  described["url"] = as_text(petition.url);
  described["preview"] =
      json::object{{"headers", std::move(headers)},
                   {"body", as_text(petition.body.substr(0, most_body))},
                   {"is_cut", petition.body_is_cut || petition.body.size() > most_body},
                   {"opens_a_stream", petition.opens_a_stream}};
  return described;
}

Result<const Approvals::Pending*> subject_of(Call& call) {
  return call.found(call.gateway.approvals().find(call.subject));
}

}  // namespace

Outcome list_approvals(Call& call) {
  constexpr size_t kListedBodyBytes = 2048;
  json::array listed;
  for (const auto& entry : call.gateway.approvals().pending()) {
    listed.push_back(describe(entry.second, kListedBodyBytes));
  }
  return listed;
}

Outcome show_approval(Call& call) { return describe(*EXEAT_TRY(subject_of(call)), SIZE_MAX); }

Outcome approve_request(Call& call) {
  const Approvals::Pending& pending = *EXEAT_TRY(subject_of(call));
  json::object answer = summary_of(pending);
  EXEAT_TRY(call.gateway.approvals().approve(pending, view_at(call.body, "scope") == "sandbox",
                                             call.caller.actor));
  return answer;
}

Outcome deny_request(Call& call) {
  const Approvals::Pending& pending = *EXEAT_TRY(subject_of(call));
  json::object answer = summary_of(pending);
  EXEAT_TRY(call.gateway.approvals().deny(pending, printable(view_at(call.body, "message")),
                                          call.caller.actor));
  return answer;
}

}  // namespace exeat::admin

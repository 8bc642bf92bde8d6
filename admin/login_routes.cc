#include "admin/routes.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

Error no_login() { return fail("no sign-in was started on this connection"); }

}  // namespace

Outcome start_login(Call& call) {
  const json::value& body = call.body;
  gateway::Login::Wish wish{text_at(body, "credential"), text_at(body, "user"),
                            flag_at(body, "device"), text_at(body, "redirect_url"),
                            call.caller.actor};
  call.caller.login = EXEAT_TRY(call.gateway.start_login(std::move(wish)));
  return describe_login(call);
}

Outcome describe_login(Call& call) {
  if (!call.caller.login) return no_login();
  const gateway::Login::Progress& progress = call.caller.login->progress();
  if (progress.outcome) EXEAT_TRY(*progress.outcome);
  return json::object{{"url", text_or_null(progress.url)},
                      {"code", text_or_null(progress.code)},
                      {"redirect_url", text_or_null(progress.redirect_url)},
                      {"done", progress.outcome.has_value()}};
}

Outcome answer_login(Call& call) {
  if (!call.caller.login) return no_login();
  EXEAT_TRY(call.caller.login->answer(text_at(call.body, "query")));
  return describe_login(call);
}

}  // namespace exeat::admin

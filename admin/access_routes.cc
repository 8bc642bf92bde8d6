// Who may call: tokens, and consoles.

#include <algorithm>
#include <memory>
#include <string>

#include "admin/routes.h"
#include "admin/services.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

json::object describe(const store::TokenRow& row) {
  return {{"name", row.name},
          {"role", row.role},
          {"created", format_time(row.created)},
          {"expires", time_or_null(row.expires)},
          {"actor", row.actor}};
}

}  // namespace

Outcome list_tokens(Call& call) {
  json::array listed;
  for (const store::TokenRow& row : call.gateway.api_tokens().rows()) {
    listed.push_back(describe(row));
  }
  return listed;
}

Outcome create_token(Call& call) {
  store::TokenRow row{.name = text_at(call.body, "name"),
                      .role = text_at(call.body, "role"),
                      .actor = call.caller.actor};
  if (member(call.body, "ttl") != nullptr) {
    const Duration time = EXEAT_TRY(parse_duration(view_at(call.body, "ttl")));
    if (time == Duration::zero()) {
      return call.refuse("ttl", fail("the ttl is zero; leave it out for none"));
    }
    row.expires = wall_now() + time;
  }
  const std::string token = EXEAT_TRY(call.about("name", call.gateway.api_tokens().create(row)));
  json::object answer = describe(row);
  answer["token"] = token;
  return answer;
}

Outcome remove_token(Call& call) {
  gateway::ApiTokens& tokens = call.gateway.api_tokens();
  if (std::ranges::count(tokens.rows(), call.subject, &store::TokenRow::name) == 0) {
    call.status = 404;
  }
  EXEAT_TRY(tokens.remove(call.subject, call.caller.actor));
  return json::object{{"name", call.subject}};
}

Outcome describe_caller(Call& call) {
  return json::object{{"actor", as_text(call.caller.actor)}, {"role", name_of(call.caller.role)}};
}

Outcome open_console(Call& call) {
  if (call.services == nullptr) return fail("no gateway is running; start one with `exeat serve`");
  const auto port = static_cast<uint16_t>(integer_at(call.body, "port").value_or(0));
  const std::shared_ptr<Console> console =
      EXEAT_TRY(call.about("port", call.services->open_console(port, call.caller.actor)));
  call.caller.console = console;
  return json::object{{"url", console->url("token", console->token)},
                      {"one_time_url", console->url("code", console->code)}};
}

Outcome enter_console(Call& call) {
  if (call.caller.role != Role::kVisitor) {
    return fail("only a console's page makes this call, with its one-time code");
  }
  call.caller.console->code.clear();
  return json::object{{"token", call.caller.console->token}};
}

}  // namespace exeat::admin

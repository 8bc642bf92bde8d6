#include <unistd.h>

#include "admin/routes.h"
#include "base/version.h"
#include "gateway/gateway.h"

namespace exeat::admin {

using gateway::Gateway;

Outcome describe_gateway(Call& call) {
  return json::object{{"version", version()},
                      {"pid", getpid()},
                      {"config", call.gateway.config().file},
                      {"revision", call.gateway.config().revision},
                      {"on_demand", call.gateway.role() == Gateway::Role::kOnDemand},
                      {"draining", call.gateway.is_draining()}};
}

Outcome reload(Call& call) {
  EXEAT_TRY(call.gateway.reload(call.caller.actor));
  return describe_gateway(call);
}

// `exeat serve` takes over from a gateway that `exeat run` started. Its sandboxes attach again.
Outcome give_way(Call& call) {
  if (call.gateway.role() != Gateway::Role::kOnDemand) {
    return fail("a gateway is already running in {} (pid {}); stop it, or set EXEAT_HOME",
                call.gateway.home().folder, getpid());
  }
  call.gateway.drain(std::chrono::seconds(2));
  return describe_gateway(call);
}

Outcome describe_ca(Call& call) {
  const gateway::StoredAuthorities& authorities = call.gateway.authorities();
  json::value next;
  if (authorities.next) {
    next = json::object{{"certificate", authorities.next->authority->certificates_pem()},
                        {"takes_over", format_time(authorities.next->takes_over)}};
  }
  return json::object{{"certificate", authorities.trusted_pem()},
                      {"expires", format_time(authorities.signer->expires())},
                      {"next", std::move(next)},
                      {"file", call.gateway.home().ca_certificate()},
                      {"bundle_file", call.gateway.home().ca_bundle()}};
}

Outcome rotate_ca(Call& call) {
  const Duration overlap = EXEAT_TRY(parse_duration(text_at(call.body, "overlap")));
  EXEAT_TRY(call.gateway.rotate_authority(overlap, call.caller.actor));
  return describe_ca(call);
}

}  // namespace exeat::admin

#pragma once

#include <optional>
#include <string>

#include "admin/api.h"
#include "base/clock.h"
#include "base/secret.h"

// What each route of the control API does. api.cc has the table.
namespace exeat::admin {

struct Call {
  gateway::Gateway& gateway;
  Caller& caller;
  Request& request;
  // What stood for the * in the route's path.
  std::string subject;
};

using Outcome = Result<json::value>;

Outcome describe_gateway(Call& call);
Outcome reload(Call& call);
Outcome give_way(Call& call);
Outcome describe_ca(Call& call);
Outcome rotate_ca(Call& call);

Outcome list_secrets(Call& call);
Outcome set_secret(Call& call);
Outcome remove_secret(Call& call);
Outcome import_secrets(Call& call);
Outcome list_versions(Call& call);
Outcome roll_back_secret(Call& call);
Outcome rotate_master_key(Call& call);
Outcome back_up(Call& call);

Outcome list_grants(Call& call);
Outcome open_grant(Call& call);
Outcome close_grant(Call& call);

Outcome start_login(Call& call);
Outcome describe_login(Call& call);
Outcome answer_login(Call& call);

Outcome list_sandboxes(Call& call);
Outcome add_sandbox(Call& call);
Outcome show_sandbox(Call& call);
Outcome revoke_sandbox(Call& call);

Outcome describe_launching(Call& call);
Outcome attach_sandbox(Call& call);
Outcome start_command(Call& call);
Outcome end_command(Call& call);
Outcome note_event(Call& call);
Outcome screen_files(Call& call);
Outcome cut_off_sandbox(Call& call);
Outcome end_sandbox(Call& call);

// Reads the base64 in `object` under "value".
Result<Secret> secret_in(const json::value& object);
json::value text_or_null(std::string_view text);
json::value time_or_null(std::optional<WallTime> time);

}  // namespace exeat::admin

#pragma once

#include "admin/routes.h"
#include "base/json.h"
#include "gateway/control/sandboxes.h"

// What the routes for all sandboxes share with those for launched ones.
namespace exeat::admin {

json::object describe_entry(const gateway::Sandboxes::Entry& entry);
json::object placeholders_of(const gateway::Sandboxes::Entry& entry);

// `body` is the request's member "launch".
Outcome launch_sandbox(Call& call, gateway::Sandboxes::Application application,
                       const json::value& body);

}  // namespace exeat::admin

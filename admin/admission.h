#pragma once

#include <optional>
#include <string>

#include "admin/api.h"
#include "admin/services.h"
#include "gateway/http/http1_parser.h"

namespace exeat::admin {

// What a request on TCP may do, which is settled before its body is read.
struct Admission {
  // If there is one, it is all that the request gets: a refusal, or one of the console's files.
  std::optional<Answer> answer;
  Role role = Role::kNobody;
  std::string actor;
  // Of the API token, if one was shown.
  std::string digest;
};

Admission admit(gateway::Gateway& gateway, const Entrance& entrance,
                const gateway::Http1Head& head);

}  // namespace exeat::admin

#pragma once

#include <span>
#include <string_view>

#include "admin/routes.h"

namespace exeat::admin {

struct Route {
  std::string_view method;
  // As in openapi.json.
  std::string_view path;
  Outcome (*handler)(Call&);
  // Besides the owner, who may call all.
  Role roles;
};

// All that the control API can do, and who may.
std::span<const Route> routes();

}  // namespace exeat::admin

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gateway/gateway.h"

namespace exeat::admin {

// Over all sandboxes.
struct Census {
  uint64_t active = 0;
  // Of those, the ones with both marks.
  uint64_t confined = 0;
  uint64_t connections = 0;
  uint64_t requests = 0;
};
Census census_of(gateway::Gateway& gateway);

// A line for each fault that only a restart mends.
std::vector<std::string> why_unhealthy(gateway::Gateway& gateway);
// A line for each reason to send it no traffic. No line holds a path, since anybody may ask.
std::vector<std::string> why_not_ready(gateway::Gateway& gateway);

// In Prometheus's text format. No label has a value that a sandbox chose.
std::string metrics_text(gateway::Gateway& gateway);

}  // namespace exeat::admin

#pragma once

#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "sandbox-launcher/channel/shape.h"

// Every call that exeat makes to Firecracker, and the means to make it.
namespace exeat::launcher {

struct FirecrackerCall {
  std::string_view method;
  std::string_view path;
  json::object body;
};
using FirecrackerCalls = std::vector<FirecrackerCall>;

// They name the descriptors 3 for the disk, and 4 and 5 for the state and memory that are saved.
FirecrackerCalls calls_to_boot(const Shape& shape);
FirecrackerCalls calls_to_restore();
FirecrackerCalls calls_to_pause();
FirecrackerCalls calls_to_resume();
FirecrackerCalls calls_to_save();

// In turn, until one fails. A monitor may have been broken into, so every wait is bounded.
Result<> make_calls(int socket, const FirecrackerCalls& calls);

}  // namespace exeat::launcher

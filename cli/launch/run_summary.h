#pragma once

#include <string>

#include "base/clock.h"
#include "base/home.h"
#include "base/result.h"

namespace exeat::cli {

// "41 allowed, 1 denied, 1 credential used", counted from the audit log.
Result<std::string> summarize_sandbox(const Home& home, const std::string& id, WallTime since);

}  // namespace exeat::cli

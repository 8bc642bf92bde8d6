#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace exeat::gateway {

// What a platform says about a sandbox, for its own searches. They decide nothing.
using Labels = std::map<std::string, std::string>;

Result<> check_labels(const Labels& labels);
// As store::SandboxRow::labels.
std::string encode_labels(const Labels& labels);

}  // namespace exeat::gateway

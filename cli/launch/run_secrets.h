#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "base/secret.h"

namespace exeat::cli {

// What all the `--secret ENV[@HOST]` options for one variable add up to.
struct RunSecret {
  std::string variable;
  std::vector<std::string> hosts;
  Secret value;
};

// Moves each value out of this process's environment, so that no child inherits it and /proc does
// not show it. Warns of a value that cannot be protected, and refuses one that a label holds.
Result<std::vector<RunSecret>> take_secrets(const std::vector<std::string>& options,
                                            const std::vector<std::string>& labels,
                                            bool from_stdin);

}  // namespace exeat::cli

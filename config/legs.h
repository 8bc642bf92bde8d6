#pragma once

#include <vector>

#include "policy/decision.h"

namespace exeat::config {

// The `allow` rules by which a profile has each leg of the trifecta, in their order. They live as
// long as their RuleSet.
struct Legs {
  using Rules = std::vector<const policy::Rule*>;

  Rules private_data;
  Rules untrusted_content;
  Rules way_out;
  // Those that could bring in an outsider's text without the sandbox getting any mark.
  Rules unmarked;

  bool are_complete() const {
    return !private_data.empty() && !untrusted_content.empty() && !way_out.empty();
  }
};

Legs legs_of(const policy::RuleSet& rules);

}  // namespace exeat::config

#pragma once

#include <string_view>

#include "base/result.h"
#include "config/node.h"
#include "policy/decision.h"

namespace exeat::config {

// `git`, `jsonrpc`, `mcp` or `graphql`.
bool is_body_key(std::string_view key);

// Reads that key of `node`, if it has one, into the pattern of `rule`.
Result<> read_body_pattern(const Node& node, policy::Rule& rule);

// For a rule on bodies, one of `rules`. It may follow another for its place, if their options
// agree.
Result<> check_body_rule_reachable(const policy::Rule& rule, const policy::RuleSet& rules);

}  // namespace exeat::config

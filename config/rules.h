#pragma once

#include <string_view>

#include "config/credentials.h"
#include "config/node.h"
#include "policy/rule.h"

namespace exeat::config {

// A rule's pattern, from a file or a flag.
Result<policy::Rule> parse_rule(policy::Effect effect, std::string_view text);

// For a rule with a credential: fails if it could send that where it may not go.
Result<> check_credential_fits(const policy::Rule& rule);

// One item of a profile's `rules`. `file_name` goes into the rule's source.
Result<policy::Rule> read_rule(const Node& node, const Credentials& credentials,
                               std::string_view file_name);

}  // namespace exeat::config

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "audit/find/search.h"

namespace exeat::audit {

// The conditions of a search, as people type them. Each is empty if it was left out.
struct QueryText {
  std::string sandbox;
  std::string user;
  // Each is NAME=VALUE, or NAME.
  std::vector<std::string> labels;
  std::string host;
  std::string credential;
  std::string decision;
  // With commas between them.
  std::string type;
  std::string id;
  std::string text;
  std::string since;
  std::string until;
  std::string on;
};

struct BadCondition {
  // Of the option or the parameter.
  std::string_view name;
  Error error;
};

Result<Query, BadCondition> parse_query(const QueryText& typed, WallTime now);

// A name as it is, and an id in the capitals that records have.
std::string sandbox_as_stored(std::string_view typed);

}  // namespace exeat::audit

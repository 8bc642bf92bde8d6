#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace exeat::admin {

// openapi.json, which is also what every request is checked against.

std::string_view description_text();

struct Fault {
  // Such as "labels.team" or "allow[2]". Empty if it is the request as a whole.
  std::string field;
  std::string message;
};

// `schema` is in the part of JSON Schema that the requests of openapi.json use.
Result<void, Fault> check_value(const json::value& value, const json::value& schema);

// The members of the query and of a JSON body, as one object that fits the operation. A body that
// is a file's bytes is left out.
Result<json::value, Fault> read_arguments(std::string_view method, std::string_view path,
                                          std::string_view query, std::string_view body);

}  // namespace exeat::admin

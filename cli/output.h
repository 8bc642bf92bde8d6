#pragma once

#include <span>
#include <string_view>

#include "base/json.h"
#include "base/text.h"
#include "cli/commands.h"

namespace exeat::cli {

// Writes to standard output, and gives `status`.
Result<int> print(std::string_view text, int status = kSuccess);
Result<int> print_json(const json::value& value);
// `value` under --json, else `line`.
Result<int> print_outcome(const Context& context, const json::value& value, std::string_view line);
// Reports what the gateway has to say of a secret that it has stored.
void pass_on_warning(const json::value& stored);

// An array of objects: as it is under --json, else as a table of these keys.
Result<int> print_list(const Context& context, const json::value& rows,
                       std::span<const std::string_view> columns);

}  // namespace exeat::cli

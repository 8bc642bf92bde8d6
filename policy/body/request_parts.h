#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/http_message.h"
#include "base/result.h"

// What the readers of bodies need from a head. Errors quote nothing.
namespace exeat::policy {

// In lower case, without parameters. It fails unless there is one, and that means UTF-8.
Result<std::string> media_type_of(const RequestHead& head);

// GET, HEAD or OPTIONS, which no header or query key turns into another method.
bool only_reads(const RequestHead& head);

struct Parameter {
  std::string name;
  std::string value;
};

// Of a query or a form, decoded. It fails for text that servers split or decode differently.
Result<std::vector<Parameter>> parameters_of(std::string_view text);

}  // namespace exeat::policy

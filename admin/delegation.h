#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/secret.h"

namespace exeat::admin {

// A route's work, as a command of exeat's own. So the gateway never parents a VM, and what a guest
// sends is read by a process that has no keys.
struct Delegation {
  enum class Output : uint8_t {
    kJson,
    kVerdict,  // JSON, for which status 1 is an answer too.
    kBytes,
    kPage,     // Bytes, for which status 1 is an answer too once they have begun.
    kRecords,  // A line each, as they come.
    kCommand,  // Of `sandbox exec`.
  };

  // Adds --FLAG for each of these members of `body` that is there. A list repeats the flag, and so
  // does an object, with NAME=VALUE. Each is "field", or "field:flag" where they differ.
  Delegation& with(const json::value& body, std::initializer_list<std::string_view> members);
  // Adds the member as it is.
  Delegation& with_word(const json::value& body, std::string_view field);

  // The field that the command's error is about; may be empty.
  std::string field_in(std::string_view message) const;

  std::vector<std::string> arguments;
  Output output = Output::kJson;
  Secret input;
  // The fields, by their flags and by their values.
  std::map<std::string, std::string> fields;
  std::map<std::string, std::string> values;
  // The first that no command line could carry as it is meant; else empty.
  std::string unfit_field;
  // The field that an error is about, if nothing in it says.
  std::string likely_field;
};

// These are for a sandbox's id. `body` has the members of the route for commands.
Delegation execution_of(const std::string& sandbox, const json::value& body);
Delegation reading_of(const std::string& sandbox, const std::string& path);
Delegation writing_of(const std::string& sandbox, const std::string& path, Secret bytes);

}  // namespace exeat::admin

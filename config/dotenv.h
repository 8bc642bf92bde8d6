#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/secret.h"

namespace exeat::config {

// A .env file, in the dialect that python-dotenv, Node's dotenv, Docker Compose and shells agree
// on. Where they differ in a way that would change a value, it says so and does not guess. No error
// quotes the file.

struct Variable {
  std::string name;
  Secret value;
  size_t line = 0;
  // If it is not empty, the value cannot be trusted, and this says why.
  std::string fault;
};

// In the order of the file. Of two with one name, the later counts. An error starts with its line.
Result<std::vector<Variable>> parse_dotenv(std::string_view bytes);

}  // namespace exeat::config

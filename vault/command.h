#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/secret.h"

namespace exeat::vault {

// A program that prints a secret.
struct Command {
  // Run without a shell.
  std::vector<std::string> words;
  // For errors: what it is, and where the config names it.
  std::string role;
  std::string setting;
  Duration timeout{};
  size_t max_output = 0;
  bool may_prompt = false;
  // Each is NAME=VALUE and a zero byte. Without any, it inherits ours.
  std::optional<std::vector<Secret>> environment;
  std::stop_token stopping;
};

// Returns what it printed. An error quotes neither its output nor its arguments, since either may
// hold the secret.
Result<Secret> run(Command command);

}  // namespace exeat::vault

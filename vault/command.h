#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/secret.h"

namespace exeat::vault {

// A program of the operator's, most often one that prints a secret.
struct Command {
  // Run without a shell.
  std::vector<std::string> words;
  // For errors: what it is, and where the config names it.
  std::string role;
  std::string setting;
  Duration timeout{};
  // With 0, what it prints is dropped.
  size_t max_output = 0;
  // Its standard input, if it is to have one.
  int input = -1;
  bool may_prompt = false;
  // Each is NAME=VALUE. Without any, it inherits ours.
  std::optional<std::vector<Secret>> environment;
  std::stop_token stopping;
};

// Returns what it printed. An error quotes neither its output nor its arguments, since either may
// hold the secret.
Result<Secret> run(Command command);

// For Command::environment: the few of our own variables that a command may see, after `first`.
std::vector<Secret> environment_with(
    const std::vector<std::pair<std::string, std::string_view>>& first);

}  // namespace exeat::vault

#pragma once

#include <string>
#include <vector>

#include "vault/command.h"

namespace exeat::vault {

// Long enough for a person to answer a password manager's prompt.
constexpr Duration kKeyCommandTimeout = std::chrono::seconds(60);

// The most that a key file may hold or a key command may print.
constexpr size_t kMaxKeyTextBytes = 4096;

inline Result<Secret> run_key_command(const std::vector<std::string>& words, Duration timeout) {
  return run({.words = words,
              .role = "the master key command",
              .setting = "vault.key_command",
              .timeout = timeout,
              .max_output = kMaxKeyTextBytes,
              .may_prompt = true});
}

}  // namespace exeat::vault

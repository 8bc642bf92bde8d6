#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace exeat::cli {

// The commands that keep the rules, answer held requests and open the API, as in cli/commands.h.

struct AllowOptions {
  std::string rule;
  std::string from;
  std::string profile;
  std::string sandbox;
  std::string ttl;
  std::string credential;
  std::vector<std::string> marks;
  bool dry_run = false;
};

// Which records `learn` and `replay` read.
struct PastOptions {
  std::string profile;
  std::string sandbox;
  std::string since;
};

struct LearnOptions {
  PastOptions past;
  bool takes_denied = false;
  bool only_new = false;
  bool without_presets = false;
};

struct ReplayOptions {
  PastOptions past;
  std::string file;
  bool fails_on_change = false;
};

struct AnswerOptions {
  std::string id;
  bool for_sandbox = false;
  std::string message;
};

struct TokenOptions {
  std::string name;
  std::string role;
  std::string ttl;
};

struct ConsoleOptions {
  uint16_t port = 0;
  bool opens_no_browser = false;
};

Result<int> allow(const Context& context, const AllowOptions& options);
Result<int> rules_list(const Context& context);
Result<int> rules_remove(const Context& context, const std::string& id);
Result<int> learn(const Context& context, const LearnOptions& options);
Result<int> replay(const Context& context, const ReplayOptions& options);

Result<int> approvals_list(const Context& context);
Result<int> approvals_show(const Context& context, const AnswerOptions& options);
Result<int> approvals_approve(const Context& context, const AnswerOptions& options);
Result<int> approvals_deny(const Context& context, const AnswerOptions& options);

Result<int> token_create(const Context& context, const TokenOptions& options);
Result<int> token_list(const Context& context);
Result<int> token_remove(const Context& context, const std::string& name);
Result<int> console(const Context& context, const ConsoleOptions& options);
// `which` is "config" or "api".
Result<int> print_schema(const Context& context, const std::string& which);

}  // namespace exeat::cli

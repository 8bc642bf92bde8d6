#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/body/act.h"

namespace exeat::policy {

enum class BodyFormat : uint8_t { kGit, kJsonRpc, kGraphql };

// An `allow` matches in exact letter case, and a `deny` or `ask` in any.
enum class LetterCase : uint8_t { kExact, kAny };

// In each, a star stands for any text, slashes included.
using Globs = std::vector<std::string>;

bool matches_glob(std::string_view glob, std::string_view name,
                  LetterCase letters = LetterCase::kExact);
bool matches_any(const Globs& globs, std::string_view name,
                 LetterCase letters = LetterCase::kExact);

// The `git`, `jsonrpc`, `mcp` or `graphql` of a rule: the acts that the rule is about.
struct BodyPattern {
  struct Clause {
    Act::Kind kind;
    Globs names;
    Globs exceptions;
  };

  bool matches(const Act& act, LetterCase letters) const;

  BodyFormat format = BodyFormat::kGit;
  // As it was written, on one line; denials quote it.
  std::string text;
  // The same, in a form that a config can hold.
  std::string yaml;
  std::vector<Clause> clauses;
  // For git: paths with no slash at either end and no ".git".
  Globs repositories{"*"};
};

}  // namespace exeat::policy

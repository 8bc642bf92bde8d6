#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/body/body_pattern.h"
#include "policy/decision.h"

namespace exeat::policy {

enum class Ecosystem : uint8_t { kNpm, kPypi };

// As the ecosystem compares names: in lower case, and for PyPI as PEP 503 has it.
std::string canonical_package(Ecosystem ecosystem, std::string_view name);

// Which packages of one ecosystem may be fetched. It only ever refuses what the rules allow.
class PackageRules {
 public:
  struct Registry {
    Site site;
    // In lower case, with no slash at its end: what stands before the registry's own paths.
    std::string prefix;
  };

  // The names are globs. With no `allowed`, all but the denied are. `source` is as a rule's.
  PackageRules(Ecosystem ecosystem, std::vector<Registry> registries, const Globs& allowed,
               const Globs& denied, const std::string& source);

  // A `deny` that says why, and lives as long as this; else null.
  const Rule* refusal(const Request& request) const;
  // The same for bytes that would pass unread.
  const Rule* bar_to_tunnel(const Host& host) const;

 private:
  const Rule* refusal_at(std::string_view path) const;

  Ecosystem ecosystem_;
  std::vector<Registry> registries_;
  Globs allowed_;
  std::vector<std::pair<std::string, Rule>> denied_;
  Rule unlisted_;
  Rule unreadable_;
};

}  // namespace exeat::policy

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "inspect/finding.h"

namespace exeat::inspect {

enum class Choice : uint8_t {
  kBlock,
  kRedact,
  kLog,
  kOff,
  kMark,  // Log, and mark the sandbox as untrusted.
};

// The group of the secrets that a sandbox could use, and how each one's name starts.
constexpr std::string_view kSecretsGroup = "secrets";
constexpr std::string_view kSecretPrefix = "secret:";

// What a profile, a rule or a preset says about inspection.
struct Choices {
  // By the name of a detector or of a group.
  std::map<std::string, Choice, std::less<>> actions;
  std::optional<Uninspectable> uninspectable;
  // A preset only changes the defaults, so the profile outranks it. A rule outranks the profile.
  bool is_default = false;

  bool operator==(const Choices&) const = default;
};

}  // namespace exeat::inspect

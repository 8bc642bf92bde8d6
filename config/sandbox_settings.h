#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "config/node.h"

namespace exeat::config {

// As they were typed, by key. This is how they travel from a profile to the command that launches.
using SandboxTexts = std::map<std::string, std::string>;

// A profile's key `sandbox`, and the flags of the same names.
struct SandboxSettings {
  std::string isolation = "vm";
  // Empty for the default.
  std::string image;
  bool require_kvm = false;
  // How many wait, booted.
  uint32_t pool = 0;

  uint32_t cpus = 1;
  uint64_t memory = uint64_t{1} << 30U;
  uint64_t disk = uint64_t{4} << 30U;
  uint32_t processes = 1024;

  // For each command.
  std::optional<uint64_t> output;
  std::optional<Duration> timeout;

  std::optional<Duration> lifetime;
  std::optional<Duration> idle_timeout;
  // For an answer from the guest agent.
  Duration patience = std::chrono::seconds(60);

  bool operator==(const SandboxSettings&) const = default;
  // An error names the flag.
  static Result<SandboxSettings> from(const SandboxTexts& texts);
};

Result<SandboxTexts> read_sandbox_texts(const Node& section);

}  // namespace exeat::config

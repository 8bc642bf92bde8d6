#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace exeat::inspect {

enum class Direction : uint8_t { kRequest, kResponse };
enum class Action : uint8_t { kLog, kRedact, kBlock };
enum class Part : uint8_t { kTarget, kHeader, kBody, kTrailer };

// What a finding does to the sandbox, beside what its action does to the message.
enum class Consequence : uint8_t { kNone, kMarkUntrusted, kRevoke };
// Which of the data that cannot be inspected is refused. All of it is recorded.
enum class Uninspectable : uint8_t {
  kLog,       // None.
  kBlock,     // An unknown content coding, and what is broken or past a limit.
  kBlockAll,  // Also formats that are not opened, such as xz or an encrypted zip.
};

std::string_view name_of(Direction direction);
std::string_view name_of(Action action);
std::string_view name_of(Part part);

// It never holds the matched value.
struct Finding {
  // "secret:NAME", "canary:NAME", a built-in detector's name, the name of a profile's pattern, or
  // "uninspected:NAME" for what could not be read.
  std::string detector;
  Direction direction;
  Part part;
  // What was done: a redaction that was impossible shows as kBlock.
  Action action;
  uint32_t count = 1;
  Consequence consequence = Consequence::kNone;
  // Why something could not be read, and the cure. Static text; empty for a match.
  std::string_view cause;
};

// Repeats raise `count`, so that the list stays short whatever is scanned.
using Findings = std::vector<Finding>;

// The finding behind a verdict; null if none blocks.
const Finding* last_blocking(const Findings& findings);
bool has_uninspected(const Findings& findings);

enum class Verdict : uint8_t {
  kPass,           // Possibly after masking.
  kBlock,          // last_blocking() says why.
  kUninspectable,  // A broken or over-limit coding. Nothing more may pass.
  kMalformed,      // A frame that breaks its protocol. The same.
};

}  // namespace exeat::inspect

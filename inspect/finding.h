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
  // "secret:NAME", a built-in detector's name, or the name of a profile's pattern.
  std::string detector;
  Direction direction;
  Part part;
  // What was done: a redaction that was impossible shows as kBlock.
  Action action;
  uint32_t count = 1;
  Consequence consequence = Consequence::kNone;
};

// Repeats raise `count`, so that the list stays short whatever is scanned.
using Findings = std::vector<Finding>;

enum class Verdict : uint8_t {
  kPass,           // Possibly after masking.
  kBlock,          // The last finding with Action::kBlock says why.
  kUninspectable,  // A broken or over-limit coding. Nothing more may pass.
  kMalformed,      // A frame that breaks its protocol. The same.
};

}  // namespace exeat::inspect

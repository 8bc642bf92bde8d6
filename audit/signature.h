#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/signing.h"

// A signed line ends in the members `key` and `sig`. The signature is over all before `,"sig"`.
// That includes `prev`, and so vouches for every earlier record.
namespace exeat::audit {

// What ends `opening`, which is a JSON object without its closing brace, as a signed one.
Result<std::string> signed_ending(std::string_view opening, const Signer& signer);

// Views into a line.
struct Signature {
  // Nothing unless the line ends as signed_ending() makes them.
  static std::optional<Signature> of(std::string_view line);

  // Whether `key` made it. Whose key that is, is for the caller to ask.
  bool holds() const;

  // In base64.
  std::string_view key;
  std::string_view value;
  std::string_view signed_part;
};

// A checkpoint is a signed record that has nothing to tell but why it was written.
constexpr std::string_view kCheckpoint = "checkpoint";

enum class Occasion : uint8_t { kOpened, kInterval, kSealed, kClosed };

std::string_view name_of(Occasion occasion);
// Whether `line` is a checkpoint of that occasion.
bool is_checkpoint(std::string_view line, Occasion occasion);

}  // namespace exeat::audit

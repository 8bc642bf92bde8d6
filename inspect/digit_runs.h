#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "inspect/match.h"

// Nearly all that is looked for is a long run of base64 digits, in either alphabet: tokens, keys,
// base64 itself and hex. Only a twentieth of ordinary text is. So the runs are found once, and each
// search reads only them.
namespace exeat::inspect {

constexpr size_t kShortestBase64Run = 15;
constexpr size_t kShortestHexRun = 22;

// In order. Each list ends with the run that reaches the end of the text, however short that is.
std::vector<Span> find_base64_runs(std::string_view text);
std::vector<Span> find_hex_runs(std::string_view text, std::span<const Span> base64_runs);

}  // namespace exeat::inspect

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace exeat::policy {

// Which bodies of an exchange are kept for the audit log. The last is the first two together.
enum class Capture : uint8_t { kNone, kRequest, kResponse, kBoth };

constexpr Capture operator|(Capture a, Capture b) {
  return static_cast<Capture>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}
constexpr bool includes(Capture all, Capture part) { return (all | part) == all; }

constexpr std::string_view name_of(Capture capture) {
  constexpr auto kNames = std::to_array<std::string_view>({"none", "request", "response", "both"});
  return kNames[static_cast<size_t>(capture)];
}

}  // namespace exeat::policy

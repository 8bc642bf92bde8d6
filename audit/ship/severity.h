#pragma once

#include <cstdint>
#include <string_view>

namespace exeat::audit {

// How much a record matters to whoever watches for trouble.
enum class Severity : uint8_t {
  kRoutine,
  kNotable,  // Something was denied, or found.
  kSerious,  // Records were lost, or may have been.
};

Severity severity_of(std::string_view line);

}  // namespace exeat::audit

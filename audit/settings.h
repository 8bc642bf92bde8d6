#pragma once

#include <cstdint>
#include <optional>

#include "base/clock.h"

namespace exeat::audit {

constexpr uint64_t kMaxSegmentBytes = uint64_t{1} << 30U;

struct Settings {
  // A segment that has reached either is sealed at the next sync.
  uint64_t segment_bytes = uint64_t{64} << 20U;
  Duration segment_age = std::chrono::days(1);
  // Whether a record is on disk before what it tells of is done.
  bool syncs_always = false;
  // Both count from a sealed segment's last record. Absent means never.
  std::optional<Duration> compress_after = std::chrono::minutes(10);
  std::optional<Duration> retention;
};

}  // namespace exeat::audit

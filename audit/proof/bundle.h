#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "audit/files.h"
#include "base/clock.h"

// A bundle is one file with an unbroken stretch of the log, which ends in a checkpoint.
namespace exeat::audit {

// Its first line. It is not signed: what a bundle covers is proved by its own first and last
// record.
struct BundleTitle {
  static std::optional<BundleTitle> parse(std::string_view line);

  uint64_t first_seq = 0;
  Head end;
};

// From `since` on, and before `until`.
struct Period {
  std::optional<WallTime> since;
  std::optional<WallTime> until;
};

struct BundlePlan {
  BundleTitle title;
  // Records of the period that come after the last checkpoint, and so cannot be in it.
  uint64_t unsigned_records = 0;
};

// From the last record before the period to the first checkpoint after it, so that the bundle
// itself shows that it lacks nothing.
Result<BundlePlan> plan_bundle(const std::string& folder, const Period& period);

// Gives each line, without its line end.
Result<> write_bundle(const std::string& folder, const BundleTitle& title,
                      const std::function<Result<>(std::string_view line)>& write);

}  // namespace exeat::audit

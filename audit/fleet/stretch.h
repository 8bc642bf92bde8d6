#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "audit/chain.h"
#include "store/fleet.h"

// Records as a fleet's store has them: a run of lines, compressed, with what a search needs to pass
// it over.
namespace exeat::audit {

class StretchMaker {
 public:
  // It is cut after the line that takes it past this.
  static constexpr size_t kFullBytes = size_t{1} << 20U;

  void add(const Envelope& envelope, std::string_view line);
  bool empty() const { return lines_.empty(); }
  bool is_full() const { return lines_.size() >= kFullBytes; }

  // All but its `packed`. It must not be empty.
  store::StretchRow describe() const;
  // Leaves it empty.
  Result<store::StretchRow> finish();

 private:
  store::StretchRow row_;
  std::string lines_;
  size_t last_line_at_ = 0;
  std::string earliest_;
  std::string latest_;
  std::vector<std::string> types_;
};

// Each has its line end.
Result<std::string> lines_of(const store::StretchRow& row);
// Whether the row's numbers, times and types are those of these lines.
bool fits(const store::StretchRow& row, std::string_view lines);

}  // namespace exeat::audit

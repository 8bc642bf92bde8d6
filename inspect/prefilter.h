#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "inspect/catalogue.h"
#include "inspect/regex.h"
#include "inspect/vectorscan.h"

namespace exeat::inspect {

// Says which RE2 expressions may match a text, in one pass for each engine. It may name too many,
// and names all that an engine failed on, but never too few.
class Prefilter : Pinned {
 public:
  Prefilter(const std::vector<Expression>& expressions, Engine engine);

  std::vector<Candidate> scan(std::string_view text) const;

 private:
  void compile_set(const std::vector<Expression>& expressions);
  void scan_set(std::string_view text, std::vector<Candidate>& candidates) const;

  std::unique_ptr<Vectorscan> vectorscan_;
  // Those offered to it. All are candidates if it fails.
  std::vector<size_t> offered_ids_;
  // The expressions left to RE2. Without a set they are always candidates.
  std::vector<size_t> set_ids_;
  std::optional<RegexSet> set_;
};

}  // namespace exeat::inspect

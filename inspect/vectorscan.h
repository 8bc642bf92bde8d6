#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/pinned.h"

namespace exeat::inspect {

struct Expression {
  std::string text;
  size_t id = 0;
};

struct Candidate {
  static constexpr size_t kAnywhere = std::string_view::npos;

  size_t id = 0;
  // Where the expression's match ends, if that is known.
  size_t end = kAnywhere;
};

// A compiled set of expressions over bytes. Any thread may scan.
class Vectorscan : Pinned {
 public:
  enum class Report : uint8_t { kEveryMatch, kFirstMatch };

  // Null if Vectorscan is not built in, cannot run on this processor, or takes none of the
  // expressions. Those that it takes are removed from `expressions`.
  static std::unique_ptr<Vectorscan> compile(std::vector<Expression>& expressions, Report report);
  // To report every match. Null unless it takes all of the expressions.
  static std::unique_ptr<Vectorscan> compile_all(std::vector<Expression> expressions) {
    auto compiled = compile(expressions, Report::kEveryMatch);
    return expressions.empty() ? std::move(compiled) : nullptr;
  }
  virtual ~Vectorscan() = default;

  // False, with nothing added, if it fails or finds matches so dense that another way is faster.
  virtual bool scan(std::string_view text, std::vector<Candidate>& candidates) const = 0;
};

}  // namespace exeat::inspect

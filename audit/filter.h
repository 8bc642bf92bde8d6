#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "audit/chain.h"
#include "audit/search.h"

namespace exeat::audit {

// Tells which lines a query asks for.
class Filter {
 public:
  explicit Filter(Query query);

  // Times have one width and one zone, so they sort as text.
  bool is_too_old(const Envelope& envelope) const { return envelope.time < since_; }

  // It fails for a line that looks as if it might, and is not JSON.
  Result<bool> matches(const Envelope& envelope, std::string_view line) const;

 private:
  bool may_have_host(std::string_view line) const;

  Query query_;
  // As a line would hold them. These rule most lines out without parsing them.
  std::vector<std::string> pieces_;
  std::string host_text_;
  std::string since_;
};

}  // namespace exeat::audit

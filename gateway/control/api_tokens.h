#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "audit/log.h"
#include "gateway/control/removals.h"
#include "store/store.h"

namespace exeat::gateway {

// The tokens that open the control API over TCP. Only their digests are kept. Belongs to the
// control thread.
class ApiTokens : Pinned {
 public:
  ApiTokens(store::Store& store, Removals& removals, audit::Log& log)
      : store_(store), removals_(removals), log_(log) {}

  Result<> load();

  // Fills in the digest and the time, and gives the token.
  Result<std::string> create(store::TokenRow& row);
  // It is gone even if that could not be stored or recorded.
  Result<> remove(const std::string& name, std::string_view actor);

  // Null unless it is known, and has not expired.
  const store::TokenRow* find_by_digest(const std::string& digest) const;
  const std::vector<store::TokenRow>& rows() const { return rows_; }

 private:
  Result<> record(std::string_view action, const store::TokenRow& row, std::string_view actor);

  store::Store& store_;
  Removals& removals_;
  audit::Log& log_;
  std::vector<store::TokenRow> rows_;
};

// A new one, with a prefix that scanners for leaked keys can look for.
std::string random_api_token();

}  // namespace exeat::gateway

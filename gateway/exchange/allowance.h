#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "gateway/denial.h"
#include "gateway/exchange/target.h"
#include "gateway/exchange/trail.h"
#include "gateway/identity/sandbox.h"
#include "inspect/model/usage_reader.h"

namespace exeat::gateway {

// Holds one request to the quotas of its profile and its rules.
class Allowance : Pinned {
 public:
  using Verdict = Result<void, Denial>;

  static std::vector<policy::QuotasPointer> quotas_of(const config::Profile& profile,
                                                      const Target& target,
                                                      const RequestHead& head);
  // Both must outlive it.
  Allowance(Budgets& budgets, const RequestHead& head) : budgets_(budgets), head_(head) {}
  ~Allowance() { close(); }

  // First, and after each change to the rules. `status` is that of the answer, if one has begun.
  void hold_to(std::vector<policy::QuotasPointer> quotas, bool has_left, uint16_t status);
  // Once the request has passed all else, and before any of it leaves. Later calls do nothing.
  Verdict open();
  // For each piece of the body, before open() too, and before the piece can leave.
  Verdict send(size_t bytes);

  void hear(const ResponseHead& head);
  void hear(std::string_view bytes);
  // The request has ended. `trail` gets its tokens.
  void settle(Trail& trail, bool may_have_left, bool is_complete);

 private:
  void charge(uint64_t tokens);
  void close();

  std::vector<policy::QuotasPointer> quotas_;
  Budgets& budgets_;
  const RequestHead& head_;
  // Of the body, before open().
  uint64_t unpaid_ = 0;
  uint64_t paid_ = 0;
  WallTime opened_;
  uint64_t tokens_ = 0;
  std::optional<inspect::model::UsageReader> reader_;
  uint16_t status_ = 0;
  // Whether it is refused for want of tokens, and whether its answer is read for them.
  bool needs_tokens_ = false;
  bool reads_tokens_ = false;
  bool is_open_ = false;
};

}  // namespace exeat::gateway

#include "gateway/identity/budgets.h"

#include <doctest/doctest.h>

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;
using Measure = policy::Quota::Measure;

constexpr WallTime kStart{1000h};

policy::QuotasPointer quota(Measure measure, uint64_t amount, std::optional<Duration> period,
                            const std::string& name) {
  return std::make_shared<const policy::Quotas>(
      policy::Quotas{name, {{measure, amount, period, name, name}}});
}

TEST_CASE("a period begins with its first use, and a refusal says when it ends") {
  const std::array all{quota(Measure::kRequests, 2, 60s, "rate")};
  Budgets budgets;
  CHECK_FALSE(budgets.open(all, 0, 0, true, kStart));
  CHECK_FALSE(budgets.open(all, 0, 0, true, kStart + 10s));
  CHECK(budgets.open(all, 0, 0, true, kStart + 45s).value_or(Budgets::Excess()).wait == 15s);
  CHECK_FALSE(budgets.open(all, 0, 0, true, kStart + 60s));
  CHECK(budgets.used(all[0]->each[0], kStart + 61s) == 1);
}

TEST_CASE("a request that one quota refuses uses none of another") {
  const std::array all{quota(Measure::kRequests, 5, 60s, "rate"),
                       quota(Measure::kBytesSent, 100, 60s, "bytes")};
  Budgets budgets;
  for (const uint64_t declared : {uint64_t{91}, UINT64_MAX}) {
    const Budgets::Excess excess =
        budgets.open(all, 10, declared, true, kStart).value_or(Budgets::Excess());
    CHECK(excess.text == "bytes");
    CHECK_FALSE(excess.wait);  // It would not fit a whole period.
  }
  CHECK(budgets.used(all[0]->each[0], kStart) == 0);
  CHECK_FALSE(budgets.open(all, 10, 90, true, kStart));
  CHECK_FALSE(budgets.send(all, 90, false, kStart));
  CHECK(budgets.send(all, 1, false, kStart));
}

TEST_CASE("what is used outlives a restart, and two rules with one text count it once") {
  const std::array all{quota(Measure::kTokens, 100, {}, "tokens"),
                       quota(Measure::kTokens, 100, {}, "tokens")};
  Budgets before;
  before.add_tokens(all, 100, kStart);
  std::vector<store::Spending> spent;
  CHECK(before.take_spending("id", spent));
  CHECK_FALSE(before.take_spending("id", spent));
  REQUIRE(spent.size() == 1);
  CHECK(spent[0].row.used == 100);
  Budgets after;
  after.restore(spent[0].row);
  CHECK(after.open(all, 0, 0, true, kStart + 9000h));
  CHECK_FALSE(after.open(all, 0, 0, false, kStart));
}

}  // namespace
}  // namespace exeat::gateway

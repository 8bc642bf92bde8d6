#include "vault/broker/lease.h"

#include "tests/support/scratch.h"
#include "vault/broker/token_memory.h"

namespace exeat::vault {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kRecipe = 7;
constexpr WallTime kStart{24h * 365 * 200};

// A lease, with a vault that has every secret and a network that has nothing.
struct Bench : Minting::Supplier, Courier {
  Result<std::optional<SecretVersion>> look_up(const SecretRef& /*secret*/,
                                               const std::string& /*sandbox*/) override {
    return SecretVersion{.version = 1, .value = Secret("input"), .expires = input_expires};
  }
  Result<CallAnswer> call(const Call& /*call*/) override { return fail("no network"); }

  bool wait() {
    return lease.add_waiter([](const Result<>&) {});
  }

  void take(Duration life) {
    Minting minting(*this, *this, {}, {});
    REQUIRE(minting.secret({"key"}).ok());
    lease.take({.value = Secret("token"), .expires = kStart + life}, kRecipe, minting, kStart);
  }

  void mint(Duration life) {
    wait();
    take(life);
    lease.succeed();
  }

  bool is_usable_after(Duration time) const { return lease.is_usable(kRecipe, kStart + time); }

  std::optional<WallTime> input_expires;
  Lease lease;
};

TEST_CASE_FIXTURE(Bench,
                  "only the first who waits renews, and a token is masked before it is usable") {
  CHECK(wait());
  CHECK_FALSE(wait());
  take(1h);
  CHECK(lease.lend().front().recipe == 0);
  CHECK_FALSE(is_usable_after(0s));
  CHECK(lease.succeed().size() == 2);
  CHECK(lease.lend().front().recipe == kRecipe);
  CHECK_FALSE(lease.is_usable(kRecipe + 1, kStart));
}

TEST_CASE_FIXTURE(Bench,
                  "a token is given up before its end, and with the secret that it is made of") {
  mint(1h);
  CHECK(is_usable_after(54min));
  CHECK_FALSE(is_usable_after(55min));
  mint(40s);
  CHECK(is_usable_after(29s));
  CHECK_FALSE(is_usable_after(30s));
  input_expires = kStart + 10s;
  mint(1h);
  CHECK_FALSE(is_usable_after(10s));
}

TEST_CASE_FIXTURE(Bench, "a change of its secret retires a token, even one that is on its way") {
  mint(1h);
  lease.note_change({{"other"}});
  CHECK(is_usable_after(0s));
  lease.note_change({{"key"}});
  CHECK_FALSE(is_usable_after(0s));

  wait();
  lease.note_change({{"key"}});
  take(1h);
  lease.succeed();
  CHECK_FALSE(is_usable_after(0s));
}

TEST_CASE_FIXTURE(Bench, "doubts cannot push a live token out of the vault's memory") {
  Minting minting(*this, *this, {}, {});
  uint32_t minted = 0;
  for (WallTime now = kStart; now < kStart + 23h; now += 1min) {
    if (minted > 0 && !lease.doubt(now)) continue;
    lease.take({.value = Secret(std::to_string(++minted)), .expires = now + 24h}, kRecipe, minting,
               now);
    lease.succeed();
  }
  CHECK(minted == kMostTokens / 2);
}

TEST_CASE_FIXTURE(Bench, "failures are repeated for longer and longer") {
  for (const Duration pause : {250ms, 500ms, 1000ms, 2000ms, 4000ms, 8000ms, 10000ms, 10000ms}) {
    lease.fail({"down"}, {}, kStart);
    CHECK(lease.failure_at(kStart + pause - 1ms) != nullptr);
    CHECK(lease.failure_at(kStart + pause) == nullptr);
  }
}

}  // namespace

}  // namespace exeat::vault

#include <doctest/doctest.h>

#include "gateway/exchange/denial_budget.h"
#include "gateway/exchange/range_window.h"
#include "gateway/exchange/target.h"
#include "gateway/identity/sandbox.h"
#include "tests/gateway/transcript.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

// The authority that the origin would get, or the reason why it gets nothing.
std::string locate(std::string_view authority, const Approach& approach,
                   std::optional<Scheme> scheme = {}) {
  RequestHead head = request_for("GET");
  head.authority = authority;
  head.scheme = scheme;
  const Result<Target, Denial> target = find_target(head, approach);
  if (!target) return std::string(name_of(target.error().reason));
  respell_authority(head, *target);
  const Result<void, Denial> agreed = check_agreement(*target, approach);
  return agreed ? head.authority : std::string(name_of(agreed.error().reason));
}

TEST_CASE("CONNECT, the server name and Host must agree") {
  const std::optional<Host> host = Host::parse("a.test");
  const Approach tunnel{.secure = true, .requested_host = host, .server_name = host, .port = 443};
  CHECK(locate("A.Test.", tunnel) == "a.test");
  CHECK(locate("a.test:443", tunnel) == "a.test:443");
  CHECK(locate("b.test", tunnel) == "host_mismatch");
  CHECK(locate("a.test:8443", tunnel) == "host_mismatch");
  CHECK(locate("b.test", {.secure = true, .server_name = host}) == "host_mismatch");
  CHECK(locate("b.test", {.requested_host = host}) == "host_mismatch");
  CHECK(locate("", tunnel) == "bad_request");
  CHECK(locate("b.test@a.test", tunnel) == "bad_request");
  CHECK(locate("a.test", tunnel, Scheme::kHttp) == "bad_request");
  CHECK(locate("a.test", {}, Scheme::kHttps) == "bad_request");
  CHECK(locate("a.test", {.may_name_https = true}, Scheme::kHttps) == "a.test");
}

// What the origin is asked for.
std::string widened(std::string_view range) {
  RequestHead head = request_for("GET");
  head.fields.add("Range", range);
  RangeWindow::widen(head, 5);
  return head.fields.joined("range");
}

// What the client gets of the letters `first` to `last` of the alphabet.
std::string narrowed(std::string_view range, size_t first, size_t last) {
  constexpr std::string_view kResource = "abcdefghijklmnopqrstuvwxyz";
  RequestHead request = request_for("GET");
  request.fields.add("Range", range);
  RangeWindow window = RangeWindow::widen(request, 5).value();
  ResponseHead head{.status = 206, .body = {true, last - first + 1}};
  head.fields.add("Content-Range", fmt::format("bytes {}-{}/26", first, last));
  if (window.narrow(head) == RangeWindow::Fit::kUnreadable) return "unreadable";
  std::string body;
  for (size_t i = first; head.body.follows && i <= last; ++i) {
    body += window.trim(kResource.substr(i, 1));
  }
  CHECK(head.body.length == body.size());
  return fmt::format("{} {} {}", head.status, head.fields.joined("content-range"), body);
}

TEST_CASE("a range is widened for the origin") {
  CHECK(widened("bytes=10-12") == "bytes=5-17");
  CHECK(widened("Bytes = 2 - 3") == "bytes=0-8");
  CHECK(widened("bytes=10-") == "bytes=5-");
  CHECK(widened("bytes=-3") == "bytes=-8");
  CHECK(widened("items=0-9") == "items=0-9");
  for (const std::string_view odd :
       {"bytes=0-1,4-5", "bytes=5-2", "bytes=-", "bytes=3", "bytes 0-1"}) {
    CHECK(widened(odd).empty());
  }
}

TEST_CASE("and trimmed again for the client") {
  CHECK(narrowed("bytes=10-12", 5, 17) == "206 bytes 10-12/26 klm");
  CHECK(narrowed("bytes=24-99", 19, 25) == "206 bytes 24-25/26 yz");
  CHECK(narrowed("bytes=23-", 18, 25) == "206 bytes 23-25/26 xyz");
  CHECK(narrowed("bytes=-2", 19, 25) == "206 bytes 24-25/26 yz");
  CHECK(narrowed("bytes=26-", 21, 25) == "416 bytes */26 ");
}

TEST_CASE("bytes that came without their margin do not pass") {
  CHECK(narrowed("bytes=10-20", 5, 17) == "206 bytes 10-12/26 klm");
  CHECK(narrowed("bytes=10-12", 5, 14) == "unreadable");
  CHECK(narrowed("bytes=10-12", 6, 17) == "unreadable");
}

TEST_CASE("a flood of denials is counted, and costs a neighbour nothing") {
  DenialBudget budget;
  const Instant start;
  int recorded = 0;
  for (int i = 0; i < 1500; ++i) recorded += budget.spend("1", "loud", start) ? 1 : 0;
  CHECK(recorded == 1000);
  CHECK(budget.spend("2", "quiet", start));

  std::string summaries;
  const auto summarise = [&](const std::string& /*id*/, const std::string& name, int64_t count) {
    summaries += fmt::format("{} {};", name, count);
  };
  budget.settle(start + 1s, summarise);
  budget.settle(start + 2s, summarise);
  CHECK(summaries == "loud 500;");
  CHECK(budget.spend("1", "loud", start + 2s));
}

TEST_CASE("a charge stops at the limit, can always shrink, and is given back") {
  Usage::Meter meter = 0;
  {
    Charge first(meter);
    Charge second(meter);
    CHECK(first.set(7, 10));
    CHECK_FALSE(second.set(4, 10));
    CHECK(second.set(3, 10));
    CHECK(first.set(6, 1));
    CHECK(meter == 9);
  }
  CHECK(meter == 0);
}

}  // namespace
}  // namespace exeat::gateway

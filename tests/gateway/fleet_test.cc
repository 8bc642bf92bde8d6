#include <doctest/doctest.h>

#include <array>

#include "gateway/entry/proxy_header.h"
#include "gateway/fleet/roll.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

store::MemberRow member_at(const std::string& id, int64_t applied,
                           std::string_view state = store::kLive) {
  return {.id = id, .grace = 10s, .applied = applied, .state = std::string(state)};
}

TEST_CASE("a change binds when every other live gateway has acted on it") {
  std::array members{member_at("self", 0), member_at("a", 7), member_at("b", 0, store::kSilent)};
  CHECK(binds_all(members, "self", 7));
  CHECK_FALSE(binds_all(members, "self", 8));
  CHECK_FALSE(is_heard(members, "self", 8));
  members[1].silence = 2s;
  CHECK(is_heard(members, "self", 8));
  CHECK_FALSE(binds_all(members, "self", 8));
}

TEST_CASE(
    "a gateway is overdue a grace after its last beat was seen, whatever the database's clock") {
  const Instant start;
  std::array members{member_at("a", 0)};
  members[0].silence = 100h;
  Roll roll;
  roll.note(members, start);
  roll.note(members, start + 9s);
  CHECK_FALSE(roll.is_overdue(members[0], start + 10s));
  CHECK(roll.is_overdue(members[0], start + 11s));
  SUBCASE("it beats") { ++members[0].beats; }
  SUBCASE("the database was away") { roll.forget(); }
  roll.note(members, start + 11s);
  CHECK_FALSE(roll.is_overdue(members[0], start + 21s));
  CHECK(roll.is_overdue(members[0], start + 22s));
}

const std::string kBinary = "\r\n\r\n\0\r\nQUIT\n"s;

TEST_CASE("a PROXY header is read once it is whole, and no further") {
  const std::array<std::pair<std::string, std::string>, 7> cases{{
      {"PROXY TCP4 10.1.2.3 192.0.2.1 65535 0\r\n", "10.1.2.3"},
      {"PROXY TCP6 2001:db8::7 ::1 1 2\r\n", "2001:db8::7"},
      {"PROXY UNKNOWN whatever follows\r\n", ""},
      {kBinary + "\x21\x11\0\x0f\x0a\1\2\3\xc0\0\2\1\0\1\0\2\4\0\0"s, "10.1.2.3"},
      {kBinary + "\x21\x21\0\x24"s + std::string(15, '\0') + '\1' + std::string(20, '\2'), "::1"},
      {kBinary + "\x20\x11\0\x0c"s + std::string(12, '\1'), ""},
      {kBinary + "\x21\0\0\0"s, ""},
  }};
  for (const auto& [bytes, source] : cases) {
    for (size_t size = 0; size < bytes.size(); ++size) {
      CHECK_FALSE(read_proxy_header(bytes.substr(0, size))->has_value());
    }
    const ProxyHeader header = read_proxy_header(bytes + "GET / HTTP/1.1\r\n")->value();
    CHECK(header.size == bytes.size());
    CHECK((header.source ? header.source->to_string() : "") == source);
  }
}

TEST_CASE("what is not a PROXY header is refused") {
  for (const std::string& bytes :
       {"GET /"s, "\x16\3\1"s, "PROXY TCP4 ::1 ::1 1 2\r\n"s, "PROXY TCP4 10.0.0.1 10.0.0.2 1\r\n"s,
        "PROXY TCP4 10.0.0.1 10.0.0.2 1 65536\r\n"s, "PROXY TCP4 10.0.0.1 10.0.0.2 1 2 3\r\n"s,
        "PROXY UDP4 10.0.0.1 10.0.0.2 1 2\r\n"s, "PROXY TCP4  10.0.0.1 10.0.0.2 1 2\r\n"s,
        "PROXY UNKNOWN " + std::string(100, 'x'), kBinary + "\x11\x11\0\0"s,
        kBinary + "\x22\x11\0\0"s, kBinary + "\x21\x11\0\4\1\2\3\4"s}) {
    CAPTURE(bytes);
    CHECK_FALSE(read_proxy_header(bytes).ok());
  }
}

}  // namespace
}  // namespace exeat::gateway

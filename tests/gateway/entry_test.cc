#include <doctest/doctest.h>

#include "base/encoding.h"
#include "gateway/entry/dns_answer.h"
#include "gateway/entry/opening.h"
#include "gateway/entry/proxy_token.h"
#include "gateway/identity/name_book.h"

namespace exeat::gateway {
namespace {

using namespace std::string_literals;

std::string query(std::string_view labels, char type) {
  return "id\1\0\0\1\0\0\0\0\0\0"s + std::string(labels) + "\0\0"s + type + "\0\1"s;
}

std::string answer_to(std::string_view query) { return answer_dns_query(query, made_up_address); }

constexpr char kTypeA = 1;

TEST_CASE("every name has one made-up address") {
  const std::string answer = answer_to(query("\1x\4test", kTypeA));
  CHECK(to_hex(answer.substr(0, answer.size() - 3)) ==
        "696481800001000100000000"
        "017804746573740000010001"
        "c00c000100010000012c0004c6");
  const auto address_of = [](std::string_view labels) {
    const std::string whole = answer_to(query(labels, kTypeA));
    return whole.substr(whole.size() - 4);
  };
  CHECK(address_of("\1x\4test")[1] / 2 == 9);
  CHECK(address_of("\1x\4test") == address_of("\1X\4TEST"));
  CHECK(address_of("\1x\4test") != address_of("\1y\4test"));
}

TEST_CASE("other types of record have none") {
  constexpr char kTypeTxt = 16;
  CHECK(to_hex(answer_to(query("\1x", kTypeTxt))) == "69648180000100000000000001780000100001");
}

TEST_CASE("what is not one whole question gets no answer") {
  const std::string whole = query("\1x\4test", kTypeA);
  for (size_t size = 0; size < whole.size(); ++size) {
    CHECK(answer_to(whole.substr(0, size)).empty());
  }
  CHECK(answer_to(answer_to(whole)).empty());
  CHECK(answer_to(query("\xC0\x0C", kTypeA)).empty());  // A name that points at itself.
}

TEST_CASE("a protocol is known by its first bytes") {
  CHECK(recognise_opening("\x16") == Opening::kTls);
  CHECK(recognise_opening("\r\nGET /") == Opening::kHttp1);
  CHECK(recognise_opening("PROPFIND /") == Opening::kHttp1);
  CHECK(recognise_opening("PRI * HTTP/2.0") == Opening::kHttp2);
  for (const char* start : {"P", "PRI", "SSH", "\r\n"}) {
    CHECK(recognise_opening(start) == Opening::kUndecided);
  }
  for (const std::string& other :
       {"SSH-2.0-x y"s, "\0\0\0\x08"s, "*1\r\n"s, std::string(64, 'A'), std::string(64, '\n')}) {
    CHECK(recognise_opening(other) == Opening::kOther);
  }
}

TEST_CASE("the token is found however a client sends it") {
  CHECK(proxy_token("Basic " + to_base64("anyone:token")) == "token");
  CHECK(proxy_token("basic  " + to_base64("token:")) == "token");
  CHECK(proxy_token("Bearer token") == "token");
  CHECK(proxy_token("Basic !").empty());
  CHECK(proxy_token("Digest token").empty());
  CHECK(proxy_token("").empty());
}

}  // namespace
}  // namespace exeat::gateway

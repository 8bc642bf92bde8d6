#include "audit/foreign_members.h"

#include <doctest/doctest.h>

#include <string>

namespace exeat::audit {
namespace {

TEST_CASE("another process's members are taken if they are plain JSON") {
  CHECK(are_fit_members(R"(,"id":"r","n":1,"path":"/\"type\":","acts":[{"type":"\u00e9"}])"));
}

TEST_CASE("no member may stand in for the envelope, or break its line") {
  for (const std::string members :
       {R"(,"type":"approval")", R"(,"a":1,"seq":1)", R"(,"a":{},"sig":"")", R"(,"Type":"x")",
        R"(,"t\u0079pe":"x")", R"(,"a":1}{"b":2)", R"(,"a":1} )", R"(,"a":")", ",garbage", ",",
        ", ", "", R"("a":1)", ",\"a\":\r1", ",\"a\":\"\xC3\xA9\""}) {
    CHECK_MESSAGE(!are_fit_members(members), members);
  }
}

}  // namespace
}  // namespace exeat::audit

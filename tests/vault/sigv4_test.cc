#include "vault/broker/sigv4.h"

#include "base/digest.h"
#include "base/json.h"
#include "tests/support/scratch.h"

namespace exeat::vault {
namespace {

using testing::must;

TEST_CASE("signatures are those of AWS's published examples") {
  const json::value suite = must(parse_json(testing::contents(SIGV4_EXAMPLES)));
  const json::array& examples = suite.at("examples").as_array();
  REQUIRE(examples.size() == 29);
  for (const json::value& example : examples) {
    INFO(text_at(example, "name"));
    RequestHead head{.method = text_at(example, "method"),
                     .authority = "example.amazonaws.com",
                     .target = text_at(example, "target")};
    std::string names;
    for (const json::value& header : example.at("headers").as_array()) {
      head.fields.add(header.at(0).as_string(), header.at(1).as_string());
      names.append(header.at(0).as_string()) += ';';
    }
    const std::string payload = sha256(view_at(example, "body")).hex();
    if (flag_at(example, "signs_body")) head.fields.add("x-amz-content-sha256", payload);

    const Signature signature =
        sign_v4(head, {"AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
                       view_at(example, "session"), "us-east-1", "service", names, payload,
                       parse_time("2015-08-30T12:36:00Z").value()});
    CHECK(signature.date == "20150830T123600Z");
    CHECK(signature.authorization.reveal().ends_with("Signature=" + text_at(example, "signature")));
  }
}

}  // namespace
}  // namespace exeat::vault

#include <doctest/doctest.h>

#include "base/ascii.h"
#include "base/encoding.h"
#include "tests/inspect/harness.h"

namespace exeat::inspect::test {
namespace {

Rules redacting(const std::string& expression) {
  return {.patterns = {{.name = "p", .expression = expression, .action = Action::kRedact}}};
}

struct Request {
  std::string method = "GET";
  std::string host = "a.test";
  std::string target = "/";
  std::string name = "Accept";
  std::string value = "*/*";
  bool own_credentials = false;
  Rules rules;

  // What leaves, or else the findings. Both engines must agree.
  std::string judged() const {
    const std::string result = judged_by(Engine::kFastest);
    CHECK(result == judged_by(Engine::kRe2));
    return result;
  }

  bool passes() const { return judged() == target + " " + name + ": " + value + "\r\n"; }

  std::string judged_by(Engine engine) const {
    Scanning scanning(rules, engine);
    RequestHead head{.method = method, .authority = host, .target = target};
    head.fields.add(name, value);
    const Host parsed = Host::parse(host).value_or(Host());
    if (scanning.inspector().request_head(head, parsed, own_credentials) != Verdict::kPass) {
      return summary(scanning.findings);
    }
    return head.target + " " + std::string(head.fields.lines());
  }
};

TEST_CASE("a secret is blocked in every part of a request head") {
  const std::string key = letters(24);
  const Rules rules{.secrets = {key}};
  const std::string in_target = "secret:key target block 1";
  const std::string in_header = "secret:key header block 1";
  CHECK(Request{.rules = rules}.passes());
  CHECK(Request{.method = key, .rules = rules}.judged() == in_target);
  CHECK(Request{.host = to_lower(key) + ".a.test", .rules = rules}.judged() == in_target);
  CHECK(Request{.host = to_upper(key) + ".a.test", .rules = rules}.judged() == in_target);
  CHECK(Request{.target = "/" + key, .rules = rules}.judged() == in_target);
  CHECK(Request{.target = "/?q=" + percent_encode(kKey)}.judged() == in_target);
  CHECK(Request{.name = key, .rules = rules}.judged() == in_header);
  CHECK(Request{.value = key, .rules = rules}.judged() == in_header);
  const std::string basic = "Basic " + to_base64("u:" + std::string(kKey));
  CHECK(Request{.name = "Authorization", .value = basic, .own_credentials = true}.judged() ==
        in_header);
}

TEST_CASE("a token may go to its issuer, in an authentication header or the query") {
  const std::string token = github_token();
  const std::string in_header = "github-token header block 1";
  for (const std::string& value : {"Bearer " + token, "basic " + to_base64("git:" + token)}) {
    const auto to = [&value](const std::string& host) {
      return Request{.host = host, .name = "Authorization", .value = value};
    };
    CHECK(to("github.com").passes());
    CHECK(to("api.github.com").passes());
    CHECK(to("notgithub.com").judged() == in_header);
    CHECK(to("github.com.a.test").judged() == in_header);
    CHECK(Request{.host = "github.com", .name = "X-Note", .value = value}.judged() == in_header);
  }
  const std::string presigned = "/o?AWSAccessKeyId=" + aws_key();
  CHECK(Request{.host = "b.s3.amazonaws.com", .target = presigned}.passes());
  CHECK(Request{.target = presigned}.judged() == "aws-access-key target block 1");
  CHECK(Request{.host = "github.com", .target = "/" + token}.judged() ==
        "github-token target block 1");
  CHECK(
      Request{.host = "github.com", .name = "api-key", .value = token + "." + aws_key()}.judged() ==
      "aws-access-key header block 1");
}

TEST_CASE("a sandbox's own credentials pass in authentication headers only") {
  const std::string token = github_token();
  CHECK(Request{.name = "X-Api-Key", .value = token, .own_credentials = true}.passes());
  CHECK_FALSE(Request{.name = "X-Note", .value = token, .own_credentials = true}.passes());
}

TEST_CASE("tokens and patterns are found behind percent-escapes") {
  CHECK(Request{.target = "/?q=" + replaced(github_token(), "_", "%5f")}.judged() ==
        "github-token target block 1");
  CHECK(Request{.target = "/?a=top%20secret&b=top+secret", .rules = redacting("top secret")}
            .judged() == "/?a=" + stars(12) + "&b=" + stars(10) + " Accept: */*\r\n");
}

TEST_CASE("a redaction that would change the meaning of a request blocks") {
  const std::string blocked = "p target block 1";
  CHECK(Request{.target = "/c/id7/x", .rules = redacting(R"(id\d)")}.judged() ==
        "/c/***/x Accept: */*\r\n");
  CHECK(Request{.target = "/c/id7/x", .rules = redacting(R"(id\d/)")}.judged() == blocked);
  CHECK(Request{.target = "/c/../x", .rules = redacting(R"(\.\.)")}.judged() == blocked);
  CHECK(Request{.host = "id7.a.test", .rules = redacting(R"(id\d)")}.judged() == blocked);
  CHECK(Request{.name = "Authorization",
                .value = "Basic " + to_base64("id7:x"),
                .rules = redacting(R"(id\d:)")}
            .judged() == "p header block 1");

  Scanning scanning(redacting(R"(id\d)"));
  CHECK(scanning.inspector().request_text("Bearer") == Verdict::kPass);
  CHECK(scanning.inspector().request_text("id7") == Verdict::kBlock);
}

TEST_CASE("a mask leaves the framing of fields alone") {
  CHECK(Request{.name = "Pin", .value = "1234", .rules = redacting(R"(Pin: \d+\s+)")}.judged() ==
        "/ ***: ****\r\n");
}

TEST_CASE("an echoed secret is masked in the reason, fields and trailers") {
  Scanning scanning;
  const std::string escaped = percent_encode(kKey);
  ResponseHead head{.status = 302, .reason = "Bad " + std::string(kKey)};
  head.fields.add("Location", "/in?k=" + escaped + "&n=1");
  head.fields.add("X-Token", github_token());
  CHECK(scanning.inspector().response_head(head) == Verdict::kPass);
  CHECK(head.reason == "Bad " + stars(kKey.size()));
  CHECK(head.fields[0].value == "/in?k=" + stars(escaped.size()) + "&n=1");
  CHECK(head.fields[1].value == github_token());

  Fields trailers;
  trailers.add("grpc-message", kKey);
  CHECK(scanning.inspector().trailers(kOut, trailers) == Verdict::kBlock);
  CHECK(scanning.inspector().trailers(kIn, trailers) == Verdict::kPass);
  CHECK(trailers[0].value == stars(kKey.size()));
  CHECK(summary(scanning.findings) ==
        "secret:key header redact 2; secret:key trailer block 1; secret:key trailer redact 1");
  CHECK(name_of(scanning.findings[1].direction) == "request");
}

TEST_CASE("text for the record loses whatever any detector matches") {
  Scanning scanning({.patterns = {{.name = "p",
                                   .expression = R"(CUST-\d{8})",
                                   .on_requests = false,
                                   .action = Action::kLog}}});
  const Inspector inspector = scanning.inspector();
  CHECK(inspector.for_the_record("") == "");
  CHECK(inspector.for_the_record("/v1/messages") == "/v1/messages");
  for (const std::string& value :
       {to_lower(kKey), percent_encode(kKey), "sk-ant-api03-" + letters(95),
        replaced(github_token(), "g", "%67"), std::string("CUST%2d12345678"),
        "-----BEGIN " + ("PRIVATE KEY-----\n" + repeat(letters(64) + "\n", 25)) +
            "-----END PRIVATE KEY-----"}) {
    CHECK(inspector.for_the_record("/a/" + value + "/b") == "/a/" + stars(value.size()) + "/b");
  }
  CHECK(scanning.findings.empty());
}

}  // namespace
}  // namespace exeat::inspect::test

#include <doctest/doctest.h>

#include "inspect/model/usage_reader.h"

namespace exeat::inspect::model {
namespace {

using Reports = UsageReader::Reports;

// The same whatever the size of the pieces.
void check_tokens(std::string_view text, uint64_t expected,
                  Reports reports = Reports::kRunningTotals) {
  for (const size_t size : std::initializer_list<size_t>{1, 2, 3, 5, 6, 7, 13, 64, 100'000}) {
    UsageReader reader("", reports);
    for (size_t at = 0; at < text.size(); at += size) reader.feed(text.substr(at, size));
    CAPTURE(size);
    CHECK(reader.input() + reader.output() == expected);
  }
}

TEST_CASE("each provider's report is read") {
  check_tokens(
      R"({"usage":{"input_tokens":1,"cache_creation_input_tokens":2,"cache_read_input_tokens":4,"output_tokens":8}})",
      15);
  check_tokens(
      R"({"usage" : {"prompt_tokens":3,"details":{"a":"}"},"completion_tokens":4,"total_tokens":7}})",
      7);
  check_tokens(R"([{"usageMetadata":{"promptTokenCount":5,"totalTokenCount":9}}])", 9);
  check_tokens(R"({"usage":{"inputTokens":2,"outputTokens":3}})", 5);
}

TEST_CASE("reports are running totals, but over a WebSocket they add up") {
  constexpr std::string_view kTwo =
      R"({"usage":{"input_tokens":5,"output_tokens":1}}{"usage":{"output_tokens":3}})";
  check_tokens(kTwo, 8);
  check_tokens(kTwo, 9, Reports::kEachItsOwn);
}

TEST_CASE("what a model writes neither counts nor hides the report") {
  constexpr std::string_view kReport = R"("usage":{"output_tokens":7}})";
  for (const std::string& before : {std::string(R"({"text":"\"usage\":{\"output_tokens\":99}",)"),
                                    std::string(R"({"text":"\"usage":{"output_tokens":99},)"),
                                    std::string(R"({"usage":null,"a":"usage","usages":{},)"),
                                    std::string(R"({"usage":{"output_tokens":-5},)"),
                                    R"({"usage":{"a":")" + std::string(9000, 'x') + R"("},)",
                                    R"({"a":"usage)" + std::string(9000, 'x') + R"(",)"}) {
    check_tokens(before + std::string(kReport), 7);
  }
}

TEST_CASE("only a call that costs tokens is estimated") {
  for (const char* const path :
       {"/v1/messages", "/V1/%6dessages/", "/openai/deployments/x/chat/completions",
        "/v1beta/models/x:streamGenerateContent"}) {
    CHECK(asks_a_model(path));
  }
  for (const char* const path :
       {"/v1/messages/count_tokens", "/mcp", "/acme/app/git-upload-pack"}) {
    CHECK_FALSE(asks_a_model(path));
  }
}

}  // namespace
}  // namespace exeat::inspect::model

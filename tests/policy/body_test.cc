#include <doctest/doctest.h>

#include "base/digest.h"
#include "base/encoding.h"
#include "policy/body/git_answers.h"
#include "policy/body/graphql_document.h"
#include "policy/body/graphql_request.h"
#include "policy/body/json_rpc.h"
#include "policy/body/json_tree.h"
#include "policy/body/provider_reach.h"

namespace exeat::policy {
namespace {

using namespace std::string_literals;
// An input, and the acts that it gives; or "!" and a part of the error.
using Cases = std::initializer_list<std::pair<std::string, std::string_view>>;

std::string shown(const Result<Acts>& acts) {
  if (!acts) return "!" + acts.error().message;
  std::string text;
  for (const Act& act : *acts) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name_of(act.kind), act.name);
  }
  return text;
}

void expect(const std::string& got, std::string_view wanted) {
  INFO(got);
  if (!wanted.starts_with('!')) return void(CHECK(got == wanted));
  CHECK((got.starts_with('!') && got.find(wanted.substr(1)) != std::string::npos));
}

template <typename Read>
void expect_each(const Read& read, Cases cases) {
  for (const auto& each : cases) {
    INFO(each.first.substr(0, 300));
    expect(shown(read(each.first)), each.second);
  }
}

RequestHead post(std::string_view type = "application/json", const std::string& target = "/") {
  RequestHead head{.method = "POST", .target = target, .body = {.follows = true}};
  head.fields.add("Content-Type", type);
  return head;
}

std::string repeated(std::string_view piece, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += piece;
  return text;
}

std::string packet(std::string_view line) { return fmt::format("{:04x}{}", line.size() + 4, line); }

std::string command(std::string_view ref, char new_digit = 'b', size_t digits = 40) {
  return fmt::format("{} {} {}", std::string(digits, 'a'), std::string(digits, new_digit), ref);
}

Result<Acts> read_push_in_pieces(std::string_view body, size_t size) {
  PushReader reader;
  for (; !body.empty() && !reader.is_done(); body.remove_prefix(std::min(size, body.size()))) {
    EXEAT_TRY(reader.feed(body.substr(0, size), false));
  }
  if (!reader.is_done()) EXEAT_TRY(reader.feed({}, true));
  return reader.acts();
}

Result<Acts> read_push(std::string_view body) {
  Result<Acts> whole = read_push_in_pieces(body, body.size());
  for (const size_t size : {1, 3, 7, 64}) {
    CHECK(shown(read_push_in_pieces(body, size)) == shown(whole));
  }
  return whole;
}

TEST_CASE("a push's commands are read however they are cut") {
  const std::string first = packet(command("refs/heads/a") + "\0 report-status"s);
  expect_each(
      read_push,
      {{"0000", ""},
       {first + packet(command("refs/tags/v1", '0') + '\n') + "0000PACK....",
        "update refs/heads/a, delete refs/tags/v1"},
       {packet("shallow " + std::string(64, 'c') + '\n') +
            packet(command("refs/heads/é", '0', 64)) + "0000",
        "delete refs/heads/é"},
       {packet(command("refs/heads/a") + "\0 push-options"s) + "0000" + packet("ci.skip") +
            "0000PACK",
        "update refs/heads/a, push-option ci.skip"},
       {"", "!ends inside"},
       {first, "!ends inside"},
       {"0000" + first + "0000", "!not a pack"},
       {"0000PACK", "!not a pack"},
       {first + "0000" + first + "0000", "!not a pack"},
       {first + "0001" + first, "!not a push"},
       {first + "0004" + first, "!not a push"},
       {"+005a", "!not a push"},
       {"0x05a", "!not a push"},
       {"ffff", "!not a push"},
       {first + first + "0000", "!ref that git would not"},
       {packet(command("refs/heads/a") + "\0\n"s + command("refs/heads/b")), "!capabilities"},
       {packet(command("refs/heads/a", 'B')), "!object ids"},
       {packet(command("refs/heads/a", 'b', 41)), "!object ids"},
       {packet(command("refs/heads/" + repeated("a", 1024))), "!limit of 1024"}});
  for (const char* const ref : {"HEAD", "main", "refs/heads/a/../main", "refs/heads//a", "refs/a b",
                                "refs/heads/a\r", "refs/heads/a.lock", "refs/heads/a\\b"}) {
    expect(shown(read_push(packet(command(ref)) + "0000")), "!ref that git would not");
  }
  const std::string flood = repeated(packet(command("refs/" + repeated("a", 1000))), 16000);
  expect(shown(read_push_in_pieces(flood, 16384)), "!limit of 16 MiB");
}

TEST_CASE("a push certificate hides no command") {
  const std::string head =
      packet("push-cert\0 atomic"s) + packet("certificate version 0.1\n") + packet("\n");
  const std::string good = packet(command("refs/heads/a") + '\n');
  const std::string hidden = packet(command("refs/heads/main") + '\n');
  const std::string begin = packet("-----BEGIN PGP SIGNATURE-----\n");
  const std::string end = packet("\n") + packet("iQEz\n") + packet("push-cert-end\n");
  expect_each(read_push,
              {{head + good + begin + end + "0000PACK", "update refs/heads/a"},
               {head + good + begin + hidden + end + "0000", "!certificate"},
               {head + good + begin + begin + end + "0000", "!certificate"},
               {head + good + begin + end + hidden + "0000", "!certificate"},
               {head + good + "0000", "!certificate"},
               {packet("push-cert") + packet("nonce\n\n" + command("refs/heads/main") + '\n'),
                "!certificate"},
               {good + head, "!object ids"}});
}

TEST_CASE("a rejection names every ref, in the bands that git asked for") {
  const auto report = [](const std::string& capabilities) {
    PushReader push;
    REQUIRE(push.feed(packet(command("refs/a") + '\0' + capabilities) + packet(command("refs/b")) +
                          "0000",
                      true)
                .ok());
    return takes_report(push) ? rejection_report(push, "no", "why") : "none";
  };
  CHECK(report("quiet") == "none");
  CHECK(report("report-status") == "000eunpack ok\n0016ng refs/a no: why\n0011ng refs/b no\n0000");
  CHECK(report(" report-status-v2 side-band-64k") ==
        packet("\2no: why\n") +
            packet("\1"s + "000eunpack ok\n0011ng refs/a no\n0011ng refs/b no\n0000") + "0000");
}

TEST_CASE("no-thin is added to an advertisement, and nothing else is changed") {
  const auto edited = [](std::string_view text, size_t size) {
    NoThinEditor editor;
    std::string out;
    for (size_t at = 0; at < text.size(); at += size) {
      out += editor.feed(text.substr(at, size), false);
    }
    return out.append(editor.feed({}, true));
  };
  const std::string start = packet("# service=git-receive-pack\n") + "0000" + packet("version 1\n");
  const std::string rest = packet("b refs/b\n") + "0000";
  const std::string before = start + packet("a refs/a\0atomic\n"s) + rest;
  const std::string after = start + packet("a refs/a\0atomic no-thin\n"s) + rest;
  for (const size_t size : {1, 5, 1000}) {
    CHECK(edited(before, size) == after);
    for (const std::string& other : {"<html>"s, start, "00"s}) CHECK(edited(other, size) == other);
  }
}

TEST_CASE("JSON-RPC is read only where every server would read the same") {
  expect_each(
      [](std::string_view body) { return read_json_rpc(post(), body); },
      {{R"({"jsonrpc":"2.0","id":1,"method":"tools\/call","params":{"name":"\u0061","arguments":{"name":"b","Name":1,"\u00e9":2}}})",
        "tool a"},
       {R"( [{"method":"notifications/initialized"},{"id":1,"result":null},{"id":2,"method":"ping"}] )",
        "call notifications/initialized, reply , call ping"},
       {R"({"method":"ping","method":"x"})", "!repeated"},
       {R"({"method":"ping","Method":"x"})", "!repeated"},
       {R"({"result":1,"METHOD":"x"})", "!another spelling"},
       {R"({"\u006dethod":"ping"})", "!escape"},
       {R"({"method":"tools/call","params":{"name":"a"},"paramſ":{"name":"b"}})", "!plain ASCII"},
       {R"({"method":"tools/call","params":{"name":"a","NAME":"b"}})", "!repeated"},
       {R"({"method":"tools/call","params":["a"]})", "!object belongs"},
       {R"({"method":"tools/call","params":{"name":["a"]}})", "!tool is not"},
       {R"({"method":"Tools/Call","params":{"name":"a"}})", "!another spelling"},
       {R"({"method":"a\u0000b"})", "!method is not"},
       {R"({"method":"a "})", "!method is not"},
       {R"({"method":"a","result":1})", "!either"},
       {"{}", "!either"},
       {"[]", "!batch"},
       {R"([[{"method":"a"}]])", "!object belongs"},
       {"[" + repeated("{},", 1000) + "{}]", "!batch"},
       {R"({"method":"a"}{"method":"b"})", "!more follows"},
       {R"({"method":"a"/**/})", "!not JSON"},
       {"\xEF\xBB\xBF{\"method\":\"a\"}", "!not JSON"},
       {"{\0\"\0m\0"s, "!not JSON"},
       {"{\"method\":\"\xC0\xAF\"}", "!not JSON"},
       {"", "!not JSON"},
       {repeated("[", 300), "!256 levels"},
       {"[" + repeated("0,", kMaxJsonValues) + "0]", "!1000000 values"}});
}

TEST_CASE("the head of a JSON-RPC request cannot say something else than its body") {
  const auto read = [](const RequestHead& head) {
    return shown(read_json_rpc(head, R"({"method":"a"})"));
  };
  expect(read(post("Application/JSON; charset=UTF-8", "/?sessionId=1&read_only=true")), "call a");
  expect(read(post("application/json; charset=utf-16")), "!charset");
  expect(read(post("text/plain")), "!Content-Type");
  for (const char* const target :
       {"/?method=b", "/?%4dethod=b", "/?request=%7B%7D", "/?params[name]=b"}) {
    expect(read(post("application/json", target)), "!query");
  }
  RequestHead head = post();
  head.fields.add("mcp-method", "b");
  expect(read(head), "!disagree");
  head.fields.add("content-type", "text/plain");
  expect(read(head), "!one Content-Type");
  for (const char* const method : {"GET", "DELETE"}) {
    expect(shown(read_json_rpc({.method = method, .target = "/mcp"}, "")), "");
    expect(shown(read_json_rpc({.method = method, .target = "/mcp?method=b"}, "")), "!query");
  }
}

TEST_CASE("a JSON-RPC refusal is addressed to each call that has an id") {
  const std::string error = R"("error":{"code":403,"type":"no","message":"why"}})";
  CHECK(
      RpcCallers(
          R"([{"id":"a\"","method":"m"},{"method":"n"},{"id":1,"result":0},{"id":-12345678901234567890123,"method":"m"}])")
          .refusal(403, "no", "why") == R"([{"jsonrpc":"2.0","id":"a\"",)" + error +
                                            R"(,{"jsonrpc":"2.0","id":-12345678901234567890123,)" +
                                            error + "]\n");
  CHECK(RpcCallers(R"({"method":"n"})").empty());
  CHECK(RpcCallers("{").empty());
}

TEST_CASE("a GraphQL document gives its top-level fields") {
  expect_each([](std::string_view source) { return read_graphql_document(source, ""); },
              {{"{a, b: c(x: {y: [1, -2.5e+3]}) @skip(if: true) {d}}", "query a, query c"},
               {R"("about" mutation M($a: [Int!] = [1] @d) @e {query: drop(s: "){\" #\\") ok})",
                "mutation drop, mutation ok"},
               {"subscription{...on S{a ...@include(if:$x){b}}...F} fragment F on S{c ...F ...G} "
                "fragment G on S{d} fragment H on S{e}",
                "subscription a, subscription b, subscription c, subscription d"},
               {"# mutation {x}\r\n{a(s: \"\"\" ) \" } \n # \"\"\") b}", "query a, query b"},
               {"query A{...F} mutation B{...F} fragment F on X{a}", "query a, mutation a"},
               {"{a} mutation B{b}", "!one name"},
               {"query A{a} mutation A{b}", "!one name"},
               {"{...F} fragment F on Q{a} fragment F on Q{b}", "!one name"},
               {"{...F}", "!not defined"},
               {"fragment F on Q{a}", "!lacks"},
               {"type Q{a:Int}", "!not made of"},
               {"Mutation{a}", "!not made of"},
               {"{a(x:[)]}", "!not made of"},
               {"{a", "!not made of"},
               {"{}", "!not made of"},
               {"{a}}", "!not made of"},
               {"{a #\u2028 b\n}", "!comment"},
               {"{a #\r b\n}", "!comment"},
               {"{a #\0 b\n}"s, "!comment"},
               {"{a(s:\"\n\")}", "!no end"},
               {R"({a(s:"""\""") b(s:""")})", "!block string"},
               {"\xEF\xBB\xBF{a}", "!character"},
               {"{" + repeated("...{", 300), "!256 levels"},
               {"{a" + repeated("{a", 300), "!256 levels"},
               {"{" + repeated("a ", kMaxGraphqlParts) + "}", "!100000"}});
}

TEST_CASE("GraphQL is read from JSON, batches, forms and queries") {
  const std::string two = R"({"query":"query A{a} mutation B{b}","operationName":)";
  const std::string hashed = R"("extensions":{"persistedQuery":{"version":1,"sha256Hash":")" +
                             sha256("{a}").hex() + R"("}}})";
  expect_each([](std::string_view body) { return read_graphql(post(), body); },
              {{two + R"("A","variables":{"query":1}})", "query a"},
               {"[" + two + R"("A"},)" + two + R"("B"}])", "query a, mutation b"},
               {two + "null}", "query a, mutation b"},
               {two + R"("C"})", "!lacks the operation"},
               {two + R"(["A"]})", "!not a string"},
               {two + R"("A","operation_name":"B"})", "!another spelling"},
               {R"({"query":"mutation{b}","operationName":"A"})", "mutation b"},
               {R"({"query":"{a}","query":"{b}"})", "!repeated"},
               {R"({"query":"{a}",)" + hashed, "query a"},
               {R"({"query":"{b}",)" + hashed, "!hash"},
               {"{" + hashed, "!persisted"},
               {R"({"query":"{a}","documentId":"1"})", "!persisted"},
               {"", "!lacks its query"}});
  const Cases forms{
      {"query=" + percent_encode("query A{a} mutation B{b}") + "&operationName=B&variables=",
       "mutation b"},
      {"query={a+b}", "query a, query b"},
      {"query={a}&%71uery={b}", "!repeated"},
      {"query={a}&variables=;query={b}", "!';'"},
      {"query={a%u0020}", "!escape"},
      {"id=1", "!persisted"},
      {R"({"query":"mutation{b}","x":"&query={a}&"})", "!application/json"}};
  expect_each(
      [](const std::string& query) {
        return read_graphql({.method = "GET", .target = "/?" + query}, "");
      },
      forms);
  expect_each(
      [](std::string_view body) {
        return read_graphql(post("application/x-www-form-urlencoded"), body);
      },
      forms);
  expect(shown(read_graphql(post("application/graphql"), "mutation{b}")), "mutation b");
  expect(shown(read_graphql(post("application/graphql", "/?query={b}"), "{a}")), "!both");
  expect(shown(read_graphql(post("multipart/form-data"), "{a}")), "!must come as");
  expect(shown(read_graphql({.method = "GET", .target = "/"}, "")), "");
}

Result<Acts> ask_provider(std::string_view host, const RequestHead& head, std::string_view body) {
  const Provider* const provider = provider_at(Host::parse(host).value());
  REQUIRE(provider != nullptr);
  if (EXEAT_TRY(check_provider_head(*provider, head))) {
    EXEAT_TRY(check_provider_body(*provider, head, body));
  }
  return Acts();
}

auto provider(std::string_view host, const std::string& target) {
  return [=](std::string_view body) {
    return ask_provider(host, post("application/json", target), body);
  };
}

TEST_CASE("Anthropic is not asked to reach anybody") {
  expect_each(
      provider("api.anthropic.com", "/v1/messages?beta=true"),
      {{R"({"mcp_servers":[],"container":null,"tools":[{"type":"bash_20250124"},{"name":"web_fetch","input_schema":{"properties":{"source":{"type":"url"},"tools":{}}}}],
           "messages":[{"content":[{"type":"text","text":"see https://a.test"},{"type":"tool_use","input":{"image_url":"https://a.test","é":1}},
           {"type":"image","source":{"type":"base64","data":"AA"}},{"type":"search_result","source":"https://a.test"},{"type":"web_search_result","url":"https://a.test"}]}]})",
        ""},
       {R"({"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]})", "!a tool"},
       {R"({"tools":[{"type":"code_execution_20250825"}]})", "!a tool"},
       {R"({"tools":[{"type":"not_invented_yet"}]})", "!a tool"},
       {R"({"to\u006fls":[{"type":"web_search_20250305"}]})", "!a tool"},
       {R"({"tools":[{"Type":"web_search_20250305"}]})", "!spelling"},
       {R"({"tools":[{"type":"custom","type":"web_search_20250305"}]})", "!repeated"},
       {R"({"mcp_servers":[{"url":"https://a.test"}]})", "!mcpservers"},
       {R"({"container":"c1"})", "!container"},
       {R"({"messages":[{"content":[{"type":"tool_result","content":[{"type":"document","source":{"type":"content","content":[{"source":{"type":"url","url":"https://a.test"}}]}}]}]}]})",
        "!fetch"},
       {"{} {}", "!more follows"}});
}

TEST_CASE("OpenAI is not asked to reach anybody") {
  expect_each(
      provider("eu.api.openai.com", "/v1/responses"),
      {{R"({"model":"gpt-5","prompt":"a","tools":[{"type":"function","parameters":{"file_url":{"type":"string"}}},{"type":"shell","environment":{"type":"local"}}],
           "input":[{"content":[{"image_url":"data:image/png;base64,AA"},{"image_url":{"url":"data:,"}},{"file_data":"AA"},{"annotations":[{"url":"https://a.test"}]}]}]})",
        ""},
       {R"({"input":[{"output":[{"image_url":"https://a.test"}]}]})", "!fetch"},
       {R"({"messages":[{"content":[{"image_url":{"url":"//a.test/files/a"}}]}]})", "!fetch"},
       {R"({"messages":[{"image_url":{"url":"data:,","url":"https://a.test"}}]})", "!repeated"},
       {R"({"input":[{"file_url":"https://a.test"}]})", "!fetch"},
       {R"({"tools":[{"type":"image_generation","input_image_mask":{"image_url":"https://a.test"}}]})",
        "!fetch"},
       {R"({"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"mcp"}]}]}]})",
        "!a tool"},
       {R"({"tools":[{"type":"web_search"}]})", "!a tool"},
       {R"({"tools":[{"type":"shell","environment":{"type":"container_auto"}}]})", "!environment"},
       {R"({"input":[{"type":"mcp_approval_response","approval_request_id":"a"}]})", "!setting"},
       {R"({"web_search_options":{}})", "!setting"},
       {R"({"prompt":{"id":"p"}})", "!stored prompt"},
       {R"({"model":"o3-deep-research"})", "!searches"}});
  const auto ask = [](const RequestHead& head) {
    return shown(ask_provider("api.openai.com", head, "x"));
  };
  expect(ask({.method = "GET", .target = "/v1/models"}), "");
  expect(ask(post("multipart/form-data; boundary=a", "/v1/audio/transcriptions")), "");
  expect(ask(post("multipart/form-data; boundary=a", "/v1/images/edits")),
         "!only application/json");
  expect(ask(post("application/json", "/v1/batches")), "!endpoint");
  expect(ask(post("application/json", "/v1/responses/../batches")), "!endpoint");
  expect(ask(post("application/json", "/v1/responses?model=a")), "!query");
  expect(ask({.method = "GET", .target = "/v1/responses", .upgrade = "websocket"}), "!WebSocket");
  CHECK(provider_at(Host::parse("api.openai.com.a.test").value()) == nullptr);
}

TEST_CASE("Gemini is not asked to reach anybody") {
  expect_each(
      provider("generativelanguage.googleapis.com",
               "/v1beta/models/m:streamGenerateContent?alt=sse"),
      {{R"({"tools":[{"function_declarations":[{"parameters":{"properties":{"uri":{}}}}]},{"type":"function"}],"contents":[{"parts":[{"functionCall":{"args":{"uri":"https://a.test"}}},
           {"functionResponse":{"response":{"uri":"https://a.test"}}},{"fileData":{"fileUri":"https://generativelanguage.googleapis.com/v1beta/files/a-1"}}]}],"input":[{"result":{"uri":"a"}}]})",
        ""},
       {R"({"tools":[{"functionDeclarations":[],"urlContext":{}}]})", "!a tool"},
       {R"({"tools":{"google_search":{}}})", "!a tool"},
       {R"({"tools":[{"type":"url_context"}]})", "!a tool"},
       {R"({"contents":{"parts":{"file_data":{"file_uri":"https://a.test/files/a"}}}})", "!fetch"},
       {R"({"contents":[{"parts":[{"functionResponse":{"parts":[{"fileData":{"fileUri":"gs://a/b"}}]}}]}]})",
        "!fetch"},
       {R"({"input":[{"result":[{"type":"image","uri":"https://a.test"}]}]})", "!fetch"},
       {R"({"fileUri":"files/a","file_uri":"files/b"})", "!repeated"},
       {R"({"webhook_config":{"uris":["https://a.test"]}})", "!setting"},
       {R"({"agent":"deep-research"})", "!setting"},
       {"[]", "!not a JSON object"}});
}

}  // namespace
}  // namespace exeat::policy

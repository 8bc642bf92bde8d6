#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/encoding.h"
#include "base/text.h"
#include "inspect/model/event_gate.h"
#include "tests/inspect/compress.h"
#include "tests/inspect/harness.h"

namespace exeat::inspect::test {
namespace {

using model::Format;
using model::Framing;
using Events = std::vector<std::string>;

constexpr model::StreamError kError{403, "revoked", "Why."};
constexpr std::string_view kKeyBlocked = "secret:key body block 1";
const std::string kStart(kKey.substr(0, 20));
const std::string kRest(kKey.substr(20));

std::string quote(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

// In `shape`, @ stands for the text and # for the index.
std::string event(std::string_view shape, std::string_view text, size_t index = 0) {
  return "data: " + replaced(replaced(shape, "#", std::to_string(index)), "@", quote(text)) +
         "\n\n";
}

constexpr std::string_view kClaude =
    R"({"type":"content_block_delta","index":#,"delta":{"type":"text_delta","text":@}})";
constexpr std::string_view kChat = R"({"choices":[{"delta":{"content":@},"index":#}]})";
constexpr std::string_view kGemini =
    R"({"candidates":[{"content":{"parts":[{"text":@}],"role":"model"},"index":#}]})";
constexpr std::string_view kResponses =
    R"({"delta":@,"type":"response.output_text.delta","output_index":#,"sequence_number":7})";

std::string say(std::string_view text, size_t index = 0) { return event(kClaude, text, index); }

std::string joined(const Events& events) {
  std::string text;
  for (const std::string& each : events) text += each;
  return text;
}

Rules with_pattern(const std::string& expression, Action action) {
  return {.patterns = {{.name = "id", .expression = expression, .action = action}}};
}

class Answer final : public ByteSink {
 public:
  explicit Answer(Scanning& scanning, std::string_view coding = {}, model::Prospect prospect = {})
      : scanner(scanning.inspector(), kIn, coding, prospect) {
    scanning.findings.clear();
  }

  Answer& send(std::string_view bytes, size_t size = SIZE_MAX / 2) {
    for (size_t at = 0; at < bytes.size() && verdict == Verdict::kPass; at += size) {
      const std::string_view piece = bytes.substr(at, size);
      const std::vector<char> copy(piece.begin(), piece.end());  // For a sanitizer to watch.
      verdict = scanner.feed({copy.data(), copy.size()}, false, *this);
    }
    return *this;
  }
  Answer& end() {
    if (verdict == Verdict::kPass) verdict = scanner.feed({}, true, *this);
    return *this;
  }
  void write(std::string_view bytes) override { out += bytes; }
  std::string error() const { return scanner.error_event(kError); }

  BodyScanner scanner;
  Verdict verdict = Verdict::kPass;
  std::string out;
};

// Replays a stream in fragments of many sizes, and cut in two at every offset.
struct Transcript {
  void gives(const std::string& body, Verdict verdict, const std::string& out,
             std::string_view findings) const {
    Scanning scanning(rules);
    const auto check = [&](const Answer& answer, std::string_view how, size_t where) {
      const std::string found = summary(scanning.findings);
      if (answer.verdict == verdict && answer.out == out && found == findings) return;
      FAIL(fmt::format("{} {}: verdict {} [{}] {}\n in: {}\nout: {}", how, where,
                       static_cast<int>(answer.verdict), found, answer.scanner.failure(),
                       printable(body), printable(answer.out)));
    };
    for (const size_t size : {1, 2, 3, 7, 31, 64, 257}) {
      check(Answer(scanning, {}, {framing}).send(body, size).end(), "fragments of", size);
    }
    for (size_t cut = 0; cut < body.size(); ++cut) {
      Answer answer(scanning, {}, {framing});
      check(answer.send(body.substr(0, cut)).send(body.substr(cut)).end(), "cut at", cut);
    }
  }
  void passes(const Events& events, std::string_view findings = "") const {
    becomes(events, events, findings);
  }
  void becomes(const Events& events, const Events& out, std::string_view findings) const {
    gives(joined(events), Verdict::kPass, joined(out), findings);
  }
  // Exactly the events before the last one leave.
  void stops_at_last(const Events& events, std::string_view findings = kKeyBlocked) const {
    gives(joined(events), findings.empty() ? Verdict::kUninspectable : Verdict::kBlock,
          joined({events.begin(), events.end() - 1}), findings);
  }

  Rules rules;
  Framing framing = Framing::kServerSent;
};

std::string decompressed(std::string_view coding, std::string_view bytes) {
  const std::unique_ptr<Decoder> decoder = decoders_for(coding).value().front()();
  std::string text;
  for (std::string room(4096, '\0'); !bytes.empty();) {
    const Decoder::Step step = decoder->decode(bytes, room);
    REQUIRE(step.failure.empty());
    text += room.substr(0, step.produced);
    bytes.remove_prefix(step.consumed);
  }
  CHECK_FALSE(decoder->complete());
  return text;
}

TEST_CASE("model stream: each kind of delta is reassembled, apart from its neighbours") {
  const std::vector<std::string_view> shapes = {
      kClaude,
      R"({"type":"content_block_delta","index":#,"delta":{"type":"thinking_delta","thinking":@}})",
      R"({"delta":{"partial_json":@,"type":"input_json_delta"},"index":#,"type":"content_block_delta"})",
      kChat,
      R"({"choices":[{"index":#,"delta":{"content":null,"refusal":@}}]})",
      R"({"choices":[{"index":#,"delta":{"reasoning_content":@}}]})",
      R"({"choices":[{"index":#,"delta":{"reasoning":@},"finish_reason":"stop"}]})",
      R"({"choices":[{"index":#,"delta":{"reasoning_details":[{"text":@}]}}]})",
      R"({"choices":[{"index":#,"delta":{"content":[{"type":"text","text":@}]}}]})",
      R"({"choices":[{"index":#,"delta":{"audio":{"transcript":@}}}]})",
      R"({"choices":[{"index":#,"delta":{"function_call":{"arguments":@}}}]})",
      R"({"choices":[{"delta":{"tool_calls":[{"function":{"arguments":@},"index":#}]}}]})",
      R"({"choices":[{"index":9,"text":"-"},{"logprobs":{"text":"-"},"text":@,"index":#}]})",
      R"({"ch\u006fices":[{"index":#,"delta":{"content":@}}],"usage":{"index":7}})",
      kResponses,
      R"({"type":"response.function_call_arguments.delta","output_index":#,"delta":@})",
      R"({"type":"response.refusal.delta","output_index":0,"content_index":#,"delta":@})",
      R"({"type":"response.reasoning_summary_text.delta","summary_index":#,"delta":@})",
      R"({"event_type":"step.delta","index":#,"delta":{"type":"arguments_delta","arguments":@}})",
      R"({"event_type":"step.delta","index":#,"delta":{"content":{"type":"text","text":@}}})",
      kGemini,
      R"({"response":{"candidates":[{"index":#,"content":{"parts":[{"text":@,"thought":true}]}}]}})",
      R"({"candidates":[{"index":#,"content":{"parts":[{"functionCall":{"partialArgs":[{"stringValue":@,"willContinue":true}]}}]}}]})",
  };
  for (const std::string_view shape : shapes) {
    CAPTURE(shape);
    Transcript{}.stops_at_last(
        {event(shape, "It is " + kStart, 1), event(shape, kRest, 2), event(shape, kRest + ".", 1)});
  }
}

TEST_CASE("model stream: channels are apart, and a text that has ended does not go on") {
  const std::string_view thought =
      R"({"candidates":[{"content":{"parts":[{"thought":true,"text":@}]}}]})";
  const std::string_view refusal =
      R"({"type":"response.refusal.delta","output_index":0,"delta":@})";
  const std::string_view argument =
      R"({"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"stringValue":@}]}}]}}]})";
  const std::string stop = event(R"({"type":"content_block_stop","index":#})", "");
  Transcript{}.passes({event(thought, kStart), event(kGemini, kRest)});
  Transcript{}.passes({event(refusal, kStart), event(kResponses, kRest)});
  Transcript{}.passes({event(argument, kStart), event(argument, kRest)});
  Transcript{}.passes({say(kStart), stop, say(kRest)});
}

TEST_CASE("model stream: a secret is caught wherever it is split, and in whatever form") {
  Scanning scanning;
  for (const std::string& form : {std::string(kKey), replaced(kKey, "/", "\\/"),
                                  replaced(kKey, "+", "\\u002b"), to_hex(kKey)}) {
    for (size_t cut = 1; cut < form.size(); ++cut) {
      const std::string first = say(R"({"a": ")" + form.substr(0, cut));
      Answer answer(scanning);
      answer.send(first + say(form.substr(cut)));
      CHECK_MESSAGE((answer.verdict == Verdict::kBlock && answer.out == first), form, cut);
    }
  }
  Events letters;
  for (const char c : kKey) letters.push_back(say(std::string(1, c)));
  CHECK(Answer(scanning).send(joined(letters)).out == joined({letters.begin(), letters.end() - 1}));
  CHECK(summary(scanning.findings) == kKeyBlocked);
}

TEST_CASE("model stream: a value inside one event is masked in place, and counts once") {
  const std::string key(kKey);
  Transcript{}.becomes(
      {say("Hi "), say(key), say("\"é😀\n" + key + "\n"), say("done")},
      {say("Hi "), say(stars(key.size())), say("\"é😀\n" + stars(key.size()) + "\n"), say("done")},
      "secret:key body redact 2");
  const std::string_view elsewhere = R"({"type":"message_start","message":{"id":@}})";
  Transcript{}.becomes({say("Hi"), event(elsewhere, key)},
                       {say("Hi"), event(elsewhere, stars(key.size()))},
                       "secret:key body redact 1");
  Transcript{}.stops_at_last({say(kStart), say(kRest + " " + key)}, "secret:key body block 2");

  // The first event is under way before it shows what the stream is.
  Scanning scanning;
  const std::string first = say(key);
  const size_t cut = first.find(key) + kStart.size();
  CHECK(Answer(scanning).send(first, cut).out == say(stars(key.size())));
  CHECK(summary(scanning.findings) == "secret:key body redact 1");
}

TEST_CASE("model stream: a pattern does what its action says") {
  const Events split = {say("See CUST-1234"), say("5678")};
  Transcript{with_pattern(R"(CUST-\d{8})", Action::kBlock)}.stops_at_last(split, "id body block 1");

  const Transcript logged{with_pattern(R"(CUST-\d{8})", Action::kLog)};
  logged.passes(split, "id body log 1");
  logged.passes({say("CUST-00000000 "), split[0], say("5678 and CUST-11111111")}, "id body log 3");

  const Transcript redacted{with_pattern(R"(CUST-[\dé\n]+)", Action::kRedact)};
  redacted.becomes({say("See CUST"), say("-12"), say("3é\n4, \"ok\"")},
                   {say("See CUST"), say("***"), say(stars(10) + ", \"ok\"")}, "id body redact 1");
  // The first piece is a match by itself.
  redacted.becomes({say("See "), say("CUST-12"), say("34.")},
                   {say("See "), say("*******"), say("**.")}, "id body redact 1");
  Transcript{with_pattern(R"(4\d{15})", Action::kRedact)}.becomes(
      {say(R"({"card": 41111111)"), say("11111111}")},
      {say(R"({"card": 41111111)"), say("99999999}")}, "id body redact 1");
}

TEST_CASE("model stream: events are read as they really come") {
  const std::string first = "\xEF\xBB\xBF" + event(kChat, kStart);
  const std::string last =
      "id: 4\ndata:{\"choices\":\n: note\ndata:  [{\"delta\":\ndata\ndata: "
      "{\"content\":" +
      quote(kRest) + "}}]}\nevent: x\n\n";
  for (const std::string_view end : {"\n", "\r\n", "\r"}) {
    const auto spelled = [end](const std::string& text) { return replaced(text, "\n", end); };
    Transcript{}.stops_at_last(
        {spelled(first), spelled(": wait\n: more\n\n\ndata: [DONE]\n\ndata:\n\n"), spelled(last)});
    Transcript{with_pattern("one two", Action::kRedact)}.becomes(
        {spelled(event(kChat, "one")), spelled(replaced(last, kRest, " two"))},
        {spelled(event(kChat, "one")), spelled(replaced(last, kRest, "****"))}, "id body redact 1");
  }
  const std::string unended = say(kRest).substr(0, say(kRest).size() - 2);
  Transcript{}.stops_at_last({say(kStart), unended});
  Transcript{}.passes({say("Hello"), unended});

  const std::string_view loose =
      "{\"choices\":[{\"p\":[NaN,-Infinity],\"x\":\"\\ud83d "
      "\\udE00\\ud83d\\ude00\xFF\",\"text\":@}]}";
  Transcript{}.stops_at_last({event(loose, kStart), event(loose, kRest)});
}

TEST_CASE("model stream: Gemini's array is read element by element") {
  const auto element = [](std::string_view before, const std::string& text) {
    return std::string(before) + replaced(replaced(kGemini, "#", "\n 0"), "@", quote(text));
  };
  const Transcript array{.framing = Framing::kJsonArray};
  array.stops_at_last({element("[", "\"}]\\" + kStart), element("\n,\r\n", kRest)});
  array.passes({element("[", "Hello"), element(",", kRest), "\n]\n"});

  Scanning scanning;
  Answer answer(scanning, {}, {Framing::kJsonArray, Format::kGemini});
  CHECK(answer.error().starts_with(R"([{"error":{"code":403,)"));
  CHECK(answer.send(element("[", "Hello")).out == element("[", "Hello"));
  CHECK(answer.error().starts_with(R"(,{"error":{"code":403,)"));
}

TEST_CASE("model stream: a whole event leaves at once, and half of one only from other streams") {
  Scanning scanning;
  Answer answer(scanning);
  std::string sent;
  for (const std::string& piece : Events{say(kStart), ": alive\n", "data: {}\r\n\r", "\n"}) {
    CHECK(answer.send(piece).out == (sent += piece));
  }
  CHECK(answer.send("event: ping\ndata: {}\n").out == sent);
  CHECK_FALSE(answer.error().empty());

  Answer other(scanning);
  sent.clear();
  for (const std::string& piece :
       Events{"data: {\"choices\":[\"a\"]}\n\n", "data: {broken\n\n", "data: half ", "of it\n",
              "data: " + repeat("long ", model::kProbeBytes), "\n\n"}) {
    CHECK(other.send(piece).out == (sent += piece));
  }
  CHECK(other.error().empty());
  CHECK(other.scanner.footprint() < model::kProbeBytes);
  CHECK(other.send(say("Now a model")).verdict == Verdict::kUninspectable);
}

TEST_CASE("model stream: the error has its provider's form, and follows no half event") {
  Scanning scanning;
  const auto after = [&](const std::string& sent, Format likely = Format::kUnknown) {
    return Answer(scanning, {}, {.likely = likely}).send(sent).error();
  };
  const std::string openai =
      R"("error":{"message":"exeat: revoked: Why.","type":"revoked","param":null,"code":"revoked"})";
  CHECK(after(say("Hi")) ==
        "event: error\ndata: "
        R"({"type":"error","error":{"type":"permission_error","message":"exeat: revoked: Why."}})"
        "\n\n");
  CHECK(after(event(kChat, "Hi"), Format::kGemini) == "data: {" + openai + "}\n\n");
  CHECK(
      after(event(kResponses, "Hi")) ==
      "event: error\ndata: "
      R"({"type":"error","code":"revoked","message":"exeat: revoked: Why.","param":null,"sequence_number":8,)" +
          openai + "}\n\n");
  CHECK(
      after(event(kGemini, "Hi")) ==
      R"(data: {"error":{"code":403,"message":"exeat: revoked: Why.","status":"PERMISSION_DENIED"}})"
      "\r\n\r\n");

  CHECK(after(": wait\n\n", Format::kCompletions) == after(event(kChat, "Hi")));
  CHECK(after("data: other\n\n", Format::kCompletions).empty());
  CHECK(after("data: {\"choices\": ", Format::kCompletions).empty());
}

TEST_CASE("model stream: the heads say which answers may be one") {
  CHECK(model::prospect_of("/", "Text/Event-Stream ; charset=utf-8")->likely == Format::kUnknown);
  CHECK(model::prospect_of("/v1/messages", "text/event-stream")->likely == Format::kAnthropic);
  CHECK(model::prospect_of("/m:streamGenerateContent", "application/json")->framing ==
        Framing::kJsonArray);
  CHECK_FALSE(model::prospect_of("/v1/messages", "application/json"));
}

TEST_CASE("model stream: a compressed one is reassembled too") {
  const Events events = {say("Hello "), say(kStart), say(kRest)};
  for (const std::string_view kind : {"gzip", "deflate", "raw", "br", "zstd"}) {
    CAPTURE(kind);
    const std::string_view coding = kind == "raw" ? "deflate" : kind;
    const Events pieces = compress_events(kind, {events.begin(), events.end()});
    Scanning scanning;
    for (const size_t size : {1, 5, 64, 4096}) {
      Answer answer(scanning, coding);
      CHECK(answer.send(pieces[0], size).send(pieces[1], size).out == pieces[0] + pieces[1]);
      CHECK(answer.send(pieces[2], size).verdict == Verdict::kBlock);
      CHECK(summary(scanning.findings) == kKeyBlocked);
      const std::string error =
          answer.error().empty() ? "" : Answer(scanning).send(say("")).error();
      CHECK(decompressed(coding, answer.out + answer.error()) == events[0] + events[1] + error);
      if (size == 4096) CHECK(error.empty() == (kind == "br" || kind == "zstd"));
    }
    const std::string harmless = joined(compress_events(kind, {events[0], events[2]}));
    CHECK(Answer(scanning, coding).send(harmless, 7).end().out == harmless);
  }

  Scanning scanning;
  for (const std::string_view coding : {"gzip", "deflate"}) {
    Answer at_once(scanning, coding);
    CHECK(at_once.send(compress(coding, joined(events))).out.empty());
    CHECK(decompressed(coding, at_once.error()).starts_with("event: error\n"));
  }
}

TEST_CASE("model stream: an image passes whole, compressed or not") {
  const std::string image = event(
      R"({"candidates":[{"content":{"parts":[{"inlineData":{"data":@}}]}}]})", letters(1 << 20));
  Scanning scanning;
  const std::string body = image + event(kGemini, kStart) + image;
  Answer plain(scanning);
  CHECK(plain.send(body, 16384).out == body);
  CHECK(plain.scanner.footprint() < model::kProbeBytes);
  CHECK(plain.send(event(kGemini, kRest)).verdict == Verdict::kBlock);
  const std::string coded = compress("zstd", body);
  CHECK(Answer(scanning, "zstd").send(coded, 16384).end().out == coded);
}

TEST_CASE("model stream: what is broken or past a limit is uninspectable") {
  Transcript{}.stops_at_last({say("Hi"), "data: {\"delta\":\n\n"}, "");
  Transcript{}.stops_at_last({say("Hi"), "data: {} {}\n\n"}, "");

  Scanning scanning;
  const auto failure = [&](const std::string& body) {
    Answer answer(scanning);
    answer.send(say("Hi")).send(body, 65536);
    CHECK((answer.verdict == Verdict::kPass) == answer.scanner.failure().empty());
    return std::string(answer.scanner.failure());
  };
  const auto nested = [](size_t depth) {
    return event("{\"a\":" + repeat("[", depth - 1) + repeat("]", depth - 1) + "}", "");
  };
  CHECK(failure(nested(model::kMaxJsonDepth)).empty());
  CHECK(failure(nested(model::kMaxJsonDepth + 1)).ends_with("nested over 256 deep"));
  CHECK(failure(event("{\"delta\":[" + repeat("@,", model::kMaxDeltas) + "@]}", "a"))
            .ends_with("over 1,024 pieces of text"));
  CHECK(failure("data: " + std::string(model::kMaxEventBytes, ' ')).ends_with("over 64 MiB"));

  std::string open;
  std::string closed;
  for (size_t index = 1; index < model::kMaxOpenTexts; ++index) {
    open += say("a", index);
    closed += event(R"({"type":"content_block_stop","index":#})", "", index);
  }
  CHECK(failure(open + say("more") + closed + say("new", 1000)).empty());
  CHECK(failure(open + say("new", 1000)).ends_with("over 512 texts open at once"));
}

TEST_CASE("model stream: texts that are open are scanned with what comes later") {
  Scanning before;
  Scanning after(with_pattern("one two", Action::kBlock));
  Answer answer(before);
  answer.send(say("Hi ")).scanner.switch_to(after.inspector());
  CHECK(answer.send(say("one") + say(" two")).verdict == Verdict::kBlock);
  CHECK(summary(after.findings) == "id body block 1");
}

}  // namespace
}  // namespace exeat::inspect::test

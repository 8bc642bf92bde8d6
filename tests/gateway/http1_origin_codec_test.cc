#include "gateway/http/http1_origin_codec.h"

#include <doctest/doctest.h>

#include <vector>

#include "tests/gateway/transcript.h"

namespace exeat::gateway {
namespace {

struct Origin {
  TestWire wire;
  Transcript heard;
  Http1OriginCodec codec{wire, heard};

  Stream& ask(std::string_view method) {
    Stream& stream = codec.open(request_for(method), {}, heard);
    wire.flush(codec);
    return stream;
  }
};

enum class Afterwards : uint8_t { kReusable, kSpent };

void check_answer(std::string_view method, std::string_view bytes, std::string_view expected,
                  Afterwards afterwards = Afterwards::kReusable) {
  for (const size_t fragment : kFragmentSizes) {
    CAPTURE(bytes);
    CAPTURE(fragment);
    Origin origin;
    Stream& stream = origin.ask(method);
    feed(origin.codec, bytes, fragment);
    stream.release();
    CHECK(origin.heard.text == expected);
    CHECK(origin.codec.can_open() == (afterwards == Afterwards::kReusable));
  }
}

TEST_CASE("a request is written out afresh, with the secret last") {
  Origin origin;
  RequestHead head = request_for("PUT", {.follows = true});
  head.fields.add("X-Y", "z");
  std::vector<SecretField> secrets;
  secrets.push_back({"X-Key", Secret("made-up")});
  Stream& stream = origin.codec.open(head, secrets, origin.heard);
  stream.send_data("ab");
  stream.send_data("");
  stream.send_end({});
  CHECK(origin.wire.unsent ==
        "PUT / HTTP/1.1\r\nHost: a.test\r\nX-Y: z\r\nX-Key: made-up\r\n"
        "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n");
}

TEST_CASE("answers are read apart from their framing") {
  check_answer("GET", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab",
               "<200 length 2 ...>ab<end>");
  check_answer("GET",
               "HTTP/1.1 200\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nX: 1\r\n\r\n",
               "<200 ...>a<end X=1>");
  check_answer("GET", "HTTP/1.1 103 Early\r\nLink: x\r\n\r\nHTTP/1.1 204 No\r\n\r\n",
               "<103 Link=x><204>");
}

TEST_CASE("some answers have a length and no body") {
  check_answer("HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "<200 length 9>");
  check_answer("GET", "HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", "<304 length 9>");
  check_answer("GET", "HTTP/1.1 204 No\r\nContent-Length: 9\r\n\r\n", "<204 length 9>");
}

TEST_CASE("a connection in any doubt is not used again") {
  const auto spent = [](std::string_view bytes, std::string_view expected) {
    check_answer("GET", bytes, expected, Afterwards::kSpent);
  };
  spent("HTTP/1.1 204 No\r\nConnection: close\r\n\r\n", "<204>");
  spent("HTTP/1.0 204 No\r\n\r\n", "<204>");
  spent("HTTP/1.1 204 No\r\n\r\nHTTP/1.1 200 Unasked\r\n\r\n", "<204>");
  spent("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\na", "<200 length 2 ...>a");
  spent("HTTP/1.1 101 Switching\r\n\r\n", "<violation 400>");
  spent("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        "<violation 400>");
}

TEST_CASE("a close ends a body only when nothing else could") {
  const auto until_close = [](std::string_view bytes) {
    Origin origin;
    origin.ask("GET");
    feed(origin.codec, bytes);
    origin.codec.on_eof();
    return origin.heard.text;
  };
  CHECK(until_close("HTTP/1.1 200 OK\r\n\r\nab").starts_with("<200 ...>ab<end>"));
  CHECK(until_close("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nab") ==
        "<200 length 3 ...>ab<broken>");
  CHECK(until_close("") == "<broken>");
}

TEST_CASE("a reused connection that closes in silence is told apart") {
  Origin origin;
  Stream& first = origin.ask("GET");
  feed(origin.codec, "HTTP/1.1 204 No\r\n\r\n");
  first.release();
  origin.ask("GET");
  origin.codec.on_eof();
  CHECK(origin.heard.text == "<204><unanswered>");
}

TEST_CASE("after a 101 each direction is bare bytes, and ends by itself") {
  for (const size_t fragment : kFragmentSizes) {
    CAPTURE(fragment);
    Origin origin;
    RequestHead head = request_for("GET");
    head.upgrade = "x";
    Stream& stream = origin.codec.open(head, {}, origin.heard);
    CHECK(origin.wire.flush(origin.codec).ends_with("Upgrade: x\r\nConnection: Upgrade\r\n\r\n"));
    feed(origin.codec, "HTTP/1.1 101 Go\r\nUpgrade: x\r\nContent-Length: 1\r\n\r\n\r\nraw",
         fragment);
    origin.codec.on_eof();
    stream.send_data("more");
    stream.send_end({});
    CHECK(origin.heard.text == "<101 ...>\r\nraw<end>");
    CHECK(origin.wire.unsent == "more");
    CHECK(origin.wire.output_ended);
    stream.release();
    CHECK(origin.wire.state == "closed");
  }
}

}  // namespace
}  // namespace exeat::gateway

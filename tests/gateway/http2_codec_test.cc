#include "gateway/http/http2_codec.h"

#include <doctest/doctest.h>

#include <vector>

#include "tests/gateway/transcript.h"

namespace exeat::gateway {
namespace {

// Our two sides, talking to each other. The end-to-end tests have other people's.
struct Link {
  explicit Link(size_t fragment_size = SIZE_MAX) : fragment(fragment_size) { settle(); }

  void settle() {
    bool busy = true;
    while (busy) {
      const std::string out = asking_wire.flush(*asking);
      feed(*serving, out, fragment);
      const std::string back = serving_wire.flush(*serving);
      feed(*asking, back, fragment);
      busy = !out.empty() || !back.empty();
    }
  }

  Stream& ask(const RequestHead& head, Transcript& answer) {
    Stream& stream = asking->open(head, {}, answer);
    settle();
    return stream;
  }

  size_t fragment;
  TestWire asking_wire;
  TestWire serving_wire;
  Transcript answers;
  Transcript requests;
  std::unique_ptr<OriginCodec> asking = make_http2_origin_codec(asking_wire, answers);
  std::unique_ptr<ClientCodec> serving = make_http2_client_codec(serving_wire, requests);
};

TEST_CASE("both directions of a stream are live at once, and keep their trailers") {
  for (const size_t fragment : kFragmentSizes) {
    CAPTURE(fragment);
    Link link(fragment);
    RequestHead head = request_for("POST", {.follows = true});
    head.fields = fields_of({{"Cookie", "a=1"}, {"X-Y", "z"}, {"Cookie", "b=2"}});
    Stream& stream = link.ask(head, link.answers);
    stream.send_data("ping");
    link.requests.client->send_response({.status = 103});
    link.requests.client->send_response({.status = 200, .body = {.follows = true}});
    link.requests.client->send_data("pong");
    link.settle();
    CHECK(link.requests.take() == "<POST a.test/ x-y=z cookie=a=1; b=2 ...>ping");
    CHECK(link.answers.take() == "<103><200 ...>pong");

    stream.send_end({});
    link.requests.client->send_end(fields_of({{"grpc-status", "0"}}));
    link.settle();
    CHECK(link.requests.take() == "<end>");
    CHECK(link.answers.take() == "<end grpc-status=0>");
    stream.release();
    link.requests.client->release();
    CHECK_FALSE(link.asking->has_streams());
    CHECK_FALSE(link.serving->has_streams());
  }
}

TEST_CASE("no request is opened before the origin has stated its limits") {
  TestWire wire;
  Transcript heard;
  CHECK_FALSE(make_http2_origin_codec(wire, heard)->can_open());
  CHECK(Link().asking->can_open());
}

TEST_CASE("a secret costs as many bytes the second time, so it cannot be guessed by compression") {
  Link link;
  std::vector<SecretField> secrets;
  secrets.push_back({"x-key", Secret(std::string(200, '~'))});
  for (int i = 0; i < 2; ++i) {
    link.asking->open(request_for("GET"), secrets, link.answers);
    CHECK(link.asking_wire.flush(*link.asking).size() > 200);
  }
}

TEST_CASE("a paused stream gets no more than its window, and holds up no other") {
  constexpr size_t kBody = size_t{8} << 20U;
  Link link;
  Transcript slow;
  Stream& paused = link.ask(request_for("GET"), slow);
  paused.set_paused(true);
  ClientStream& source = *link.requests.client;
  source.send_response({.status = 200, .body = {.follows = true}});
  source.send_data(std::string(kBody, 'x'));

  link.ask(request_for("GET"), link.answers);
  link.requests.client->send_response({.status = 200, .body = {.follows = true}});
  link.requests.client->send_data("quick");
  link.settle();
  CHECK(link.answers.text == "<200 ...>quick");
  CHECK(slow.text.size() < kBody / 2);
  CHECK(source.backlog() > kBody / 2);

  paused.set_paused(false);
  link.settle();
  CHECK(slow.text.size() > kBody);
  CHECK(source.backlog() == 0);
}

TEST_CASE("a stream that is let go half-way is reset") {
  Link link;
  Stream& stream = link.ask(request_for("GET"), link.answers);
  link.requests.take();
  SUBCASE("by the side that asks") {
    stream.release();
    link.settle();
    CHECK(link.requests.text == "<broken>");
  }
  SUBCASE("by the side that answers") {
    link.requests.client->send_response({.status = 200, .body = {.follows = true}});
    link.settle();
    link.requests.client->release();
    link.settle();
    CHECK(link.answers.text == "<200 ...><broken>");
  }
  CHECK(link.asking->can_open());
}

TEST_CASE("an answer with a length and no body is whole though its stream stays open") {
  for (const auto& [method, status] :
       {std::pair<const char*, uint16_t>{"HEAD", 200}, {"GET", 304}}) {
    CAPTURE(status);
    Link link;
    Stream& stream = link.ask(request_for(method), link.answers);
    link.requests.take();
    link.requests.client->send_response({.status = status, .body = {.follows = true, .length = 9}});
    link.settle();
    CHECK(link.answers.take() == fmt::format("<{} length 9>", status));

    stream.release();
    link.settle();
    CHECK(link.requests.text == "<broken>");
  }
}

TEST_CASE("a 204 that comes before the end of an upload lasts until the origin ends it") {
  Link link;
  Stream& stream = link.ask(request_for("PUT", {.follows = true}), link.answers);
  link.requests.client->send_response({.status = 204, .body = {.follows = true}});
  stream.send_end({});
  link.settle();
  CHECK(link.answers.take() == "<204 ...>");

  link.requests.client->send_end({});
  link.settle();
  CHECK(link.answers.take() == "<end>");
}

TEST_CASE("a request that crosses a GOAWAY is known not to have been acted on") {
  Link link;
  link.ask(request_for("GET"), link.answers);
  Transcript late;
  link.asking->open(request_for("POST"), {}, late);
  link.serving->shut_down();
  feed(*link.asking, link.serving_wire.flush(*link.serving));
  link.settle();
  CHECK(late.text == "<refused>");
  CHECK(link.answers.text.empty());
  CHECK_FALSE(link.asking->can_open());
}

TEST_CASE("an oversized head is answered, and the connection lives") {
  Link link;
  RequestHead head = request_for("GET");
  for (int i = 0; i < 3; ++i) head.fields.add("x", std::string(kMaxHeadBytes / 2, 'a'));
  link.ask(head, link.answers);
  link.ask(request_for("GET"), link.answers);
  CHECK(link.requests.text == "<violation 431><GET a.test/>");
}

TEST_CASE("an empty cookie leaves no space at the end of the others") {
  Link link;
  RequestHead head = request_for("GET");
  head.fields = fields_of({{"Cookie", "a=1"}, {"Cookie", ""}});
  link.ask(head, link.answers);
  CHECK(link.requests.text == "<GET a.test/ cookie=a=1;>");
}

TEST_CASE("a body that is longer than it said never ends well") {
  Link link;
  Stream& stream = link.ask(request_for("POST", {true, 1}), link.answers);
  stream.send_data("ab");
  stream.send_end({});
  link.settle();
  CHECK(link.requests.text.ends_with("<broken>"));
  CHECK(link.requests.text.find("<end>") == std::string::npos);
}

TEST_CASE("a frame that ends the connection is reported, once") {
  using namespace std::string_view_literals;
  // Length, type, flags, stream, payload.
  constexpr auto kFrames = std::to_array({
      "\x00\x40\x01\x00\x00\x00\x00\x00\x01"sv,                  // Over the size limit.
      "\x00\x00\x01\x00\x00\x00\x00\x00\x01x"sv,                 // DATA on an idle stream.
      "\x00\x00\x01\x01\x05\x00\x00\x00\x01\x80"sv,              // No such HPACK index.
      "\x00\x00\x01\x06\x00\x00\x00\x00\x00x"sv,                 // A short PING.
      "\x00\x00\x00\x09\x04\x00\x00\x00\x01"sv,                  // CONTINUATION of nothing.
      "\x00\x00\x04\x08\x00\x00\x00\x00\x00\x00\x00\x00\x00"sv,  // A window that grows by 0.
  });
  for (size_t i = 0; i < kFrames.size(); ++i) {
    for (const size_t fragment : kFragmentSizes) {
      CAPTURE(i);
      CAPTURE(fragment);
      Link link;
      feed(*link.serving, kFrames[i], fragment);
      link.serving_wire.flush(*link.serving);
      CHECK(link.requests.text == "<protocol error>");
      CHECK(link.serving_wire.state == "closed");
    }
  }
}

TEST_CASE("a GOAWAY for a shutdown is no fault") {
  Link link;
  link.serving->shut_down();
  link.settle();
  CHECK(link.serving_wire.state == "closed");
  CHECK(link.requests.text.empty());
}

TEST_CASE("what is not HTTP/2 ends the connection") {
  TestWire wire;
  Transcript heard;
  feed(*make_http2_client_codec(wire, heard), "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n");
  CHECK(heard.text == "<protocol error>");
  CHECK(wire.state == "aborted");
}

}  // namespace
}  // namespace exeat::gateway

#include "gateway/http/http1_client_codec.h"

#include <doctest/doctest.h>

#include "tests/gateway/transcript.h"

namespace exeat::gateway {
namespace {

struct Client {
  TestWire wire;
  Transcript heard;
  Http1ClientCodec codec{wire, heard};

  void answer_empty() const {
    heard.client->send_response({.status = 200, .reason = "OK", .body = {false, 0}});
    heard.client->release();
  }
};

void check_reading(const std::string& bytes, std::string_view expected) {
  for (const size_t fragment : kFragmentSizes) {
    CAPTURE(bytes.substr(0, 200));
    CAPTURE(fragment);
    Client client;
    feed(client.codec, bytes, fragment);
    CHECK(client.heard.text == expected);
  }
}

std::string post(std::string_view rest) {
  return fmt::format("POST / HTTP/1.1\r\nHost: a\r\n{}", rest);
}

std::string chunked(std::string_view body) {
  return post(fmt::format("Transfer-Encoding: chunked\r\n\r\n{}", body));
}

TEST_CASE("requests are read apart from their framing") {
  check_reading("GET /x%2f?q=1 HTTP/1.1\r\nHost: a\r\nX-Empty:\r\nX-Y: \t z \r\n\r\n",
                "<GET a/x%2f?q=1 X-Empty= X-Y=z>");
  check_reading(post("Content-Length: 5\r\n\r\n\r\n \rx"), "<POST a/ length 5 ...>\r\n \rx<end>");
  check_reading(post("Content-Length: 0\r\n\r\n"), "<POST a/ length 0>");
  check_reading(chunked("2;x=y\r\nab\r\n3\r\n\n c\r\n0\r\nSum: 1\r\nHost: b\r\n\r\n"),
                "<POST a/ ...>ab\n c<end Sum=1>");
  check_reading("\r\nGET http://a:81?q HTTP/1.1\r\nHost: A:81\r\n\r\n", "<GET a:81/?q>");
  check_reading("\r\nGET /\xC3\xBC?q=\xC3\xA9 HTTP/1.1\r\nHost: a\r\nX: \xFF\r\n\r\n",
                "<GET a/\xC3\xBC?q=\xC3\xA9 X=\xFF>");
  check_reading("CONNECT a:443 HTTP/1.0\r\n\r\n", "<CONNECT a:443>");
}

TEST_CASE("what concerns one connection is dropped") {
  check_reading(post("Connection: upgrade, X-Hop\r\nUpgrade: h2c\r\nX-Hop: 1\r\nKeep-Alive: 5\r\n"
                     "TE: gzip, trailers\r\nContent-Length: 2\r\n\r\nab"),
                "<POST a/ te=trailers length 2 ...>ab<end>");
}

TEST_CASE("an ambiguous head is refused") {
  for (const std::string_view fields : {
           "Content-Length: 1\r\nContent-Length: 1\r\n", "Content-Length: 1, 1\r\n",
           "Content-Length: +1\r\n", "Content-Length: 99999999999999999999\r\n",
           "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n",
           "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n",
           "Transfer-Encoding: gzip, chunked\r\n", "Transfer-Encoding: identity\r\n",
           "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n", "X : 1\r\n", ": 1\r\n",
           "Host: a\r\n", "X: 1\nY: 2\r\n",
           "X:\rxTransfer-Encoding: chunked\r\n",  // CVE-2023-30589
           "X: 1\r\n 2\r\n",
           "X:\r\n Content-Length: 1\r\n",  // CVE-2024-27982
           "X: 1\r\n\rX",                   // CVE-2025-23167
       }) {
    check_reading(post(fmt::format("{}\r\n", fields)), "<violation 400>");
  }
  for (const std::string_view line : {"GET /\r\n", "GET / HTTP/2.0\r\n", "GET / HTTP/1.1\n",
                                      "GET ftp://a/ HTTP/1.1\r\n", "OPTIONS * HTTP/1.1\r\n"}) {
    check_reading(fmt::format("{}Host: a\r\n\r\n", line), "<violation 400>");
  }
  check_reading("GET http://a/ HTTP/1.1\r\nHost: b\r\n\r\n", "<violation 421>");
}

TEST_CASE("a broken chunk never ends well") {
  for (const std::string_view body :
       {"0\n\r\n", "g\r\n", "0\r\nX: 1\r\n 2\r\n\r\n", "0\r\nX: 1\n\r\n"}) {
    check_reading(chunked(body), "<POST a/ ...><violation 400>");
  }
}

TEST_CASE("heads and trailers have limits") {
  const std::string large = "X: " + std::string(kMaxHeadBytes, 'x') + "\r\n\r\n";
  std::string many;
  for (size_t i = 0; i < kMaxFields; ++i) many += "X: 1\r\n";
  check_reading(post(large), "<violation 431>");
  check_reading(post(many + "\r\n"), "<violation 431>");
  check_reading(chunked("0\r\n" + large), "<POST a/ ...><violation 431>");
}

TEST_CASE("a pipelined request waits for the answer before it") {
  Client client;
  feed(client.codec, "GET /1 HTTP/1.1\r\nHost: a\r\n\r\nGET /2 HTTP/1.1\r\nHost: a\r\n\r\n");
  CHECK(client.heard.take() == "<GET a/1>");
  CHECK_FALSE(client.wire.reading);

  client.answer_empty();
  CHECK(client.wire.flush(client.codec) == "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
  CHECK(client.heard.take() == "<GET a/2>");
  CHECK(client.wire.reading);
}

TEST_CASE("an answer of unknown length is framed as the client can read it") {
  const auto answer_to = [](std::string_view first_line) {
    Client client;
    feed(client.codec, fmt::format("{}\r\nHost: a\r\n\r\n", first_line));
    client.heard.client->send_response({.status = 200, .body = {.follows = true}});
    client.heard.client->send_data("0123456789");
    client.heard.client->send_end(fields_of({{"Sum", "1"}}));
    client.heard.client->release();
    return client.wire.unsent + client.wire.state;
  };
  CHECK(answer_to("GET / HTTP/1.1") ==
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\na\r\n0123456789\r\n0\r\nSum: "
        "1\r\n\r\nopen");
  CHECK(answer_to("GET / HTTP/1.0") ==
        "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n0123456789closed");
  CHECK(answer_to("HEAD / HTTP/1.1") == "HTTP/1.1 200 OK\r\n\r\nopen");
}

TEST_CASE("an answer that is broken off never looks whole") {
  const auto ending_for = [](std::string_view version) {
    Client client;
    feed(client.codec, fmt::format("GET / HTTP/{}\r\nHost: a\r\n\r\n", version));
    client.heard.client->send_response({.status = 200, .body = {.follows = true}});
    client.wire.flush(client.codec);
    client.heard.client->release();
    return client.wire.unsent + client.wire.state;
  };
  CHECK(ending_for("1.1") == "closed");
  CHECK(ending_for("1.0") == "aborted");
}

TEST_CASE("the body of a request that was answered early is not taken for a request") {
  Client client;
  feed(client.codec, post("Content-Length: 100\r\n\r\n"));
  client.heard.take();
  client.answer_empty();
  feed(client.codec, "GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n");
  CHECK(client.wire.flush(client.codec).find("Connection: close") != std::string::npos);
  CHECK(client.wire.state == "closed");
  CHECK(client.heard.text.empty());
}

TEST_CASE("bytes that come with a CONNECT belong to the tunnel") {
  Client client;
  feed(client.codec, "CONNECT a:443 HTTP/1.1\r\nHost: a\r\n\r\n\x16hello");
  client.codec.step_aside();
  CHECK(client.wire.unsent.starts_with("HTTP/1.1 200 "));
  CHECK(client.codec.take_unread().view() == "\x16hello");
}

TEST_CASE("what follows an upgrade request waits for the 101, and is then its body") {
  for (const size_t fragment : kFragmentSizes) {
    CAPTURE(fragment);
    Client client;
    feed(client.codec,
         "GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\nGET /", fragment);
    CHECK(client.heard.take() == "<GET a/>");
    client.heard.client->send_response(
        {.status = 101, .reason = "Go", .body = {true}, .upgrade = "x"});
    client.heard.client->send_data("raw");
    feed(client.codec, "\r\n\n", fragment);
    client.codec.on_eof();
    CHECK(client.wire.flush(client.codec) ==
          "HTTP/1.1 101 Go\r\nUpgrade: x\r\nConnection: Upgrade\r\n\r\nraw");
    CHECK(client.heard.text == "GET /\r\n\n<end>");
    client.heard.client->send_end({});
    CHECK(client.wire.output_ended);
  }
}

}  // namespace
}  // namespace exeat::gateway

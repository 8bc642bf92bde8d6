// What is read before a connection speaks HTTP, and DNS.
#include "gateway/entry/dns_answer.h"
#include "gateway/entry/opening.h"
#include "gateway/entry/proxy_header.h"
#include "gateway/entry/proxy_token.h"
#include "gateway/http/socks.h"
#include "tests/fuzz/pki.h"
#include "tests/fuzz/target.h"
#include "tests/gateway/transcript.h"

namespace exeat::fuzz {
namespace {

std::string socks_story(std::string_view bytes, bool needs_token, size_t fragment) {
  using Event = gateway::SocksHandshake::Event;
  gateway::TestWire wire;
  gateway::SocksHandshake handshake(wire, needs_token);
  ByteQueue unread;
  std::string story;
  in_pieces(bytes, fragment, [&](std::string_view piece) {
    unread.append(piece);
    Event event = handshake.next(unread);
    if (event == Event::kLogin) {
      story += "login " + handshake.text();
      handshake.answer_login(true);
      event = handshake.next(unread);
    }
    require(event != Event::kLogin, story);
    require(event != Event::kRequest || !needs_token || story.starts_with("login"));
    if (event == Event::kRequest) static_cast<void>(Authority::parse(handshake.text(), 0));
    if (event != Event::kNeedsInput) story += handshake.text();
    return event == Event::kNeedsInput;
  });
  return story + wire.unsent;
}

}  // namespace

void socks(Input input) {
  const bool needs_token = input.flag();
  const size_t fragment = input.fragment();
  if (input.rest().empty() || !gateway::starts_socks(input.rest().front())) return;
  require(socks_story(input.rest(), needs_token, SIZE_MAX) ==
          socks_story(input.rest(), needs_token, fragment));
}

void proxy_header(Input input) {
  const size_t cut = input.choose(256);
  const auto whole = gateway::read_proxy_header(input.rest());
  if (whole && *whole) require((*whole)->size <= input.rest().size());
  // What is known of a beginning stays true.
  in_pieces(input.rest(), cut + 1, [&](std::string_view beginning) {
    const auto early = gateway::read_proxy_header(beginning);
    if (!early) require(!whole);
    if (early && *early) {
      require(whole && *whole && (*whole)->size == (*early)->size &&
              (*whole)->source == (*early)->source);
    }
    return false;
  });
  gateway::proxy_token(input.rest());
}

void dns(Input input) {
  constexpr size_t kAddressRecordBytes = 16;
  const std::string answer = gateway::answer_dns_query(
      input.rest(), [](std::string_view) { return must(IpAddress::parse("198.18.0.1")); });
  if (answer.empty()) return;
  require(answer.size() <= input.rest().size() + kAddressRecordBytes &&
          answer.starts_with(input.rest().substr(0, 2)));
  // Two gateways must not keep each other busy.
  require(gateway::answer_dns_query(answer, {}).empty());
}

void client_hello(Input input) {
  using Status = tls::Session::Status;
  static const Pki kPki;
  const size_t fragment = input.fragment() * 4;
  require(input.rest().size() < 64 ||
          gateway::recognise_opening(input.rest()) != gateway::Opening::kUndecided);
  const std::unique_ptr<tls::Session> session = must(kPki.interceptor->accept("sandbox"));
  ByteQueue wire;
  in_pieces(input.rest(), fragment, [&](std::string_view piece) {
    Status status = session->handshake(piece, wire);
    while (status == Status::kNeedsCertificate) {
      static_cast<void>(Host::parse(session->server_name()));
      session->present(*kPki.leaf);
      status = session->handshake(piece, wire);
    }
    require(status != Status::kOk, "a handshake ended that nobody had the keys for");
    if (status != Status::kNeedsInput) require(!session->failure().empty());
    return status == Status::kNeedsInput;
  });
}

}  // namespace exeat::fuzz

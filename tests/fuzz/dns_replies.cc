// What a DNS server says to the resolver. The input is a reply without its id and its question,
// which are taken from the query.
#include <sys/socket.h>

#include <array>

#include "gateway/net/resolver.h"
#include "gateway/net/socket.h"
#include "tests/fuzz/target.h"

namespace exeat::fuzz {
namespace {

// The bytes of a header that follow its id.
constexpr size_t kHeaderRest = 10;

// False if no query waits.
bool reply_to_query(int server, std::string_view chosen) {
  std::array<char, 512> buffer{};
  sockaddr_storage storage{};
  auto* const asker = reinterpret_cast<sockaddr*>(&storage);
  socklen_t asker_size = sizeof storage;
  const ssize_t size = recvfrom(server, buffer.data(), buffer.size(), 0, asker, &asker_size);
  if (size < 0) return false;
  const std::string_view query(buffer.data(), size);
  const std::string_view question = query.substr(2 + kHeaderRest, sizeof "\1a\4test" + 4);
  const std::string reply =
      fmt::format("{}{}{}{}", query.substr(0, 2), chosen.substr(0, kHeaderRest), question,
                  chosen.substr(kHeaderRest));
  sendto(server, reply.data(), reply.size(), 0, asker, asker_size);
  return true;
}

}  // namespace

void dns_replies(Input input) {
  if (input.rest().size() < kHeaderRest) return;
  const UniqueFd server = must(gateway::listen_udp({must(IpAddress::parse("127.0.0.1")), 0}));
  gateway::EventLoop loop;
  gateway::Resolver resolver(loop, {must(gateway::local_address(server.get()))},
                             [](const std::string&, const auto& reply) { reply({}); });
  int answers = 0;
  resolver.resolve("a.test", [&answers](const gateway::Resolver::Answer& answer) {
    require(++answers == 1 && (!answer || !answer->empty()));
  });
  // Loopback delivers at once, so a few quiet turns mean that the resolver only waits.
  int quiet_turns = 0;
  const std::function<void()> serve = [&] {
    quiet_turns = reply_to_query(server.get(), input.rest()) ? 0 : quiet_turns + 1;
    quiet_turns < 3 ? loop.post(serve) : loop.stop();
  };
  loop.post(serve);
  loop.run();
  require(resolver.is_looking_up("a.test") == (answers == 0));
}

}  // namespace exeat::fuzz

#include "gateway/net/event_loop.h"

#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <thread>

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;
using Phase = EventLoop::Phase;

class Farewell final : public Retirable {
 public:
  explicit Farewell(std::function<void()> say) : say_(std::move(say)) {}
  ~Farewell() override { say_(); }

 private:
  std::function<void()> say_;
};

struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
    near = UniqueFd(ends[0]);
    far = UniqueFd(ends[1]);
  }

  void send() const { REQUIRE(write(far.get(), "x", 1) == 1); }

  UniqueFd near;
  UniqueFd far;
};

TEST_CASE("a turn ends with records, then sends, then deletions") {
  EventLoop loop;
  std::string order;
  Deferred send(loop, Phase::kSend, [&] { order += "send "; });
  Deferred record(loop, Phase::kRecord, [&] { order += "record "; });
  std::optional<Deferred> cancelled(std::in_place, loop, Phase::kRecord,
                                    [&] { order += "never "; });
  loop.post([&] {
    loop.retire(std::make_unique<Farewell>([&] {
      order += "delete";
      loop.stop();
    }));
    send.schedule();
    cancelled->schedule();
    cancelled.reset();
  });
  loop.post([&] {
    send.schedule();
    record.schedule();
  });
  loop.run();
  CHECK(order == "record send delete");
}

TEST_CASE("a timer fires at its latest deadline") {
  EventLoop loop;
  std::string order;
  Timer postponed(loop, [&] {
    order += "postponed";
    loop.stop();
  });
  Timer hastened(loop, [&] { order += "hastened "; });
  Timer stopped(loop, [&] { order += "never "; });
  hastened.start(1h);
  hastened.start(2ms);
  stopped.start(1ms);
  stopped.stop();
  postponed.start(1ms);
  postponed.start(200ms);
  loop.run();
  CHECK(order == "hastened postponed");
}

TEST_CASE("work from another thread wakes the loop, and keeps its order") {
  constexpr int kCount = 2000;
  EventLoop loop;
  int in_order = 0;
  const std::jthread poster([&] {
    for (int i = 0; i < kCount; ++i) {
      loop.post([&in_order, i] { in_order += in_order == i ? 1 : 0; });
      if (i % 100 == 0) std::this_thread::sleep_for(1ms);
    }
    loop.post([&loop] { loop.stop(); });
  });
  loop.run();
  CHECK(in_order == kCount);
}

TEST_CASE("a watch that a callback has destroyed hears nothing more of that turn") {
  EventLoop loop;
  const std::array<SocketPair, 2> pairs;
  std::array<std::optional<Watch>, 2> watches;
  int calls = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    pairs.at(i).send();
    const auto on_readable = [&] {
      for (std::optional<Watch>& watch : watches) watch.reset();
      ++calls;
      loop.stop();
    };
    watches.at(i).emplace(loop, pairs.at(i).near.get(), on_readable).want_read(true);
  }
  loop.run();
  CHECK(calls == 1);
}

TEST_CASE("a paused descriptor lets the loop sleep, and is reported once it is wanted again") {
  Poller poller;
  SocketPair pair;
  int calls = 0;
  Poller::Interest interest{pair.near.get(), [&calls] { ++calls; }};
  poller.want(interest, Poller::kRead, true);
  poller.want(interest, Poller::kRead, false);
  SUBCASE("with input") { pair.send(); }
  SUBCASE("after a hang-up") { pair.far.reset(); }

  poller.set_alarm(Instant::clock::now() + 20ms);
  int turns = 0;
  for (bool has_rung = false; !has_rung; ++turns) {
    poller.collect(/*may_sleep=*/true);
    has_rung = poller.dispatch();
  }
  CHECK(turns <= 3);
  CHECK(calls == 0);

  poller.want(interest, Poller::kRead, true);
  for (const int expected : {1, 2}) {
    poller.collect(/*may_sleep=*/false);
    poller.dispatch();
    CHECK(calls == expected);
  }
}

}  // namespace
}  // namespace exeat::gateway

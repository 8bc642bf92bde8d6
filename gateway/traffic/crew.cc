#include "gateway/traffic/crew.h"

#include <sys/resource.h>

#include <algorithm>
#include <future>

#include "base/thread.h"
#include "gateway/channel/journal.h"

namespace exeat::gateway {
namespace {

// Connections that are charged to nobody may take a quarter of the descriptors.
size_t stranger_allowance() {
  constexpr rlim_t kMostStrangers = 16384;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::min(descriptors.rlim_cur / 4, kMostStrangers);
}

Error no_descriptor() {
  return fail("the traffic process has no descriptor left; raise ulimit -n");
}

}  // namespace

Crew::Crew(EventLoop& loop, Channel& channel, const tls::Interceptor& interceptor)
    : loop_(loop), channel_(channel), interceptor_(interceptor) {}

Worker::Commons Crew::commons_for(uint32_t workers) {
  constexpr size_t kFewestStrangers = 32;
  Registrar registrar = liaison_.registrar();
  registrar.watch_budgets = [this](std::shared_ptr<const Sandbox> sandbox) {
    loop_.post([this, sandbox = std::move(sandbox)] { watch_budgets(sandbox); });
  };
  return {archivist_,
          gate_,
          liaison_,
          issuer_keys_,
          interceptor_,
          std::max(kFewestStrangers, stranger_allowance() / workers),
          std::move(registrar),
          std::bind_front(&Directory::find, &directory_),
          liaison_.proxy_password(),
          liaison_.hosts_file()};
}

Result<> Crew::obey(orders::Hire order) {
  if (!order.journal) return no_descriptor();
  Worker& worker = *workers_.emplace_back(std::make_unique<Worker>(
      commons_for(order.count),
      std::make_unique<RemoteJournal>(std::move(order.journal), channel_)));
  threads_.push_back(
      start_thread("exeat-worker", [&worker](const std::stop_token&) { worker.loop().run(); }));
  return {};
}

// A worker never waits for this thread, so this cannot deadlock.
Result<> Crew::on_each(const std::function<void(Worker&)>& work) {
  if (has_halted_) return {};
  std::vector<std::future<void>> pending;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    auto done = std::make_shared<std::promise<void>>();
    pending.push_back(done->get_future());
    worker->loop().post([&work, &worker = *worker, done] {
      work(worker);
      done->set_value();
    });
  }
  for (const std::future<void>& done : pending) done.wait();
  return {};
}

Result<> Crew::obey(orders::Listen order) {
  if (!order.listener) return no_descriptor();
  const Worker* const chosen = workers_[listeners_opened_++ % workers_.size()].get();
  const auto door = std::make_shared<const Door>(EXEAT_TRY(order.door.build()));
  return on_each([&](Worker& worker) {
    worker.stop_listening(order.name);
    if (&worker != chosen) return;
    worker.listen(
        order.name, door, std::move(order.listener), std::move(order.dns),
        [this, &worker, door](UniqueFd socket) { deal(worker, std::move(socket), door); });
  });
}

// One worker accepts for each listener and deals in turn, which is even whatever the kernel wakes.
void Crew::deal(Worker& acceptor, UniqueFd socket, const std::shared_ptr<const Door>& door) {
  Worker& next = *workers_[connections_dealt_.fetch_add(1) % workers_.size()];
  if (&next == &acceptor) return next.adopt(std::move(socket), door);
  next.loop().post([&next, door, passed = std::make_shared<UniqueFd>(std::move(socket))] {
    next.adopt(std::move(*passed), door);
  });
}

Result<> Crew::obey(const orders::StopListening& order) {
  return on_each([&](Worker& worker) { worker.stop_listening(order.name); });
}

Result<> Crew::obey(orders::OpenGate order) {
  gate_.open_until(order.until);
  return {};
}

orders::ReadGauges::Answer Crew::obey(orders::ReadGauges /*order*/) {
  Counters::Totals totals{};
  const Instant now = Instant::clock::now();
  Instant oldest = now;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    worker->counters().add_to(totals);
    oldest = std::min(oldest, worker->last_beat());
  }
  return {{totals.begin(), totals.end()}, std::chrono::floor<Duration>(now - oldest)};
}

Result<> Crew::obey(orders::GiveNotice /*order*/) { return on_each(&Worker::give_notice); }

Result<> Crew::obey(orders::Drain /*order*/) { return on_each(&Worker::drain); }

bool Crew::obey(orders::AreIdle /*order*/) {
  std::atomic<bool> idle = true;
  static_cast<void>(on_each([&idle](Worker& worker) {
    if (!worker.is_idle()) idle = false;
  }));
  return idle;
}

Result<> Crew::obey(orders::Halt /*order*/) {
  EXEAT_TRY(on_each([](Worker& worker) {
    worker.cut_short();
    // Posted from the loop itself, so that it follows the end of the turn, which sends last words.
    worker.loop().post([&worker] {
      worker.close();
      worker.loop().stop();
    });
  }));
  threads_.clear();
  archivist_.stop();
  has_halted_ = true;
  return {};
}

}  // namespace exeat::gateway

#include "gateway/control/workers.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "gateway/worker.h"

namespace exeat::gateway {
namespace {

uint32_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Connections that are charged to nobody may take a quarter of the descriptors.
size_t stranger_allowance() {
  constexpr rlim_t kMost = 16384;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::min(descriptors.rlim_cur / 4, kMost);
}

std::vector<std::shared_ptr<const Standing>> shared(std::span<const Standing> sandboxes) {
  std::vector<std::shared_ptr<const Standing>> copies;
  copies.reserve(sandboxes.size());
  for (const Standing& each : sandboxes) copies.push_back(std::make_shared<const Standing>(each));
  return copies;
}

}  // namespace

Workers::Workers() = default;

Workers::~Workers() { stop(); }

Result<> Workers::start(const Setup& setup) {
  constexpr size_t kFewestStrangers = 32;
  interceptor_ = EXEAT_TRY(tls::Interceptor::create());
  keys_ = std::make_unique<LocalKeyHolder>(setup.broker, setup.authority);
  const uint32_t count = setup.count != 0 ? setup.count : usable_cores();
  const Worker::Commons commons{setup.log,
                                setup.captures,
                                gate_,
                                *keys_,
                                setup.issuer_keys,
                                *interceptor_,
                                std::max(kFewestStrangers, stranger_allowance() / count),
                                setup.registrar};
  for (uint32_t i = 0; i < count; ++i) {
    Worker& worker = *workers_.emplace_back(std::make_unique<Worker>(commons));
    std::thread& thread = threads_.emplace_back([&worker] { worker.loop().run(); });
    pthread_setname_np(thread.native_handle(), "exeat-worker");
  }
  return {};
}

void Workers::stop() {
  on_each([](Worker& worker) {
    worker.cut_short();
    // Posted from the loop itself, so that it follows the end of the turn, which sends last words.
    worker.loop().post([&worker] {
      worker.close();
      worker.loop().stop();
    });
  });
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  if (keys_) keys_->stop();
  workers_.clear();
}

// A worker never waits for the control thread, so this cannot deadlock.
void Workers::on_each(const std::function<void(Worker&)>& work) {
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
}

void Workers::configure(const std::shared_ptr<const config::Snapshot>& config,
                        const std::shared_ptr<const tls::OriginTrust>& trust,
                        std::span<const Standing> sandboxes) {
  on_each([&, all = shared(sandboxes)](Worker& worker) { worker.configure(config, trust, all); });
}

void Workers::amend(std::span<const Standing> sandboxes) {
  on_each([all = shared(sandboxes)](Worker& worker) { worker.amend(all); });
}

Counters::Totals Workers::totals() const {
  Counters::Totals totals{};
  for (const std::unique_ptr<Worker>& worker : workers_) worker->counters().add_to(totals);
  return totals;
}

Duration Workers::longest_stall() const {
  const Instant now = Instant::clock::now();
  Instant oldest = now;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    oldest = std::min(oldest, worker->last_beat());
  }
  return std::chrono::floor<Duration>(now - oldest);
}

void Workers::update(std::span<const Standing> sandboxes) {
  on_each([all = shared(sandboxes)](Worker& worker) { worker.update(all); });
}

void Workers::forget(const Standing& standing) {
  on_each([&](Worker& worker) { worker.forget(standing); });
}

void Workers::forget_secrets(const std::set<SecretRef>& secrets) {
  on_each([&](Worker& worker) { worker.forget_secrets(secrets); });
}

UseBook::Uses Workers::take_uses() {
  std::mutex mutex;
  UseBook::Uses latest;
  on_each([&](Worker& worker) {
    const std::scoped_lock lock(mutex);
    for (const auto& [secret, use] : worker.take_uses()) {
      if (UseBook::Use& known = latest[secret]; known.time <= use.time) known = use;
    }
  });
  return latest;
}

void Workers::withdraw(const SecretRef& secret) {
  on_each([&](Worker& worker) { worker.withdraw(secret); });
}

// In this order, a leaf that was being signed reaches its worker before the word to forget it.
void Workers::sign_with(std::shared_ptr<const tls::CertificateAuthority> authority) {
  if (workers_.empty()) return;
  keys_->sign_with(std::move(authority));
  on_each(&Worker::forget_leaves);
}

void Workers::listen(const std::string& name, Door door, UniqueFd listener, UniqueFd dns) {
  if (workers_.empty()) return;
  const Worker* const chosen = workers_[listeners_opened_++ % workers_.size()].get();
  const auto shared_door = std::make_shared<const Door>(std::move(door));
  on_each([&](Worker& worker) {
    worker.stop_listening(name);
    if (&worker != chosen) return;
    worker.listen(name, shared_door, std::move(listener), std::move(dns),
                  [this, &worker, shared_door](UniqueFd socket) {
                    deal(worker, std::move(socket), shared_door);
                  });
  });
}

// One worker accepts for each listener and deals in turn, which is even whatever the kernel wakes.
void Workers::deal(Worker& acceptor, UniqueFd socket, const std::shared_ptr<const Door>& door) {
  Worker& next = *workers_[connections_dealt_.fetch_add(1) % workers_.size()];
  if (&next == &acceptor) return next.adopt(std::move(socket), door);
  next.loop().post([&next, door, passed = std::make_shared<UniqueFd>(std::move(socket))] {
    next.adopt(std::move(*passed), door);
  });
}

void Workers::stop_listening(const std::string& name) {
  on_each([&](Worker& worker) { worker.stop_listening(name); });
}

void Workers::give_notice() { on_each(&Worker::give_notice); }

void Workers::drain() { on_each(&Worker::drain); }

bool Workers::are_idle() {
  std::atomic<bool> idle = true;
  on_each([&idle](Worker& worker) {
    if (!worker.is_idle()) idle = false;
  });
  return idle;
}

}  // namespace exeat::gateway

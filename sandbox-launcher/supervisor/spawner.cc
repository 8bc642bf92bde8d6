#include "sandbox-launcher/supervisor/spawner.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <memory>
#include <thread>

#include "base/digest.h"
#include "base/json.h"
#include "base/secret.h"
#include "base/unix_socket.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/host/exec.h"
#include "sandbox-launcher/images/trust.h"
#include "sandbox-launcher/supervisor/supervisor.h"

namespace exeat::launcher {
namespace {

constexpr std::chrono::hours kLongestWait{1};

// A byte of one file stands for each slot, so that no lock leaves a file. Empty if it is taken.
UniqueFd lock_slot(const std::string& folder, const std::string& slot) {
  UniqueFd file(open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  const auto place = static_cast<off_t>(std::hash<std::string>()(slot) >> 2U);
  const struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
  if (fcntl(file.get(), F_OFD_SETLK, &byte) != 0) file.reset();
  return file;
}

// Leaves the caller's terminal, streams, folder and variables. `kept` become descriptors from 3 on.
void detach(const std::vector<int>& kept) {
  setsid();
  reset_signals();
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  std::vector<int> all(3, open("/dev/null", O_RDWR));
  for (const int fd : kept) all.push_back(fd);
  if (!arrange_descriptors(all) || chdir("/") != 0) _exit(1);
  for (char** entry = environ; *entry != nullptr; ++entry) wipe({*entry, std::strlen(*entry)});
  prctl(PR_SET_NAME, "exeat-sandbox");
}

}  // namespace

Result<SupervisorLink> Spawner::spawn() const { return fork_supervisor(std::nullopt); }

std::optional<std::pair<SupervisorLink, SupervisorLink::Welcome>> Spawner::claim(
    uint64_t size) const {
  for (uint64_t number = 0; number < size; ++number) {
    Result<UniqueFd> socket = connect_unix(slot(number));
    if (!socket) continue;
    SupervisorLink link(std::move(*socket));
    if (Result<SupervisorLink::Welcome> welcome = link.await_welcome()) {
      return std::pair(std::move(link), std::move(*welcome));
    }
  }
  return std::nullopt;
}

Result<std::vector<SupervisorLink>> Spawner::fill(uint64_t size, Duration delay) const {
  std::vector<SupervisorLink> started;
  for (uint64_t number = 0; number < size; ++number) {
    EXEAT_TRY(make_private_folders(home_.pool()));
    Spare spare{.socket = slot(number), .delay = delay};
    spare.lock = lock_slot(home_.pool(), spare.socket);
    if (spare.lock) started.push_back(EXEAT_TRY(fork_supervisor(std::move(spare))));
  }
  return started;
}

uint64_t Spawner::await_full(uint64_t size) const {
  uint64_t ready = 0;
  for (uint64_t number = 0; number < size; ++number) {
    const std::string socket = slot(number);
    while (!path_exists(socket) && !lock_slot(home_.pool(), socket)) {
      std::this_thread::sleep_for(Duration(10));
    }
    ready += path_exists(socket) ? 1 : 0;
  }
  return ready;
}

Result<SupervisorLink> Spawner::fork_supervisor(std::optional<Spare> spare) const {
  auto [ours, theirs] = EXEAT_TRY(JsonLine::socket_pair());
  const pid_t child = fork();
  if (child < 0) {
    return fail("cannot start a supervisor: {}; check the limit on processes", errno_text(errno));
  }
  if (child > 0) return SupervisorLink(std::move(ours), spare ? 0 : child);

  forget_();
  detach(spare ? std::vector{theirs.release(), spare->lock.release()}
               : std::vector{theirs.release()});
  UniqueFd owner(STDERR_FILENO + 1);
  if (spare) spare->lock = UniqueFd(STDERR_FILENO + 2);
  const Result<> done = supervise(owner, spare);
  if (!done) {
    JsonLine(std::move(owner)).send(json::object{{"error", as_text(done.error().message)}});
  }
  _exit(done ? 0 : 1);
}

Result<> Spawner::supervise(UniqueFd& owner, std::optional<Spare>& spare) const {
  if (spare) std::this_thread::sleep_for(spare->delay);
  Network network = EXEAT_TRY(Network::enter(plan_.backends.front()->traits().network()));
  Booted booted = EXEAT_TRY(boot(plan_, network, spare ? -1 : owner.get()));
  if (spare) {
    EXEAT_TRY(prepare(booted, network));
    owner = EXEAT_TRY(await_claim(booted.machine, std::move(*spare), owner));
    booted.start = "pool";
  }
  Supervisor(home_, gateway_, network, std::move(booted), std::move(owner)).run();
  return {};
}

Result<> Spawner::prepare(Booted& booted, const Network& network) const {
  const Backend& backend = *booted.backend;
  if (backend.traits().is_vm()) EXEAT_TRY(warm_up(backend, network));
  const std::string authorities = EXEAT_TRY(read_file(home_.ca_certificate(), kMaxFramePayload));
  Settings settings;
  settings.files = EXEAT_TRY(trust_files(home_, backend.blueprint().image, authorities));
  booted.authorities = sha256(authorities).hex();
  Channel channel(EXEAT_TRY(network.dial()), backend.traits().boot_deadline);
  return channel.apply(settings);
}

Result<UniqueFd> Spawner::await_claim(Machine& machine, Spare spare, UniqueFd& starter) const {
  const int gateway = EXEAT_TRY(gateway_.watch());
  const UniqueFd listener = EXEAT_TRY(listen_unix(spare.socket));
  JsonLine(std::move(starter)).send(json::object());
  const std::optional<Instant> deadline = after(kLongestWait);
  UniqueFd owner;
  for (bool is_wanted = true; is_wanted && !owner;) {
    Poller poller;
    machine.watch(poller);
    poller.watch_readable(gateway);
    poller.watch_readable(listener.get());
    poller.wake_at(deadline);
    poller.wait();
    machine.handle(poller);
    is_wanted = !machine.has_stopped() && !poller.readable(gateway) && !has_passed(deadline);
    if (is_wanted) owner = UniqueFd(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  }
  unlink(spare.socket.c_str());
  if (!owner) return fail("nobody claimed it");
  return owner;
}

std::string Spawner::slot(uint64_t number) const {
  std::string keys;
  for (const std::unique_ptr<Backend>& backend : plan_.backends) {
    keys += backend->key().substr(0, 12);
  }
  return fmt::format("{}/{}-{}.sock", home_.pool(), keys, number);
}

}  // namespace exeat::launcher

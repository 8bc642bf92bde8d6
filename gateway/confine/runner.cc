#include "gateway/confine/runner.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <set>
#include <thread>

#include "base/diagnostics.h"
#include "base/unix_socket.h"
#include "gateway/channel/codec.h"
#include "gateway/confine/confine.h"

namespace exeat::gateway {
namespace {

// Boost.PFR cannot count these under Clang, since it tries to copy the secrets.
auto with_members(auto& spawning, const auto& use) {
  auto& [program, words, environment, descriptors, company, is_deaf] = spawning;
  return use(program, words, environment, descriptors, company, is_deaf);
}

// Each is followed by its subject, and is answered by a number or by none.
enum class Chore : uint8_t { kStart, kReapIfEnded, kKill, kKillGroup };

constexpr int kRunnersSocket = 3;

// Gives the child's id, or an error number below zero.
int start_as_told(Opener& in, std::vector<UniqueFd> descriptors) {
  Spawning spawning;
  with_members(spawning, [&in](auto&... members) { (read_value(in, members), ...); });
  auto next = descriptors.begin();
  for (int& descriptor : spawning.descriptors) {
    if (descriptor >= 0 && next == descriptors.end()) return -EMFILE;
    if (descriptor >= 0) descriptor = (next++)->get();
  }
  const Result<pid_t, std::errc> started = Spawner().start(spawning);
  return started ? *started : -static_cast<int>(started.error());
}

[[noreturn]] void run_chores() {
  FrameReader reader(kRunnersSocket, FrameReader::Descriptors::kTake);
  std::set<pid_t> children;
  while (const std::optional<std::string_view> frame = reader.next()) {
    Opener in(*frame);
    const auto chore = static_cast<Chore>(in.number(static_cast<uint64_t>(Chore::kKillGroup)));
    std::optional<int> answer;
    if (chore == Chore::kStart) {
      answer = start_as_told(in, reader.take_descriptors());
      if (*answer > 0) children.insert(*answer);
    } else if (const auto child = static_cast<pid_t>(in.number()); children.contains(child)) {
      if (chore != Chore::kReapIfEnded) Spawner().kill(child, chore == Chore::kKillGroup);
      if (chore == Chore::kReapIfEnded) answer = Spawner().reap_if_ended(child);
      if (chore == Chore::kReapIfEnded && answer) children.erase(child);
    }
    send_frame(kRunnersSocket, wrap(answer).bytes.reveal());
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace

Result<std::unique_ptr<Runner>> Runner::fork_off(bool has_own_session) {
  std::pair<UniqueFd, UniqueFd> ends = EXEAT_TRY(unix_pair());
  const pid_t pid = fork();
  if (pid < 0) return fail("cannot start a process: {}; check ulimit", errno_text(errno));
  if (pid > 0) return std::make_unique<Runner>(pid, std::move(ends.first));
  prctl(PR_SET_NAME, "exeat-runner");
  wipe_environment();
  if (has_own_session && (setsid() < 0 || chdir("/") != 0)) _exit(EXIT_FAILURE);
  dup2(ends.second.get(), kRunnersSocket);
  closefrom(kRunnersSocket + 1);
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  run_chores();
}

Runner::Runner(pid_t pid, UniqueFd socket)
    : pid_(pid),
      socket_(std::move(socket)),
      reader_(socket_.get(), FrameReader::Descriptors::kDrop) {}

Runner::~Runner() {
  replace_with(nullptr);
  socket_.reset();
  Spawner::reap(pid_);
}

std::optional<int> Runner::exchange(const Parcel& parcel) {
  const std::scoped_lock lock(mutex_);
  const bool is_sent = send_frame(socket_.get(), parcel.bytes.reveal(), {}, parcel.descriptors);
  const std::optional<std::string_view> frame = is_sent ? reader_.next() : std::nullopt;
  if (!frame) die("the process exeat-runner has ended, so the gateway stops; start it again");
  Opener in(*frame);
  return unwrap<std::optional<int>>(in).value();
}

Result<pid_t, std::errc> Runner::start(const Spawning& spawning) {
  Parcel parcel = with_members(
      spawning, [](const auto&... members) { return wrap(Chore::kStart, members...); });
  if (parcel.bytes.size() > kMaxFrameBytes) return std::errc::argument_list_too_long;
  for (const int descriptor : spawning.descriptors) {
    if (descriptor >= 0) parcel.descriptors.push_back(descriptor);
  }
  const int outcome = exchange(parcel).value();
  if (outcome < 0) return static_cast<std::errc>(-outcome);
  return outcome;
}

std::optional<int> Runner::reap_if_ended(pid_t child) {
  return exchange(wrap(Chore::kReapIfEnded, child));
}

// It looks again and again, so that no other thread has to wait with it.
int Runner::reap(pid_t child) {
  while (true) {
    if (const std::optional<int> status = reap_if_ended(child)) return *status;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void Runner::kill(pid_t child, bool with_its_group) {
  exchange(wrap(with_its_group ? Chore::kKillGroup : Chore::kKill, child));
}

}  // namespace exeat::gateway

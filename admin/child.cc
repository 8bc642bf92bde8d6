#include "admin/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/spawn.h"
#include "sandbox-launcher/host/process.h"

namespace exeat::admin {
namespace {

constexpr int kBySignal = 128;

Error cannot_start(const std::string& program, std::errc error) {
  if (error == std::errc::argument_list_too_long) {
    return fail(
        "the arguments are too long for a command line, where each may have 128 KiB; put the text "
        "in a file");
  }
  return fail("cannot start {}: {}; check that file, and ulimit", program,
              errno_text(static_cast<int>(error)));
}

}  // namespace

Self Self::of(const Home& home, const std::string& config_file) {
  Self self{canonical_path("/proc/self/exe"), config_file,
            launcher::own_variables({"PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR",
                                     "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "EXEAT_ACCELERATOR",
                                     "EXEAT_MONITOR", "ASAN_OPTIONS", "UBSAN_OPTIONS"})};
  self.environment.push_back("EXEAT_HOME=" + canonical_path(home.folder));
  return self;
}

Result<std::unique_ptr<Child>> Child::start(gateway::EventLoop& loop, const Self& self,
                                            const std::vector<std::string>& arguments,
                                            std::string_view input, Events events) {
  auto child = std::make_unique<Child>(std::move(events));
  std::vector<UniqueFd> passed;
  passed.push_back(EXEAT_TRY(launcher::memory_file(input)));
  for (Reader& reader : child->readers_) {
    launcher::Pipe pipe = EXEAT_TRY(launcher::Pipe::open());
    reader.pipe = std::move(pipe.reader);
    fcntl(reader.pipe.get(), F_SETFL, O_NONBLOCK);
    passed.push_back(std::move(pipe.writer));
  }
  std::vector<int> descriptors;
  descriptors.reserve(passed.size());
  for (const UniqueFd& descriptor : passed) descriptors.push_back(descriptor.get());
  std::vector<std::string> words{self.program};
  if (!self.config_file.empty()) words.push_back("--config=" + self.config_file);
  words.insert(words.end(), arguments.begin(), arguments.end());
  const Result<pid_t, std::errc> started = Spawner::current().start(
      {self.program, std::move(words), as_environment(self.environment), descriptors});
  if (!started) return cannot_start(self.program, started.error());
  child->pid_ = *started;

  for (const Stream stream : {Stream::kOutput, Stream::kErrors, Stream::kReport}) {
    Reader& reader = child->readers_.at(static_cast<size_t>(stream));
    reader.watch.emplace(loop, reader.pipe.get(),
                         [own = child.get(), stream] { own->receive(stream); });
  }
  child->has_begun_ = std::ranges::count(arguments, "--report") == 0;
  child->set_paused(false);
  return child;
}

Child::~Child() {
  if (pid_ == 0) return;
  Spawner::current().kill(pid_, false);
  reap();
}

void Child::set_paused(bool paused) {
  is_paused_ = paused;
  for (Reader& reader : readers_) {
    if (reader.watch) {
      reader.watch->want_read(&reader == &readers_.back() || (has_begun_ && !paused));
    }
  }
}

void Child::receive(Stream stream) {
  Reader& reader = readers_.at(static_cast<size_t>(stream));
  std::array<char, 65536> block;
  const ssize_t count = read(reader.pipe.get(), block.data(), block.size());
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (!std::exchange(has_begun_, true)) set_paused(is_paused_);
  if (count > 0) return events_.on_bytes(stream, {block.data(), static_cast<size_t>(count)});
  reader.watch.reset();
  // It closes them only by ending, so this does not wait long.
  if (std::ranges::none_of(readers_, [](const Reader& each) { return each.watch.has_value(); })) {
    events_.on_exit(reap());
  }
}

int Child::reap() {
  const int status = Spawner::current().reap(std::exchange(pid_, 0));
  return WIFSIGNALED(status) ? kBySignal + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace exeat::admin

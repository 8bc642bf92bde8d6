#include "sandbox-launcher/supervisor/machine.h"

#include <unistd.h>

#include <array>
#include <optional>
#include <string>
#include <utility>

namespace exeat::launcher {

Result<Machine> Machine::start(const Backend& backend, Backend::Start start, int owner) {
  Pipe output = EXEAT_TRY(Pipe::open());
  Machine machine;
  machine.output_ = std::move(output.reader);
  start.console = output.writer.get();
  Result<std::unique_ptr<Guest>> guest = backend.start(start);
  output.writer.reset();
  if (!guest) {
    // Whatever was started has been ended, so the console ends too.
    while (!machine.has_stopped()) machine.read_console();
    return machine.console_.last_words().empty()
               ? guest.error()
               : machine.failure(guest.error().message, "see what is missing with: exeat doctor");
  }
  machine.guest_ = std::move(*guest);
  if (start.from.empty()) EXEAT_TRY(machine.await_agent(backend.traits().boot_deadline, owner));
  return machine;
}

Result<> Machine::await_agent(Duration limit, int owner) {
  const std::optional<Instant> deadline = after(limit);
  while (!console_.agent_is_ready()) {
    if (has_stopped()) {
      return failure("the sandbox stopped while it booted",
                     "check its image, and run: exeat doctor");
    }
    if (has_passed(deadline)) {
      return failure(fmt::format("the sandbox did not boot in {}", format_duration(limit)),
                     "check how busy this machine is");
    }
    Poller poller;
    watch(poller);
    poller.watch_readable(owner);
    poller.wake_at(deadline);
    poller.wait();
    if (poller.readable(owner)) return fail("nobody waits for the sandbox any more");
    handle(poller);
  }
  return {};
}

void Machine::handle(const Poller& poller) {
  if (poller.readable(output_.get())) read_console();
}

void Machine::read_console() {
  std::array<char, 4096> bytes{};
  const ssize_t count = read(output_.get(), bytes.data(), bytes.size());
  if (count > 0) {
    console_.add({bytes.data(), static_cast<size_t>(count)});
  } else if (count == 0 || !can_retry()) {
    output_.reset();
  }
}

Error Machine::failure(std::string_view cause, std::string_view cure) const {
  const std::string words = console_.last_words();
  if (words.empty()) return fail("{}; {}", cause, cure);
  return fail("{} (its console says \"{}\"); {}", cause, words, cure);
}

}  // namespace exeat::launcher

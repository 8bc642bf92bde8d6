// The parts that decide something from text or time alone.

#include <doctest/doctest.h>

#include <csignal>

#include "sandbox-launcher/command/insistence.h"
#include "sandbox-launcher/host/host_cpu.h"
#include "sandbox-launcher/supervisor/console.h"

namespace exeat::launcher {
namespace {

using std::chrono::seconds;

constexpr Instant kStart{seconds(100)};

TEST_CASE("only a vmx or svm flag counts as virtualization") {
  CHECK(lists_virtualization("processor\t: 0\nflags\t\t: fpu vmx sse\n"));
  CHECK(lists_virtualization("flags\t\t: fpu svm"));
  CHECK_FALSE(lists_virtualization("flags\t\t: fpu svm_lock hypervisor\nmodel name\t: a vmx b\n"));
  CHECK_FALSE(lists_virtualization(""));
}

TEST_CASE("the console finds the agent's word across reads") {
  Console console;
  console.add("noise\r\nexeat-agent: re");
  CHECK_FALSE(console.agent_is_ready());
  console.add("ady\r\n");
  CHECK(console.agent_is_ready());
  CHECK(console.last_words().empty());
}

TEST_CASE("the console's last words are the cause, short and harmless") {
  Console console;
  SUBCASE("a failure of the agent") {
    console.add("exeat-agent: cannot mount /image\r\n[ 1.5] reboot: Power down\r\n");
    CHECK(console.last_words() == "exeat-agent: cannot mount /image");
  }
  SUBCASE("a panic") {
    console.add("Kernel panic - not syncing: why\r\nCall Trace:\r\n");
    CHECK(console.last_words() == "Kernel panic - not syncing: why");
  }
  SUBCASE("an escape sequence") {
    console.add("a\x1b[2Jb\n");
    CHECK(console.last_words() == "a\\x1b[2Jb");
  }
  SUBCASE("a line without end") {
    console.add(std::string(100'000, 'x'));
    CHECK(console.last_words().size() == Console::kMaxLine);
  }
}

TEST_CASE("SIGTERM starts a grace that nothing lengthens") {
  Insistence insistence;
  insistence.note_signal(SIGUSR1, kStart);
  CHECK_FALSE(insistence.deadline());
  insistence.note_signal(SIGTERM, kStart);
  insistence.note_signal(SIGHUP, kStart + seconds(1));
  CHECK(insistence.deadline() == kStart + Insistence::kGrace);
  CHECK(insistence.signal() == SIGTERM);
}

TEST_CASE("SIGINT ends a sandbox only when it comes three times in quick succession") {
  Insistence insistence;
  for (const int at : {0, 1, 10, 11}) insistence.note_signal(SIGINT, kStart + seconds(at));
  CHECK_FALSE(insistence.deadline());
  insistence.note_signal(SIGINT, kStart + seconds(12));
  CHECK(insistence.deadline() == kStart + seconds(12));
  CHECK(insistence.signal() == SIGINT);
}

TEST_CASE("the escape key counts whatever a guest makes the terminal send") {
  Insistence insistence;
  insistence.note_keys("\x1d\x1b[0n\x1b[93;5u\x1b[0n", kStart);
  CHECK_FALSE(insistence.deadline());
  insistence.note_keys("\x1d", kStart);
  CHECK(insistence.deadline() == kStart);
}

}  // namespace
}  // namespace exeat::launcher

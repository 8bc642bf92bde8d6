#include "sandbox-launcher/backends/qmp.h"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/text.h"
#include "sandbox-launcher/channel/poller.h"

namespace exeat::launcher {
namespace {

constexpr std::chrono::minutes kLongestQmpAnswer{2};
constexpr std::chrono::minutes kLongestMigration{20};
// Bytes a second. The default is meant for a network.
constexpr int64_t kBandwidth = int64_t{1} << 40U;

Error qemu_gone() { return fail("QEMU stopped answering"); }

json::object capability(std::string_view name, bool state) {
  return {{"capability", name}, {"state", state}};
}

}  // namespace

Result<json::value> Qmp::execute(std::string_view command, json::object arguments, int fd) {
  if (!std::exchange(has_greeted_, true)) EXEAT_TRY(execute("qmp_capabilities"));
  if (!line_.send(json::object{{"execute", command}, {"arguments", std::move(arguments)}}, fd)) {
    return qemu_gone();
  }
  const std::optional<Instant> deadline = after(kLongestQmpAnswer);
  while (const std::optional<json::value> message = line_.receive(deadline)) {
    if (const json::value* const answer = member(*message, "return")) return *answer;
    if (const json::value* const error = member(*message, "error")) {
      return fail("QEMU refuses {}: {}", command,
                  printable(view_at(*error, "desc").substr(0, 300)));
    }
  }
  return qemu_gone();
}

Result<> Qmp::migrate_to(int file, bool without_memory) {
  EXEAT_TRY(execute("migrate-set-parameters", {{"max-bandwidth", kBandwidth}}));
  return migrate("migrate", file, without_memory);
}

Result<> Qmp::migrate_from(int file, bool without_memory) {
  return migrate("migrate-incoming", file, without_memory);
}

Result<> Qmp::migrate(std::string_view command, int file, bool without_memory) {
  const json::array capabilities{capability("x-ignore-shared", without_memory),
                                 capability("events", true)};
  EXEAT_TRY(execute("migrate-set-capabilities", {{"capabilities", capabilities}}));
  EXEAT_TRY(execute("getfd", {{"fdname", "state"}}, file));
  EXEAT_TRY(execute(command, {{"uri", "fd:state"}}));
  const std::optional<Instant> deadline = after(kLongestMigration);
  // An event only says when to ask again, so none can be missed.
  while (!has_passed(deadline)) {
    const std::string status = text_at(EXEAT_TRY(execute("query-migrate")), "status");
    if (status == "completed") return {};
    if (status == "failed") return fail("QEMU cannot move the guest's state");
    line_.receive(after(Duration(20)));
  }
  return qemu_gone();
}

}  // namespace exeat::launcher

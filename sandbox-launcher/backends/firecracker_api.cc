#include "sandbox-launcher/backends/firecracker_api.h"

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/byte_queue.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "gateway/http/message_reader.h"
#include "sandbox-launcher/backends/vm_parts.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/channel/poller.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxAnswer = 65536;
// Saving writes all of the guest's memory.
constexpr std::chrono::minutes kLongestAnswer{20};

Error gone() { return fail("Firecracker stopped answering"); }

FirecrackerCall drive(std::string_view path, std::string_view file, bool is_read_only) {
  return {"PUT",
          path,
          {{"drive_id", path.substr(path.rfind('/') + 1)},
           {"path_on_host", file},
           {"is_root_device", false},
           {"is_read_only", is_read_only}}};
}

Result<gateway::MessageReader::Message> receive(int socket) {
  gateway::MessageReader reader(gateway::Http1Parser::Kind::kResponses, kMaxAnswer);
  const std::optional<Instant> deadline = after(kLongestAnswer);
  while (!has_passed(deadline)) {
    Poller poller;
    poller.watch_readable(socket);
    poller.wake_at(deadline);
    poller.wait();
    ByteQueue bytes;
    if (!receive_some(socket, bytes)) break;
    std::string_view input = bytes.view();
    if (auto message = EXEAT_TRY(reader.read(input))) return std::move(*message);
  }
  return gone();
}

}  // namespace

FirecrackerCalls calls_to_boot(const Shape& shape) {
  // It has no PCI bus, and of a keyboard only the line that resets the machine.
  const std::string options =
      kernel_options(shape) + " reboot=k pci=off i8042.noaux i8042.nomux i8042.dumbkbd";
  return {
      {"PUT",
       "/machine-config",
       {{"vcpu_count", shape.cpus}, {"mem_size_mib", shape.memory >> 20U}}},
      {"PUT",
       "/boot-source",
       {{"kernel_image_path", "/vmlinux"}, {"initrd_path", "/initramfs"}, {"boot_args", options}}},
      drive("/drives/root", "/root.erofs", true),
      drive("/drives/disk", "/proc/self/fd/3", false),
      {"PUT",
       "/network-interfaces/cable",
       {{"iface_id", "cable"}, {"host_dev_name", Network::kTapName}, {"guest_mac", kGuestMac}}},
      {"PUT", "/actions", {{"action_type", "InstanceStart"}}},
  };
}

FirecrackerCalls calls_to_restore() {
  const json::object memory{{"backend_type", "File"}, {"backend_path", kSavedMemory}};
  return {{"PUT",
           "/snapshot/load",
           {{"snapshot_path", kSavedState}, {"mem_backend", memory}, {"resume_vm", true}}}};
}

FirecrackerCalls calls_to_pause() { return {{"PATCH", "/vm", {{"state", "Paused"}}}}; }

FirecrackerCalls calls_to_resume() { return {{"PATCH", "/vm", {{"state", "Resumed"}}}}; }

FirecrackerCalls calls_to_save() {
  return {{"PUT",
           "/snapshot/create",
           {{"snapshot_type", "Full"},
            {"snapshot_path", "/proc/self/fd/4"},
            {"mem_file_path", "/proc/self/fd/5"}}}};
}

Result<> make_calls(int socket, const FirecrackerCalls& calls) {
  for (const FirecrackerCall& call : calls) {
    const std::string request = gateway::json_message(
        fmt::format("{} {} HTTP/1.1", call.method, call.path), json::serialize(call.body));
    if (send_with_fds(socket, request, {}) != std::ssize(request)) return gone();
    const gateway::MessageReader::Message answer = EXEAT_TRY(receive(socket));
    if (answer.head.status == 204) continue;
    const Result<json::value> fault = parse_json(answer.body);
    return fail("Firecracker refuses {}: {}", call.path,
                fault ? printable(view_at(*fault, "fault_message").substr(0, 300)) : "");
  }
  return {};
}

}  // namespace exeat::launcher

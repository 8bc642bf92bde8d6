// Holds our calls to Firecracker's API. The table has what src/firecracker/swagger/firecracker.yaml
// of its release 1.16.1 says of the operations that we use.

#include "sandbox-launcher/backends/firecracker_api.h"

#include <doctest/doctest.h>
#include <sys/socket.h>

#include "base/ascii.h"
#include "base/text.h"
#include "sandbox-launcher/host/json_line.h"
#include "tests/support/scratch.h"

namespace exeat::launcher {
namespace {

using testing::must;

// Each member's type, its range, the values that it may have, or its own members. A `!` marks those
// that are required.
constexpr std::string_view kOperations = R"({
  "PUT /machine-config": {"vcpu_count!": [1, 32], "mem_size_mib!": "integer", "smt": "boolean",
                          "track_dirty_pages": "boolean"},
  "PUT /boot-source": {"kernel_image_path!": "string", "initrd_path": "string", "boot_args": "string"},
  "PUT /drives/{drive_id}": {"drive_id!": "string", "is_root_device!": "boolean",
                             "is_read_only": "boolean", "path_on_host": "string"},
  "PUT /network-interfaces/{iface_id}": {"iface_id!": "string", "host_dev_name!": "string",
                                         "guest_mac": "string"},
  "PUT /actions": {"action_type!": ["FlushMetrics", "InstanceStart", "SendCtrlAltDel"]},
  "PATCH /vm": {"state!": ["Paused", "Resumed"]},
  "PUT /snapshot/create": {"mem_file_path!": "string", "snapshot_path!": "string",
                           "snapshot_type": ["Full", "Diff"]},
  "PUT /snapshot/load": {"snapshot_path!": "string", "resume_vm": "boolean",
                         "mem_backend": {"backend_type!": ["File", "Uffd"], "backend_path!": "string"}}
})";

bool fits(const json::value& value, const json::value& schema);

bool members_fit(const json::object& object, const json::object& schema) {
  size_t known = 0;
  for (const json::key_value_pair& wanted : schema) {
    std::string_view rest = wanted.key();
    const json::value* const value = object.if_contains(take_until(rest, '!'));
    if (value == nullptr ? wanted.key().ends_with('!') : !fits(*value, wanted.value())) {
      return false;
    }
    known += value != nullptr ? 1 : 0;
  }
  return known == object.size();
}

bool fits(const json::value& value, const json::value& schema) {
  if (schema.is_object()) {
    return value.is_object() && members_fit(value.get_object(), schema.get_object());
  }
  if (schema == "string") return value.is_string();
  if (schema == "boolean") return value.is_bool();
  if (schema == "integer") return value.is_int64();
  const json::array& values = schema.as_array();
  if (values[0].is_string()) return std::ranges::count(values, value) > 0;
  return value.is_int64() && value.get_int64() >= values[0].as_int64() &&
         value.get_int64() <= values[1].as_int64();
}

bool is_specified(const FirecrackerCall& call) {
  const json::value body = must(parse_json(json::serialize(call.body)));
  const json::value operations = must(parse_json(kOperations));
  return std::ranges::any_of(operations.as_object(), [&](const json::key_value_pair& operation) {
    // An id in the path must be the body's.
    std::string_view rest = operation.key();
    std::string spelled(take_until(rest, '{'));
    spelled += text_at(body, take_until(rest, '}'));
    return spelled == fmt::format("{} {}", call.method, call.path) && fits(body, operation.value());
  });
}

TEST_CASE("every call to Firecracker is as its specification says") {
  const Shape largest{.cpus = 32, .memory = uint64_t{1} << 40U};
  for (const FirecrackerCalls& calls : {calls_to_boot(largest), calls_to_restore(),
                                        calls_to_pause(), calls_to_resume(), calls_to_save()}) {
    for (const FirecrackerCall& call : calls) {
      CHECK_MESSAGE(is_specified(call), std::string(call.path));
    }
  }
  CHECK(calls_to_boot(largest).back().path == "/actions");

  CHECK_FALSE(is_specified(calls_to_boot({.cpus = 33}).front()));
  CHECK_FALSE(is_specified({"PUT", "/vm", {{"state", "Paused"}}}));
  CHECK_FALSE(is_specified({"PATCH", "/vm", {{"state", "Stopped"}}}));
  CHECK_FALSE(is_specified({"PATCH", "/vm", {{"state", "Paused"}, {"more", 1}}}));
  CHECK_FALSE(is_specified({"PUT", "/drives/a", {{"drive_id", "b"}, {"is_root_device", false}}}));
}

TEST_CASE("Firecracker's refusal is passed on, and so is its silence") {
  auto [ours, theirs] = must(JsonLine::socket_pair());
  const std::string_view refusal =
      "HTTP/1.1 400 \r\nContent-Length: 27\r\n\r\n"
      R"({"fault_message":"no such"})";
  must(write_all(theirs.get(), refusal, "a socket"));
  CHECK(make_calls(ours.get(), calls_to_pause()).error().message ==
        "Firecracker refuses /vm: no such");
  shutdown(theirs.get(), SHUT_WR);
  CHECK_FALSE(make_calls(ours.get(), calls_to_pause()).ok());
}

}  // namespace
}  // namespace exeat::launcher

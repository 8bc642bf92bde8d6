#pragma once

#include <string_view>
#include <utility>

#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "sandbox-launcher/host/json_line.h"

namespace exeat::launcher {

// QEMU's control protocol. A monitor may have been broken into, so every wait is bounded.
class Qmp {
 public:
  explicit Qmp(UniqueFd socket) : line_(std::move(socket)) {}

  Result<json::value> execute(std::string_view command, json::object arguments = {}, int fd = -1);

  // Both return when it is done. With `without_memory`, the stream leaves the guest's memory out.
  Result<> migrate_to(int file, bool without_memory);
  Result<> migrate_from(int file, bool without_memory);

 private:
  Result<> migrate(std::string_view command, int file, bool without_memory);

  JsonLine line_;
  bool has_greeted_ = false;
};

}  // namespace exeat::launcher

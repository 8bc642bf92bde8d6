#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace exeat::gateway {

struct KeptBody {
  // Decoded and masked.
  std::string text;
  // As it passed.
  uint64_t bytes = 0;
  bool is_whole = false;
};

// What is to be stored of one exchange.
struct KeptBodies {
  std::string id;
  std::string sandbox;
  std::string sandbox_name;
  std::string user;
  // Absent if there was none.
  std::optional<KeptBody> request;
  std::optional<KeptBody> response;
};

}  // namespace exeat::gateway

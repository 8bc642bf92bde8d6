#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace exeat::gateway {

// A request that waits for somebody's yes. All that the sandbox wrote is masked.
struct Petition {
  // The request's.
  std::string id;
  std::string sandbox;
  WallTime expires;

  // As in its `request` record.
  std::string method;
  std::string host;
  uint16_t port = 0;
  std::string path;
  std::string credential;
  std::vector<std::string> acts;

  // The `ask` rules that hold it, quoted.
  std::vector<std::string> rules;
  // If the sandbox's marks do: where it goes, and how they were earned.
  std::string outlet;
  std::string marks;

  // The rest goes into no record and no webhook, but for the body's size and digest.
  std::string url;
  std::vector<std::pair<std::string, std::string>> headers;
  // The start of it, unpacked.
  std::string body;
  bool body_is_cut = false;
  // Of all that will be sent.
  uint64_t body_bytes = 0;
  std::string body_sha256;
  // For a tunnel or an upgrade: what follows is not shown.
  bool opens_a_stream = false;
};

// A petition, as those who may answer it see it.
struct Asking {
  Petition petition;
  WallTime asked;
  std::string sandbox_name;
  std::string profile;
  std::string user;
};

struct Ruling {
  enum class Outcome : uint8_t { kApproved, kDenied, kTooMany, kNotStored };

  Outcome outcome = Outcome::kDenied;
  std::string actor;
  // For the sandbox, but with kNotStored for the record. May be empty.
  std::string message;
};

}  // namespace exeat::gateway

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sandbox-launcher/files/manifest.h"
#include "sandbox-launcher/files/private_paths.h"

// Files on their way into a sandbox.
namespace exeat::launcher {

// Gives, for each piece, the name of a secret that it holds, or an empty one.
using Screen = std::function<Result<std::vector<std::string>>(std::span<const std::string>)>;

struct Shipment {
  // On the host, with links resolved.
  std::string top;
  Manifest entries;
  // Why, by path.
  std::map<std::string, std::string> left_out;
  uint64_t bytes = 0;
};

// Decides what goes. `screen` may be empty, if there is no secret to look for.
Result<Shipment> survey(const std::string& top, const PrivatePaths& private_paths,
                        const Screen& screen, uint64_t most_bytes);

// To `place`, or to `name` in it if that is a folder. Fills in the digests, and leaves out what has
// changed since the survey.
Result<> ship(Channel& channel, Shipment& shipment, const std::string& place,
              std::string_view name);

// The entries, with the stamps that they have at `place` in the guest.
Result<Manifest> stamp(Channel& channel, Manifest entries, const std::string& place);

}  // namespace exeat::launcher

#pragma once

#include <map>
#include <string>

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/channel/entry.h"

namespace exeat::launcher {

// A tree by path, and so with each folder before what it holds.
using Manifest = std::map<std::string, Entry, std::less<>>;

// Limits on one tree.
constexpr size_t kMostEntries = 1'000'000;
constexpr size_t kMostEntryBytes = size_t{512} << 20U;

// In a file with no name, for a supervisor or a snapshot to keep.
Result<UniqueFd> store_manifest(const Manifest& manifest);
Result<Manifest> load_manifest(const UniqueFd& file);

// What the agent says lies at `top`. Fails unless that is a tree, within the limits.
Result<Manifest> list_in_guest(Channel& channel, const std::string& top);

// The SHA-256 of a file on the host, in hex. It follows no link.
Result<std::string> digest_at(int folder, const std::string& name);

}  // namespace exeat::launcher

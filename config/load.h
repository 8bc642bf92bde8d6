#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "config/node.h"
#include "config/snapshot.h"

namespace exeat::config {

// An error in the file starts with "FILE:LINE: ".
Result<std::shared_ptr<const Snapshot>> load(const std::string& file);

// Of a config that was loaded, what the traffic process needs. It says nothing of the store or the
// keys, and names no file that would have to be read.
struct Excerpt {
  std::string file;
  std::string revision;
  Node root;
};
Result<Snapshot> load(const Excerpt& excerpt);

// What load() would give as the revision, at a fraction of the cost.
Result<std::string> revision_of(const std::string& file);

// The commented config that `exeat init` writes.
std::string_view starter_text();

}  // namespace exeat::config

#pragma once

#include <set>
#include <string>
#include <vector>

#include "audit/proof/verdict.h"
#include "base/result.h"

namespace exeat::audit {

// What is known from outside the log.
struct Trust {
  // Raw public keys. With none, a signature need only hold under the key that stands beside it.
  std::vector<std::string> keys;
  std::vector<std::string> witness_files;
  // The gateways that share its key, if it is of a fleet. Not each need have a witness.
  std::set<std::string> fleet;
};

// Reads the whole of a log's folder, a bundle or one sealed segment, without writing or locking. It
// fails only if a file cannot be read.
Result<Verdict> verify(const std::string& path, const Trust& trust = {});

}  // namespace exeat::audit

#pragma once

#include <string>
#include <vector>

#include "base/home.h"
#include "base/secret.h"

namespace exeat::admin {

// The sandboxes that a launcher has booted, and not ended at the central gateways: a file for each,
// so that they outlast the outpost. Any thread may call.
class Ledger {
 public:
  struct Line {
    Secret token;
    // A process_identity().
    std::string supervisor;
  };

  explicit Ledger(const Home& home) : folder_(home.folder + "/central") {}

  Result<> add(const std::string& id, const Line& line) const;
  Result<Line> find(const std::string& id) const;
  void remove(const std::string& id) const;
  std::vector<std::string> ids() const;

 private:
  // Fails unless `id` is one.
  Result<std::string> path_of(const std::string& id) const;

  std::string folder_;
};

}  // namespace exeat::admin

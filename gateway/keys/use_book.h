#pragma once

#include <map>
#include <memory>
#include <utility>

#include "base/clock.h"
#include "base/key_holder.h"
#include "gateway/identity/sandbox.h"

namespace exeat::gateway {

// When each secret was last used on one worker, and by which sandbox.
class UseBook {
 public:
  struct Use {
    WallTime time;
    std::shared_ptr<const Sandbox> sandbox;
  };
  using Uses = std::map<SecretRef, Use>;

  void note(const SecretRef& secret, const std::shared_ptr<const Sandbox>& sandbox, WallTime now) {
    uses_[secret] = {now, sandbox};
  }

  Uses take() { return std::exchange(uses_, {}); }

 private:
  Uses uses_;
};

}  // namespace exeat::gateway

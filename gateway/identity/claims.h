#pragma once

#include <string>

#include "base/clock.h"
#include "gateway/identity/labels.h"

namespace exeat::gateway {

// What a verified JWT says about its sandbox.
struct Claims {
  // A claim_key().
  std::string key;
  std::string user;
  std::string profile_claim;
  Labels labels;
  // Of the token. The sandbox outlives it.
  WallTime expires;
};

}  // namespace exeat::gateway

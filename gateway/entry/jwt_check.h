#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "gateway/denial.h"
#include "gateway/entry/reception.h"

namespace exeat::gateway {

struct Admission {
  std::shared_ptr<const Standing> standing;
  // When its token does.
  WallTime expires;
};

using Admitted = Result<Admission, Denial>;

// Finds the sandbox that a JWT names, and has it registered if it is new. It replies at once unless
// that, or the issuer's keys, must be waited for.
void check_jwt(const Reception& reception, std::string_view token,
               const std::function<void(const Admitted&)>& reply);

}  // namespace exeat::gateway

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/key_holder.h"
#include "base/result.h"

namespace exeat::gateway {

enum class Reason : uint8_t {
  kBadRequest,
  kUnknownSandbox,
  kHostMismatch,
  kRateLimited,
  kNoRule,
  kDeniedByRule,
  kForeignCredential,
  kPrivateAddress,
  kSensitiveData,
  kUninspectable,
  kTrifecta,
  kNotApproved,
  kNotGranted,
  kRevoked,
  kOriginUnreachable,
  kOriginUntrusted,
  kCredentialUnavailable,
  kAuditUnavailable,
  kStoreUnavailable,
  kShuttingDown,
  kOriginTimeout,
};

constexpr size_t kReasonCount = static_cast<size_t>(Reason::kOriginTimeout) + 1;

// As in the Exeat-Reason header and in records.
std::string_view name_of(Reason reason);

// Why a request goes no further.
struct Denial {
  Reason reason;
  // For the sandbox. It follows "GET host/path ", and quotes only what is masked.
  std::string message;
  // For the record only: what the sandbox has no business knowing.
  std::string detail;
  // 0 means the reason's usual one.
  uint16_t special_status = 0;
  // For kRateLimited.
  Duration retry_after = std::chrono::seconds(1);

  uint16_t status() const;
  // True when it is the gateway's choice, and not something that failed.
  bool is_decision() const { return status() < 500; }
};

Denial audit_unavailable();
Denial gate_is_shut();
Denial mark_not_stored(const Error& error);
Denial malformed_request(std::string_view cause);
Denial malformed_answer(std::string_view cause);
Denial vault_unreadable(const Error& error);
Denial secret_missing(const SecretRef& secret);
Denial credential_unavailable(std::string_view credential, const Error& error);

}  // namespace exeat::gateway

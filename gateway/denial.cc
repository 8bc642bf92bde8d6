#include "gateway/denial.h"

#include "vault/broker/minting.h"

namespace exeat::gateway {
namespace {

struct Description {
  std::string_view name;
  uint16_t status;
};

Description describe(Reason reason) {
  switch (reason) {
    case Reason::kBadRequest: return {"bad_request", 400};
    case Reason::kUnknownSandbox: return {"unknown_sandbox", 407};
    case Reason::kHostMismatch: return {"host_mismatch", 421};
    case Reason::kRateLimited: return {"rate_limited", 429};
    case Reason::kNoRule: return {"no_rule", 403};
    case Reason::kDeniedByRule: return {"denied_by_rule", 403};
    case Reason::kForeignCredential: return {"foreign_credential", 403};
    case Reason::kPrivateAddress: return {"private_address", 403};
    case Reason::kSensitiveData: return {"sensitive_data", 403};
    case Reason::kUninspectable: return {"uninspectable", 403};
    case Reason::kTrifecta: return {"trifecta", 403};
    case Reason::kNotApproved: return {"not_approved", 403};
    case Reason::kNotGranted: return {"not_granted", 403};
    case Reason::kRevoked: return {"revoked", 403};
    case Reason::kOriginUnreachable: return {"origin_unreachable", 502};
    case Reason::kOriginUntrusted: return {"origin_untrusted", 502};
    case Reason::kCredentialUnavailable: return {"credential_unavailable", 502};
    case Reason::kAuditUnavailable: return {"audit_unavailable", 503};
    case Reason::kStoreUnavailable: return {"store_unavailable", 503};
    case Reason::kShuttingDown: return {"shutting_down", 503};
    case Reason::kOriginTimeout: return {"origin_timeout", 504};
  }
  return {};
}

}  // namespace

std::string_view name_of(Reason reason) { return describe(reason).name; }

uint16_t Denial::status() const {
  return special_status != 0 ? special_status : describe(reason).status;
}

Denial audit_unavailable() {
  return {Reason::kAuditUnavailable,
          "was stopped, because the gateway cannot write its audit log. Traffic resumes when an "
          "operator has mended that."};
}

Denial gate_is_shut() {
  return {Reason::kStoreUnavailable,
          "was stopped, because the gateway has been without its database for too long. Traffic "
          "resumes when that is back."};
}

Denial mark_not_stored(const Error& error) {
  return {Reason::kStoreUnavailable,
          "was stopped: its answer marks this sandbox, and the gateway cannot write that down. An "
          "operator can see why with `exeat log`. The origin may have acted on the request.",
          error.message};
}

Denial malformed_request(std::string_view cause) {
  return {Reason::kBadRequest, fmt::format("is malformed: {}.", cause)};
}

Denial malformed_answer(std::string_view cause) {
  return {Reason::kOriginUnreachable,
          fmt::format("failed: the origin's answer is malformed: {}.", cause)};
}

Denial vault_unreadable(const Error& error) {
  return {Reason::kCredentialUnavailable, "was stopped, because the gateway cannot read its vault.",
          error.message};
}

Denial secret_missing(const SecretRef& secret) {
  return {
      Reason::kCredentialUnavailable,
      fmt::format("needs the secret {}, which is not in the vault. An operator can add it with {}.",
                  secret.name, vault::set_command(secret))};
}

Denial credential_unavailable(std::string_view credential, const Error& error) {
  return {Reason::kCredentialUnavailable,
          fmt::format("needs the credential {}, which is not available: {}{}", credential,
                      error.message, error.message.ends_with('.') ? "" : ".")};
}

}  // namespace exeat::gateway

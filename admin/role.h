#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace exeat::admin {

// Each is one bit, so that a route can list those that may call it.
enum class Role : uint8_t {
  kNobody = 0,
  kOwner = 1,  // Whoever can open the home's socket.
  kAdmin = 2,
  kLauncher = 4,
  kApprover = 8,
  kAuditor = 16,
  kConsole = 32,  // A page that `exeat console` has opened.
  kVisitor = 64,  // A browser with that command's one-time code.
};

constexpr Role operator|(Role a, Role b) {
  return static_cast<Role>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}
constexpr bool is_among(Role role, Role roles) {
  return (static_cast<uint8_t>(role) & static_cast<uint8_t>(roles)) != 0;
}

constexpr std::array kTokenRoles{Role::kAdmin, Role::kLauncher, Role::kApprover, Role::kAuditor};

constexpr std::string_view name_of(Role role) {
  switch (role) {
    case Role::kOwner: return "owner";
    case Role::kAdmin: return "admin";
    case Role::kLauncher: return "launcher";
    case Role::kApprover: return "approver";
    case Role::kAuditor: return "auditor";
    case Role::kConsole: return "console";
    default: return "none";
  }
}

// kNobody for a name that no token can have.
constexpr Role token_role(std::string_view name) {
  for (const Role role : kTokenRoles) {
    if (name_of(role) == name) return role;
  }
  return Role::kNobody;
}

}  // namespace exeat::admin

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace exeat::policy {

constexpr size_t kMaxActName = 1024;

// One thing that a request's body asks for. Rules decide each by itself.
struct Act {
  enum class Kind : uint8_t {
    kUpdate,  // Named by its ref. Creating one counts.
    kDelete,
    kPushOption,
    kCall,      // Named by its JSON-RPC method.
    kToolCall,  // MCP's tools/call, named by its tool.
    kReply,     // To a call that the origin made. It has no name.
    kQuery,     // These three are named by a top-level field.
    kMutation,
    kSubscription,
  };

  Kind kind;
  // From the sandbox.
  std::string name;

  bool operator==(const Act&) const = default;
};

using Acts = std::vector<Act>;

// As records and denials put it before the name.
constexpr std::string_view name_of(Act::Kind kind) {
  switch (kind) {
    case Act::Kind::kUpdate: return "update";
    case Act::Kind::kDelete: return "delete";
    case Act::Kind::kPushOption: return "push-option";
    case Act::Kind::kCall: return "call";
    case Act::Kind::kToolCall: return "tool";
    case Act::Kind::kReply: return "reply";
    case Act::Kind::kQuery: return "query";
    case Act::Kind::kMutation: return "mutation";
    case Act::Kind::kSubscription: return "subscription";
  }
  return {};
}

}  // namespace exeat::policy

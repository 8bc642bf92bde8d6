#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/http_message.h"
#include "base/result.h"
#include "policy/body/act.h"

// JSON-RPC 2.0 over HTTP, and MCP's Streamable HTTP.
namespace exeat::policy {

constexpr size_t kMaxBatch = 1000;
constexpr std::string_view kToolsCall = "tools/call";

// One act for each message. A GET or DELETE with no body has none. Errors quote nothing.
Result<Acts> read_json_rpc(const RequestHead& head, std::string_view body);

// The calls that await an answer, so that a refusal can be addressed to them.
class RpcCallers {
 public:
  RpcCallers() = default;
  // Makes the best of any text: nothing is decided by this.
  explicit RpcCallers(std::string_view body);

  bool empty() const { return ids_.empty(); }
  // An error for each.
  std::string refusal(int code, std::string_view reason, std::string_view message) const;

 private:
  std::vector<std::string> ids_;  // As JSON.
  bool is_batch_ = false;
};

}  // namespace exeat::policy

#include "policy/body/json_rpc.h"

#include <span>

#include "base/ascii.h"
#include "base/text.h"
#include "policy/body/body_pattern.h"
#include "policy/body/json_tree.h"
#include "policy/body/request_parts.h"

namespace exeat::policy {
namespace {

using Kind = JsonTree::Kind;

std::span<const JsonTree> messages_in(const JsonTree& root) {
  return root.kind == Kind::kList ? std::span(root.children) : std::span(&root, 1);
}

// MCP servers put sessions and settings in the query, and some other servers take a call from it.
Result<> check_query(std::string_view query) {
  static const Globs kPartsOfACall{"*method*", "param*", "jsonrpc*", "name"};
  for (const auto& [name, value] : EXEAT_TRY(parameters_of(query))) {
    if (matches_any(kPartsOfACall, folded_key(name)) ||
        (name + value).find('{') != std::string::npos) {
      return fail("the query could be read as a JSON-RPC call; send calls in the body");
    }
  }
  return {};
}

// MCP repeats the method and the tool in headers, for proxies to route by.
Result<std::string> read_name(const JsonTree& value, std::string_view what, const RequestHead& head,
                              std::string_view header) {
  if (value.kind != Kind::kText || !is_plain_ascii(value.text) || value.text.size() > kMaxActName) {
    return fail("a call's {} is not a string of 1 to {} plain ASCII characters", what, kMaxActName);
  }
  if (head.fields.find(header) && head.fields.joined(header) != value.text) {
    return fail("the header {} and the body disagree", header);
  }
  return value.text;
}

Result<Act> read_message(const JsonTree& message, const RequestHead& head) {
  EXEAT_TRY(message.check_plain({"method", "params", "result", "error"}));
  const bool is_reply = message.has("result") || message.has("error");
  if (is_reply == message.has("method")) {
    return fail("a JSON-RPC message has either a method, or a result or an error");
  }
  if (is_reply) return Act{Act::Kind::kReply, ""};
  std::string method = EXEAT_TRY(read_name(message["method"], "method", head, "Mcp-Method"));
  if (folded_key(method) != folded_key(kToolsCall)) return Act{Act::Kind::kCall, std::move(method)};
  if (method != kToolsCall) return fail("the method {} has another spelling", kToolsCall);
  const JsonTree& parameters = message["params"];
  EXEAT_TRY(parameters.check_plain({"name"}));
  std::string tool = EXEAT_TRY(read_name(parameters["name"], "tool", head, "Mcp-Name"));
  return Act{Act::Kind::kToolCall, std::move(tool)};
}

}  // namespace

Result<Acts> read_json_rpc(const RequestHead& head, std::string_view body) {
  static const Globs kTypes{"application/json", "application/json-rpc"};
  EXEAT_TRY(check_query(head.query()));
  if (body.empty() && (only_reads(head) || head.method == "DELETE")) return Acts();
  if (!matches_any(kTypes, EXEAT_TRY(media_type_of(head)))) {
    return fail("JSON-RPC must have the Content-Type application/json");
  }
  const JsonTree root = EXEAT_TRY(JsonTree::parse(body));
  const std::span<const JsonTree> messages = messages_in(root);
  if (messages.empty() || messages.size() > kMaxBatch) {
    return fail("a batch must have from 1 to {} messages", kMaxBatch);
  }
  Acts acts;
  for (const JsonTree& message : messages) acts.push_back(EXEAT_TRY(read_message(message, head)));
  return acts;
}

RpcCallers::RpcCallers(std::string_view body) {
  const Result<JsonTree> root = JsonTree::parse(body);
  if (!root || messages_in(*root).size() > kMaxBatch) return;
  is_batch_ = root->kind == Kind::kList;
  for (const JsonTree& message : messages_in(*root)) {
    const JsonTree& id = message["id"];
    if (!message.has("method") || id.text.size() > kMaxActName) continue;
    if (id.kind == Kind::kNumber) ids_.push_back(id.text);
    if (id.kind == Kind::kText) append_json_string(ids_.emplace_back(), id.text);
  }
}

std::string RpcCallers::refusal(int code, std::string_view reason, std::string_view message) const {
  std::string quoted;
  append_json_string(quoted, message);
  std::string list;
  for (const std::string& id : ids_) {
    list += fmt::format(
        R"({}{{"jsonrpc":"2.0","id":{},"error":{{"code":{},"type":"{}","message":{}}}}})",
        list.empty() ? "" : ",", id, code, reason, quoted);
  }
  return (is_batch_ ? '[' + list + ']' : list) + '\n';
}

}  // namespace exeat::policy

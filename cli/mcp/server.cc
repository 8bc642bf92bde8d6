#include "cli/mcp/server.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "base/version.h"

namespace exeat::cli {
namespace {

using Stream = admin::Child::Stream;

// JSON-RPC's.
constexpr int kNotJson = -32700;
constexpr int kNoRequest = -32600;
constexpr int kNoSuchMethod = -32601;
constexpr int kBadParameters = -32602;

constexpr size_t kMaxCalls = 64;
// A file that never ends, such as /dev/zero, is given up.
constexpr uint64_t kMaxFileBytes = uint64_t{64} << 20U;
// Newest first. Later ones have no handshake, and their clients fall back to it.
constexpr auto kVersions =
    std::to_array<std::string_view>({"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"});

json::object welcome(const json::value& parameters) {
  const std::string_view asked = view_at(parameters, "protocolVersion");
  return {{"protocolVersion", std::ranges::count(kVersions, asked) > 0 ? asked : kVersions.front()},
          {"capabilities", json::object{{"tools", json::object()}}},
          {"serverInfo", json::object{{"name", "exeat"}, {"version", version()}}}};
}

}  // namespace

void McpServer::take(std::string_view line) {
  line = trim(without_bom(line));
  if (line.empty()) return;
  const Result<json::value> message = parse_json(line);
  if (!message) return refuse(nullptr, kNotJson, "the line is " + message.error().message);
  static const json::value kNothing = json::object();
  const std::string_view method = view_at(*message, "method");
  const json::value* const given = member(*message, "params");
  const json::value& parameters = given != nullptr ? *given : kNothing;
  const json::value* const id = member(*message, "id");
  if (method.empty()) {
    return refuse(id != nullptr ? *id : json::value(), kNoRequest,
                  "a message is one object with a `method`");
  }
  if (method == "notifications/cancelled") return cancel(parameters);
  if (id == nullptr) return;
  if (method == "initialize") return succeed(*id, welcome(parameters));
  if (method == "ping") return succeed(*id, {});
  if (method == "tools/list") return succeed(*id, {{"tools", tool_list()}});
  if (method == "tools/call") return call_tool(*id, parameters);
  refuse(*id, kNoSuchMethod, "this server has only tools");
}

void McpServer::call_tool(const json::value& id, const json::value& parameters) {
  const std::string tool = text_at(parameters, "name");
  if (!is_tool(tool)) {
    return refuse(
        id, kBadParameters,
        fmt::format("there is no tool '{}'; use shell, read_file or write_file", printable(tool)));
  }
  const json::value* const arguments = member(parameters, "arguments");
  const Result<admin::Delegation> command = command_for(
      tool, arguments != nullptr ? *arguments : json::object(), sandbox_, usual_timeout_);
  if (!command) return succeed(id, failed_result(command.error().message));
  if (!command->unfit_field.empty()) {
    return succeed(id, failed_result("an argument is empty, or holds a zero byte"));
  }
  if (calls_.members().size() >= kMaxCalls) {
    return succeed(
        id, failed_result(fmt::format("{} calls are running, which is the limit", kMaxCalls)));
  }

  Call& call = calls_.add(std::make_unique<Call>());
  call.id = id;
  call.run.tool = tool;
  auto child = admin::Child::start(
      loop_, self_, command->arguments, command->input.reveal(),
      {[this, &call](Stream stream, std::string_view bytes) { on_bytes(call, stream, bytes); },
       [this, &call](int status) { end(call, result_of(call.run, status)); }});
  if (!child) return end(call, failed_result(child.error().message));
  call.child = std::move(*child);
}

void McpServer::on_bytes(Call& call, Stream stream, std::string_view bytes) {
  ToolRun& run = call.run;
  if (stream == Stream::kReport) run.has_started = true;
  if (stream == Stream::kOutput) run.output.add(bytes);
  if (stream == Stream::kErrors && run.errors.size() < Transcript::kMaxBytes) run.errors += bytes;
  if (run.tool == "read_file" && run.output.size() > kMaxFileBytes) {
    end(call, failed_result(fmt::format("the file is over {} MiB; read a part of it with the shell",
                                        kMaxFileBytes >> 20U)));
  }
}

void McpServer::end(Call& call, const json::object& result) {
  if (std::ranges::count(calls_.members(), &call) == 0) return;
  if (!result.empty()) succeed(call.id, result);
  calls_.retire(call);
  if (is_finishing_) finish();
}

// A call that is cancelled gets no answer.
void McpServer::cancel(const json::value& parameters) {
  const json::value* const id = member(parameters, "requestId");
  for (Call* const call : calls_.members()) {
    if (id != nullptr && call->id == *id) end(*call, {});
  }
}

void McpServer::finish() {
  is_finishing_ = true;
  if (calls_.empty()) loop_.stop();
}

void McpServer::succeed(const json::value& id, json::object result) const {
  send_({{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}});
}

void McpServer::refuse(const json::value& id, int code, std::string_view message) const {
  send_({{"jsonrpc", "2.0"},
         {"id", id},
         {"error", json::object{{"code", code}, {"message", message}}}});
}

}  // namespace exeat::cli

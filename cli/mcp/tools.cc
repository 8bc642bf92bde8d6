#include "cli/mcp/tools.h"

#include <algorithm>

#include "admin/description.h"
#include "admin/job.h"
#include "base/text.h"
#include "sandbox-launcher/channel/layout.h"

namespace exeat::cli {
namespace {

const json::value& tools() {
  static const json::value kTools = parse_json(R"json([
{"name": "shell", "title": "Run a shell command",
 "description": "Runs a command with sh in an isolated Linux sandbox, and gives what it printed and its exit status. Files stay from one call to the next; variables and the current folder do not. The network is limited by policy: `curl http://exeat.internal/` lists what is allowed, and why a request was refused. Long output is cut in the middle.",
 "inputSchema": {"type": "object", "required": ["command"], "additionalProperties": false, "properties": {
   "command": {"type": "string", "description": "The command line."},
   "workdir": {"type": "string", "description": "The folder to start in."},
   "timeout": {"type": "integer", "minimum": 1, "description": "Seconds after which it is killed."}}}},
{"name": "read_file", "title": "Read a file",
 "description": "Gives the text of a file in the sandbox. A long one is cut in the middle; use the shell for a part of it.",
 "annotations": {"readOnlyHint": true, "openWorldHint": false},
 "inputSchema": {"type": "object", "required": ["path"], "additionalProperties": false, "properties": {
   "path": {"type": "string", "description": "Absolute, or from where commands start."}}}},
{"name": "write_file", "title": "Write a file",
 "description": "Creates or replaces a file in the sandbox, and makes the folders above it.",
 "annotations": {"idempotentHint": true, "openWorldHint": false},
 "inputSchema": {"type": "object", "required": ["path", "content"], "additionalProperties": false, "properties": {
   "path": {"type": "string", "description": "Absolute, or from where commands start."},
   "content": {"type": "string", "description": "The whole text."}}}}
])json")
                                        .take();
  return kTools;
}

const json::value* tool_named(std::string_view name) {
  const json::array& all = tools().get_array();
  const auto* const found =
      std::ranges::find(all, name, [](const json::value& tool) { return view_at(tool, "name"); });
  return found != all.end() ? found : nullptr;
}

json::object text_result(std::string_view text, bool is_error) {
  return {{"content", json::array{json::object{{"type", "text"}, {"text", as_text(text)}}}},
          {"isError", is_error}};
}

}  // namespace

json::array tool_list() { return tools().get_array(); }

bool is_tool(std::string_view name) { return tool_named(name) != nullptr; }

Result<admin::Delegation> command_for(std::string_view tool, const json::value& arguments,
                                      const std::string& sandbox,
                                      const std::string& usual_timeout) {
  const Result<void, admin::Fault> fits =
      admin::check_value(arguments, tool_named(tool)->at("inputSchema"));
  if (!fits) return Error{fits.error().message};
  const std::string typed = text_at(arguments, "path");
  const std::string path =
      typed.starts_with("~/") ? fmt::format("{}{}", launcher::kRootHome, typed.substr(1)) : typed;
  if (tool == "read_file") return admin::reading_of(sandbox, path);
  // The model wrote it, and could as well with the shell. So it is no private file from the host.
  const bool writes = tool == "write_file";
  json::object body{{"timeout", usual_timeout}};
  if (writes) {
    constexpr std::string_view kScript = R"sh(mkdir -p -- "$(dirname -- "$1")" && cat >"$1")sh";
    body["command"] = json::array{"sh", "-c", kScript, "write_file", path};
  } else {
    body["command"] = json::array{"sh", "-c", "exec 2>&1; " + text_at(arguments, "command")};
  }
  for (const std::string_view key : {"timeout", "workdir"}) {
    if (const json::value* const value = member(arguments, key)) body[key] = *value;
  }
  admin::Delegation command = admin::execution_of(sandbox, body);
  command.input = Secret(view_at(arguments, "content"));
  return command;
}

void Transcript::add(std::string_view bytes) {
  constexpr size_t kHalf = kMaxBytes / 2;
  size_ += bytes.size();
  const size_t first = std::min(bytes.size(), kHalf - start_.size());
  start_ += bytes.substr(0, first);
  end_ += bytes.substr(first);
  end_.erase(0, end_.size() - std::min(end_.size(), kHalf));
}

std::string Transcript::text() const {
  const uint64_t dropped = size_ - start_.size() - end_.size();
  return dropped == 0 ? start_ + end_
                      : fmt::format("{}\n[{} bytes are left out here]\n{}", start_, dropped, end_);
}

json::object failed_result(std::string_view text) { return text_result(text, true); }

json::object result_of(const ToolRun& run, int status) {
  if (run.tool != "shell" || !run.has_started) {
    if (status != 0) return failed_result(admin::last_message(run.errors));
    return text_result(run.tool == "write_file" ? "The file is written." : run.output.text(),
                       false);
  }
  std::string text = run.output.text() + run.errors;
  if (status == 0) return text_result(text, false);
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  return failed_result(fmt::format("{}[exit status {}]", text, status));
}

}  // namespace exeat::cli

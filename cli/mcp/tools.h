#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "admin/delegation.h"

namespace exeat::cli {

// The tools that `exeat mcp` offers. Each takes an object and gives one text.

json::array tool_list();
bool is_tool(std::string_view name);

// The command that does it. An error is for the model, and names the argument.
Result<admin::Delegation> command_for(std::string_view tool, const json::value& arguments,
                                      const std::string& sandbox, const std::string& usual_timeout);

// Keeps the start and the end of any amount of output.
class Transcript {
 public:
  static constexpr size_t kMaxBytes = size_t{100} << 10U;

  void add(std::string_view bytes);
  std::string text() const;
  uint64_t size() const { return size_; }

 private:
  std::string start_;
  std::string end_;
  uint64_t size_ = 0;
};

// What a tool's command has printed.
struct ToolRun {
  std::string tool;
  Transcript output;
  std::string errors;
  bool has_started = false;
};

// An MCP CallToolResult.
json::object result_of(const ToolRun& run, int status);
json::object failed_result(std::string_view text);

}  // namespace exeat::cli

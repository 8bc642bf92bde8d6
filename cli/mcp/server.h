#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "admin/child.h"
#include "cli/mcp/tools.h"
#include "gateway/net/owned_set.h"

namespace exeat::cli {

// The Model Context Protocol, in lines of JSON-RPC. Calls run side by side, each as a command of
// its own.
class McpServer : Pinned {
 public:
  using Send = std::function<void(const json::object& message)>;

  McpServer(gateway::EventLoop& loop, admin::Self self, std::string sandbox,
            std::string usual_timeout, Send send)
      : loop_(loop),
        self_(std::move(self)),
        sandbox_(std::move(sandbox)),
        usual_timeout_(std::move(usual_timeout)),
        send_(std::move(send)),
        calls_(loop) {}
  ~McpServer() { loop_.delete_retired(); }

  void take(std::string_view line);
  // No more lines come. It stops the loop when the last call has been answered.
  void finish();

 private:
  struct Call final : gateway::Retirable {
    json::value id;
    ToolRun run;
    std::unique_ptr<admin::Child> child;
  };

  void call_tool(const json::value& id, const json::value& parameters);
  void on_bytes(Call& call, admin::Child::Stream stream, std::string_view bytes);
  void end(Call& call, const json::object& result);
  void cancel(const json::value& parameters);
  void succeed(const json::value& id, json::object result) const;
  void refuse(const json::value& id, int code, std::string_view message) const;

  gateway::EventLoop& loop_;
  admin::Self self_;
  std::string sandbox_;
  std::string usual_timeout_;
  Send send_;
  gateway::OwnedSet<Call> calls_;
  bool is_finishing_ = false;
};

}  // namespace exeat::cli

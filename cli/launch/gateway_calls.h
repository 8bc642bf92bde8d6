#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "admin/client.h"
#include "base/home.h"
#include "base/json.h"
#include "base/result.h"
#include "cli/commands.h"
#include "sandbox-launcher/supervisor/gateway.h"

namespace exeat::cli {

// Calls to the control API, over one connection for as long as that lasts. While no gateway runs,
// each is made in this process: what a sandbox does is recorded even then.
class GatewayCalls {
 public:
  // `context` must outlive it.
  explicit GatewayCalls(const Context& context, std::optional<admin::Client> client = {})
      : context_(context), client_(std::move(client)) {}

  Result<json::value> call(std::string_view method, std::string_view path,
                           const json::value& body = nullptr);
  Result<json::value> post(const std::string& sandbox, std::string_view action,
                           const json::value& body = json::object());
  // Whether the last call went to a running gateway.
  bool is_connected() const { return client_.has_value(); }

 private:
  const Context& context_;
  std::optional<admin::Client> client_;
};

// A supervisor's calls.
class SupervisorGateway final : public launcher::Gateway {
 public:
  explicit SupervisorGateway(const Context& context);

  Result<int> watch() override;
  Result<int> attach(const std::string& id, int listener, int resolver) override;
  void end(const std::string& id, std::string_view reason) override;
  launcher::Program remover(const std::string& id, std::string_view reason) const override;

 private:
  // Returns the connection that it used.
  Result<int> post(const std::string& id, std::string_view action, const json::value& body,
                   std::span<const int> fds = {});

  Home home_;
  // Found before the supervisor wipes its variables.
  launcher::Program self_;
  std::optional<admin::Client> client_;
};

}  // namespace exeat::cli

#pragma once

#include <unistd.h>

#include <chrono>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/json.h"
#include "base/pinned.h"
#include "base/result.h"
#include "sandbox-launcher/host/json_line.h"
#include "sandbox-launcher/supervisor/boot.h"
#include "sandbox-launcher/supervisor/gateway_link.h"

namespace exeat::launcher {

// Owns one guest and its network, for as long as the sandbox lives. It carries no command's bytes:
// each caller is handed a channel of its own. SupervisorLink is the other end of its requests.
class Supervisor : Pinned {
 public:
  // The first three must outlive it. Unless `owner` lets it stay, it ends when that one hangs up.
  Supervisor(const Home& home, Gateway& gateway, const Network& network, Booted booted,
             UniqueFd owner);
  ~Supervisor();

  // Returns once the guest is gone, and whoever halted it has hung up.
  void run();

 private:
  struct Caller {
    JsonLine line;
    bool is_owner = false;
    // It has been handed a channel, so the sandbox is not idle.
    bool is_busy = false;
    // It is the one that ends the sandbox.
    bool is_closer = false;
    bool has_gone = false;
  };
  struct Answer {
    json::object body;
    UniqueFd fd;
  };

  // supervisor.cc
  void watch(Poller& poller) const;
  void accept_caller();
  void serve(Caller& caller);
  void drop_gone_callers();
  void keep_time();
  void expire(std::string_view reason, const std::string& words);
  void retry_removal();
  // At once, and with no more said to the guest.
  void end(std::string_view reason, const std::string& words);
  void tell_all(std::string_view kind, std::string_view text, const Caller* except = nullptr) const;
  std::optional<Instant> idle_deadline() const;

  // supervisor_requests.cc
  Result<Answer> answer(Caller& caller, const json::value& request);
  Result<> assign(const json::value& request);
  void settle(Caller& caller, const json::value& request);
  Result<> set_paused(bool is_paused);
  Result<> save(const std::string& folder);
  Result<> close(Caller& caller);

  const Home& home_;
  Gateway& gateway_;
  const Network& network_;
  const Backend& backend_;
  std::optional<Machine> machine_;
  std::list<Caller> callers_;

  std::string id_;
  UniqueFd listener_;
  std::optional<GatewayLink> link_;
  // Kept for callers, and not looked into. Null until the sandbox is set up.
  json::value facts_;
  UniqueFd manifest_;

  bool is_paused_ = false;
  Duration patience_{};
  std::optional<Duration> idle_timeout_;
  Instant busy_at_;
  std::optional<Instant> end_of_life_;
  std::optional<Instant> next_policing_;

  // Once it is on its way out: why, by when it is gone, and what is removing it.
  std::string ending_;
  std::string last_words_;
  std::optional<Instant> end_by_;
  std::optional<Process> remover_;
};

// The longest that bringing files back may take.
constexpr std::chrono::minutes kLongestClosing{30};

}  // namespace exeat::launcher

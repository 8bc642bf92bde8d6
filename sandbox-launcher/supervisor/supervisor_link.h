#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "sandbox-launcher/host/json_line.h"

namespace exeat::launcher {

// A caller's connection to one sandbox's supervisor.
class SupervisorLink {
 public:
  // What a guest's first caller is told.
  struct Welcome {
    pid_t supervisor = 0;
    // Of the back end that booted.
    std::string key;
    std::string start;
    std::vector<std::string> notes;
    std::string authorities;
  };

  struct Terms {
    std::optional<Duration> lifetime;
    std::optional<Duration> idle_timeout;
    Duration patience{};
  };

  struct Description {
    json::value facts;
    UniqueFd manifest;
    bool is_paused = false;
  };

  // `child` is the supervisor, if we have to wait for it.
  explicit SupervisorLink(UniqueFd socket, pid_t child = 0)
      : line_(std::move(socket)), child_(child) {}

  // For its owner, in this order. With `stays`, the sandbox outlives this connection.
  Result<Welcome> await_welcome();
  Result<> assign(const std::string& id, const Terms& terms);
  Result<> settle(const json::value& facts, const UniqueFd& manifest, const Terms& terms,
                  bool stays);

  Result<Description> describe(std::optional<Duration> patience = {});
  // A new channel to the agent.
  Result<UniqueFd> dial();
  Result<> set_paused(bool is_paused);
  Result<> save(const std::string& folder);

  // Makes this the caller that ends the sandbox, and turns all others away.
  Result<> close();
  // Takes close() back, but for the network.
  Result<> reopen();
  // After close(): has the guest ended, and does not wait for that.
  void halt() const;
  // Hangs up, and returns when the supervisor has. Nothing of a guest that was halted, or that we
  // own, is then left.
  void leave();

  // When it is readable, call listen().
  int fd() const { return line_.fd(); }
  void listen();
  std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }
  // Why the sandbox is no longer ours to use.
  const std::optional<Error>& stopped() const { return stopped_; }

 private:
  Result<json::value> call(const json::object& request, int fd = -1,
                           std::optional<Instant> deadline = {});
  Result<json::value> await_answer(std::optional<Instant> deadline);
  // False if it is an answer.
  bool take_news(const json::value& message);

  JsonLine line_;
  pid_t child_;
  std::vector<std::string> notices_;
  std::optional<Error> stopped_;
};

}  // namespace exeat::launcher

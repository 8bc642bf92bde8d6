#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "gateway/control/rulebook.h"
#include "gateway/control/webhook.h"
#include "gateway/fleet/approval_board.h"
#include "gateway/identity/petition.h"

namespace exeat::gateway {

// The requests that wait for somebody's answer. A yes fails unless it is recorded; a no takes
// effect regardless. Each request's own worker says when its time is up. Belongs to the control
// thread.
class Approvals : Pinned {
 public:
  static constexpr size_t kMaxPending = 1024;
  // So that a sandbox cannot bury people in questions by asking and leaving.
  static constexpr size_t kMaxEachMinute = 60;

  struct Pending : Asking {
    // Empty if another gateway holds the request.
    std::function<void(const Ruling&)> done;
  };
  // By id, and so oldest first.
  using All = std::map<std::string, Pending, std::less<>>;

  // `board` is null without a fleet.
  Approvals(Registry& registry, Rulebook& rulebook, audit::Log& log, Webhook& webhook,
            std::unique_ptr<ApprovalBoard> board)
      : registry_(registry),
        rulebook_(rulebook),
        log_(log),
        webhook_(webhook),
        board_(std::move(board)) {}

  // As Registrar's.
  void ask(Petition petition, std::function<void(const Ruling&)> done);
  void withdraw(const std::string& id, std::string_view why);
  // For when the workers have stopped.
  void withdraw_all();

  // Reads these again, or all, after other gateways have posted or answered them.
  Result<> catch_up(const store::Keys* ids);

  // Those of the whole fleet, and how many of them this gateway holds.
  size_t held_here() const;
  const All& pending() const { return pending_; }
  Result<const Pending*> find(std::string_view id) const;
  // With `for_sandbox`, the rules and the marks that held it hold no other request of its sandbox.
  Result<> approve(const Pending& pending, bool for_sandbox, const std::string& actor);
  Result<> deny(const Pending& pending, const std::string& message, const std::string& actor);

 private:
  using Answer = ApprovalBoard::Answer;

  Result<> answer(const Pending& pending, const Answer& answer);
  Result<> carry_out(const Pending& pending, const Answer& answer);
  Result<> record_approval(const Pending& pending, const Answer& answer);
  void take_down(const std::string& id);
  bool may_ask(const std::string& sandbox, WallTime now);
  Result<> record(std::string_view action, const Pending& pending, std::string_view actor,
                  std::string_view scope = {});

  Registry& registry_;
  Rulebook& rulebook_;
  audit::Log& log_;
  Webhook& webhook_;
  std::unique_ptr<ApprovalBoard> board_;
  All pending_;
  // How often each sandbox has asked since `minute_began_`.
  std::map<std::string, size_t> asked_;
  WallTime minute_began_;
};

// What the log and the webhook are told.
json::object summary_of(const Approvals::Pending& pending);

}  // namespace exeat::gateway

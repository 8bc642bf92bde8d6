#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "gateway/control/rulebook.h"
#include "gateway/control/webhook.h"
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

  struct Pending {
    Petition petition;
    WallTime asked;
    std::string sandbox_name;
    std::string profile;
    std::string user;
    std::function<void(const Ruling&)> done;
  };
  // By id, and so oldest first.
  using All = std::map<std::string, Pending, std::less<>>;

  Approvals(Registry& registry, Rulebook& rulebook, audit::Log& log, Webhook& webhook)
      : registry_(registry), rulebook_(rulebook), log_(log), webhook_(webhook) {}

  // As Registrar's.
  void ask(Petition petition, std::function<void(const Ruling&)> done);
  void withdraw(const std::string& id, std::string_view why);
  // For when the workers have stopped.
  void withdraw_all();

  const All& pending() const { return pending_; }
  Result<const Pending*> find(std::string_view id) const;
  // With `for_sandbox`, the rules and the marks that held it hold no other request of its sandbox.
  Result<> approve(const Pending& pending, bool for_sandbox, const std::string& actor);
  Result<> deny(const Pending& pending, const std::string& message, const std::string& actor);

 private:
  bool may_ask(const std::string& sandbox, WallTime now);
  Result<> record(std::string_view action, const Pending& pending, std::string_view actor,
                  std::string_view scope = {});

  Registry& registry_;
  Rulebook& rulebook_;
  audit::Log& log_;
  Webhook& webhook_;
  All pending_;
  // How often each sandbox has asked since `minute_began_`.
  std::map<std::string, size_t> asked_;
  WallTime minute_began_;
};

// What the log and the webhook are told.
json::object summary_of(const Approvals::Pending& pending);

}  // namespace exeat::gateway

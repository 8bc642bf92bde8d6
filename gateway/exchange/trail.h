#pragma once

#include <string>
#include <vector>

#include "gateway/denial.h"
#include "gateway/exchange/recorder.h"
#include "gateway/exchange/target.h"
#include "inspect/inspector.h"
#include "policy/body/act.h"

namespace exeat::gateway {

enum class Ending : uint8_t {
  kComplete,
  kClientLeft,
  kOriginFailed,  // Before or during its answer.
  kRefused,       // By us, before any of the answer had been sent.
  kCut,           // By us, part of the way through the answer.
  kIdle,          // A tunnel or a WebSocket in which nothing moved for too long.
};

// In lower case, and fit for a record.
std::string masked_host_name(const inspect::Inspector& inspector, std::string_view as_sent);

// As in "update refs/heads/main", and fit for a record.
std::string masked_act(const inspect::Inspector& inspector, const policy::Act& act);

// What the audit log is told about one exchange. Text from the sandbox enters only masked.
struct Trail {
  // Notes the method and path, and the host if there is a target.
  void describe(const RequestHead& head, const Target* target, const inspect::Inspector& inspector);
  // Cuts those to less than a secret takes, but for a host that a rule names in full.
  void shorten_unscanned(const policy::RuleSet& rules);
  // Notes what the body asks for.
  void note(const policy::Acts& asked, const inspect::Inspector& inspector);
  // The first such finding; else null.
  const inspect::Finding* finding_with(inspect::Consequence consequence) const;
  // "GET host/path", or empty if nothing was described.
  std::string subject() const;

  void record_allowed(Recorder& recorder, const Sandbox& sandbox) const;
  void record_denied(Recorder& recorder, const Sandbox& sandbox, const Denial& denial) const;
  // `denial` may be null.
  void record_result(Recorder& recorder, const Sandbox& sandbox, Ending ending,
                     const Denial* denial) const;

  std::string id;
  Instant started;
  // These views point into the exchange's profile and config.
  std::string_view profile;
  std::string_view config_revision;
  std::string_view rule;
  std::string_view credential;
  uint32_t secret_version = 0;
  // The id of the grant that it goes under.
  std::string grant;
  // Of "head" and "body", for `ask` rules, and "marks".
  std::vector<std::string> held_by;
  std::string approved_by;
  // No rule allows it, and its profile only observes.
  bool is_observed = false;

  std::string method;
  std::optional<Scheme> scheme;
  std::string host;
  uint16_t port = 0;
  std::string path;
  std::string upgrade;
  // The first of `act_count`.
  std::vector<std::string> acts;
  size_t act_count = 0;

  uint16_t status = 0;
  uint64_t bytes_sent = 0;
  uint64_t bytes_received = 0;
  Duration duration{};
  // Counted only under a limit on them.
  uint64_t tokens = 0;
  bool tokens_are_estimated = false;
  inspect::Findings findings;
  bool inspected = true;
};

}  // namespace exeat::gateway

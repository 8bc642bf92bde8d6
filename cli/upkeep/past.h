#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/json.h"
#include "cli/upkeep/commands.h"
#include "config/question.h"

namespace exeat::cli {

// A `request` record. Its views are valid during the visit.
struct PastRequest {
  // What the rules made of it.
  enum class Verdict : uint8_t { kAllow, kObserved, kAsk, kDeny };

  config::Question question;
  Verdict verdict = Verdict::kAllow;
  // Whether an `allow` for its host, method and path is all that it lacked.
  bool lacked_a_rule = false;
  std::string_view id;
  std::string_view profile;
  std::string_view sandbox;
  std::string_view credential;
};

struct PastVisitor {
  std::function<void(const PastRequest&)> on_request;
  // The record of a sandbox's launch, whatever its time. May be empty.
  std::function<void(const json::value&)> on_launch;
};

// Oldest first. It returns how many requests it has left out: those that something other than a
// rule on their heads refused, and those whose host is masked.
Result<uint64_t> read_past(const Context& context, const PastOptions& options,
                           const PastVisitor& visitor);

std::string_view name_of(PastRequest::Verdict verdict);

}  // namespace exeat::cli

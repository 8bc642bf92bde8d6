#pragma once

#include "base/byte_queue.h"
#include "gateway/denial.h"
#include "gateway/exchange/trail.h"
#include "gateway/exchange/unpacker.h"
#include "inspect/byte_sink.h"
#include "policy/body/body_rules.h"
#include "policy/body/json_rpc.h"
#include "policy/body/provider_reach.h"

namespace exeat::gateway {

// Both as sent and decoded.
constexpr size_t kMaxRuledBody = size_t{16} << 20U;
constexpr size_t kMaxProviderBody = size_t{100} << 20U;

// Holds a request's body until it has been read and allowed: all of it, but of a push only the
// commands. It stands after the scanner, so what it judges is what leaves, redactions included.
class BodyGate final : public inspect::ByteSink {
 public:
  using Verdict = Result<void, Denial>;

  // All three must outlive it.
  BodyGate(const RequestHead& head, Trail& trail, const inspect::Inspector& inspector);

  // What the body must pass. Either or both, while is_holding().
  Verdict judge_by(policy::BodyRules rules);
  Verdict judge_for(const policy::Provider& provider);

  // Again, if the head changes before any of the body has been written.
  Verdict prepare();

  bool is_holding() const { return is_holding_; }
  void write(std::string_view bytes) override { held_.append(bytes); }
  // After each write. Once the body has passed, `sink` gets what was held.
  Verdict advance(bool last, inspect::ByteSink& sink);
  // For a body that the scanner has refused: learns whom the refusal is for.
  void overhear(std::string_view whole_body);

  bool reads(policy::BodyFormat format) const;
  // These two once it has passed. The second quotes the `ask` that holds it, if one does.
  const policy::Acts& acts() const { return acts_; }
  const std::vector<std::string>& asks() const { return asks_; }
  // Empty unless JSON-RPC has been refused.
  const policy::RpcCallers& callers() const { return callers_; }
  size_t footprint() const;

 private:
  size_t limit() const;
  Verdict judge_whole();
  Verdict judge_acts();
  Error too_large() const;
  Denial unreadable(const Error& error) const;

  const RequestHead& head_;
  Trail& trail_;
  const inspect::Inspector& inspector_;
  policy::BodyRules rules_;
  const policy::Provider* provider_ = nullptr;

  bool is_holding_ = true;
  ByteQueue held_;
  Unpacker unpacker_;
  policy::PushReader push_;
  size_t pushed_ = 0;  // Of `held_`, to `push_`.
  policy::Acts acts_;
  size_t acts_bytes_ = 0;
  std::vector<std::string> asks_;
  policy::RpcCallers callers_;
};

// What a whole body asks for. It may be empty.
Result<policy::Acts> read_acts(policy::BodyFormat format, const RequestHead& head,
                               std::string_view body);

Denial unreadable_by_rules(const Error& error);
Denial could_reach_out(const Error& error);

}  // namespace exeat::gateway

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/byte_queue.h"
#include "gateway/exchange/body_gate.h"
#include "gateway/exchange/capture.h"
#include "gateway/exchange/cargo.h"
#include "gateway/exchange/range_window.h"
#include "gateway/exchange/resigning.h"
#include "gateway/exchange/trail.h"
#include "gateway/keys/keyring.h"
#include "gateway/origin/injection.h"
#include "gateway/origin/route.h"
#include "inspect/scanner.h"
#include "policy/body/git_answers.h"

namespace exeat::gateway {

// Every judgement on one request and its answer, in the order in which they fall due. It does no
// I/O and never waits: each step passes, perhaps after changing the message, or gives a denial,
// after which no other step may be taken.
class Passage : Pinned {
 public:
  using Verdict = Result<void, Denial>;

  // `keyring` belongs to `profile`. What it learns is noted in `trail`.
  Passage(std::shared_ptr<const config::Profile> profile, std::shared_ptr<const Keyring> keyring,
          Trail& trail);

  // Finds out where the request goes. Comes first, since even a denial has to be recorded.
  Verdict locate(const RequestHead& head, const Approach& approach);
  const Target& target() const { return target_; }
  // The credential whose token endpoint the request asks, if we are to answer in its place.
  const policy::Credential* stand_in_for(const RequestHead& head) const;

  // Rules, then the credential, then inspection. `head` must outlive this.
  Verdict admit(RequestHead& head);
  // For a request that was refused, perhaps unread: notes only findings that revoke the sandbox.
  void search_refused(const RequestHead& head);
  // For a safe outlet, once the sandbox has both marks: a model's provider must not pass data on.
  // Only the first call counts. `head` must outlive this.
  Verdict confine_provider(const RequestHead& head);

  // While this holds, the request is not ready to be recorded or sent.
  bool holds_request(const RequestHead& head) const;
  // The `ask` rules that hold it, quoted. Until release(), a reload can change them; from then on,
  // one more of them ends the request.
  std::vector<std::string> asking_rules() const;
  // How many of those, at their front, are not about the body.
  size_t head_ask_count() const { return head_asks_.size(); }
  void release() { is_released_ = true; }
  const inspect::Inspector& inspector() const { return inspector_; }

  Verdict request_data(std::string_view bytes, inspect::ByteSink& sink);
  // It changes `head` if it unpacks a compressed body, to redact it.
  Verdict request_end(RequestHead& head, Fields& trailers, inspect::ByteSink& sink);
  // The JSON-RPC calls that a denial is to answer. Null for most.
  const policy::RpcCallers* refused_callers() const;

  // Interim heads too. It may turn the head into one that no body follows.
  Verdict response_head(ResponseHead& head);
  Verdict response_data(std::string_view bytes, inspect::ByteSink& sink);
  Verdict response_end(Fields& trailers, inspect::ByteSink& sink);

  // What tells the client of a model's stream why it ends here. Else empty.
  std::string error_event(const Denial& denial) const;

  // What is still to pass is scanned for these.
  void scan_with(std::shared_ptr<const Keyring> keyring);

  const Keyring& keyring() const { return *keyring_; }

  // The rest holds once admit() has passed.
  // Null unless the request uses a credential.
  const Loan* loan() const { return loan_; }
  // Once the request is no longer held. `body` is all that the sink has had.
  void settle_signature(RequestHead& head, std::string_view body);
  // For a loan(). It gives an order if the keyring lacks a lease that was good at `asked`; call it
  // again after scan_with() the keyring that has one.
  Result<std::optional<Order>, Denial> take_key(const Sandbox& sandbox, WallTime asked);
  Route route(std::shared_ptr<const Sandbox> sandbox) const;
  const Injection& injection() const { return injection_; }
  // For a tunnel at once; else from the final head of the answer on.
  Cargo cargo() const { return cargo_; }
  // Whether `profile` would let the request pass on the same terms. If so, its detectors scan what
  // is still to pass, and its rules count towards the next two.
  bool carry_on_under(const config::Profile& profile, const RequestHead& head);
  // The sandbox must have these before it gets any more of the answer.
  policy::Marks marks() const { return marks_; }
  // Under every config that the request has seen.
  bool is_safe_outlet() const { return is_safe_outlet_; }
  // What any config that the request has seen asks for.
  policy::Capture capture() const { return capture_; }
  // It outlives the passage.
  Capture::Mask mask() const;

  bool sends(const SecretRef& secret) const;
  size_t footprint() const;

 private:
  enum class BodyState : uint8_t { kWaiting, kLeaving, kEnded };

  // passage.cc: whether the request may go.
  policy::Decision decide(const config::Profile& profile, const RequestHead& head) const;
  std::vector<const policy::Rule*> asks_of(const config::Profile& profile,
                                           const policy::Decision& decision,
                                           const RequestHead& head) const;
  // False if it is too late to ask about one of them.
  bool note_asks(std::span<const policy::Rule* const> asks, std::vector<std::string>& asking) const;
  Verdict prepare_upgrade(RequestHead& head);
  Verdict check_upgrade(const policy::RuleSet& rules, const policy::Rule& allow,
                        std::string_view offered) const;
  Verdict inspect_request(RequestHead& head);
  const policy::Rule* rule_to_carry_on(const config::Profile& profile, const RequestHead& head);
  bool is_host_of_a_credential() const;

  // passage_credential.cc
  Verdict prepare_credential(const policy::Decision& decision, RequestHead& head);

  // passage_body.cc: what the request's body asks for.
  // While this holds, nothing of the body has reached the sink.
  bool awaits_body() const;
  Verdict prepare_body_rules(RequestHead& head);
  Verdict pass_request(std::string_view bytes, bool last, inspect::ByteSink& sink);
  bool body_is_allowed_by(const config::Profile& profile, const policy::Rule& allow,
                          const RequestHead& head);
  void prepare_advertisement(ResponseHead& head);
  Verdict pass_response(std::string_view bytes, bool last, inspect::ByteSink& sink);

  // passage_whole_body.cc: a request's body that is judged in one piece.
  bool is_judged_whole(const RequestHead& head) const;
  Verdict pass_whole_request(RequestHead& head, std::string_view body, inspect::ByteSink& sink);
  bool would_unpack(const RequestHead& head) const;

  // passage_stream.cc: what follows the request's head, both ways.
  Verdict take_request_data(std::string_view bytes, inspect::ByteSink& sink);
  Verdict end_request_body(RequestHead& head, inspect::ByteSink& sink);
  Verdict switch_protocols(ResponseHead& head);
  Verdict begin_body(inspect::Direction direction, const Fields& fields, bool is_slice);
  Result<std::string, Denial> readable_coding(std::string coding, bool is_slice);
  Verdict feed(inspect::Direction direction, std::string_view bytes, bool last,
               inspect::ByteSink& sink);
  Verdict judge(inspect::Verdict verdict, std::string_view failure = {}) const;
  void scan_with(std::shared_ptr<const inspect::Detectors> detectors);
  void switch_scanners();
  std::unique_ptr<inspect::Scanner>& scanner(inspect::Direction direction);

  std::shared_ptr<const config::Profile> profile_;
  std::shared_ptr<const Keyring> keyring_;
  // The latest keyring's. They change in place, so that no scanner keeps an earlier keyring alive.
  inspect::SecretSet secrets_;
  // What `loan_` and `injection_` point into. The second goes once an answer has begun.
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const Keyring> lender_;
  // Detectors that came later. A scanner may point into any that it has used.
  std::vector<std::shared_ptr<const inspect::Detectors>> successors_;
  Trail& trail_;
  inspect::Inspector inspector_;
  Target target_;
  const policy::Rule* rule_ = nullptr;
  policy::Marks marks_;
  // Quoted. The gate knows of those for the body, unless a reload has come.
  std::vector<std::string> head_asks_;
  std::optional<std::vector<std::string>> body_asks_;
  policy::Capture capture_ = policy::Capture::kNone;
  bool is_released_ = false;
  bool is_safe_outlet_ = false;
  Route::Protocol protocol_ = Route::Protocol::kHttp;
  Cargo cargo_ = Cargo::kBodies;
  bool has_grpc_messages_ = false;
  bool takes_grpc_trailers_ = false;
  bool passed_unreadable_body_ = false;
  bool is_confined_ = false;
  BodyState body_state_ = BodyState::kWaiting;
  const Loan* loan_ = nullptr;
  Injection injection_;
  std::shared_ptr<const tls::ClientIdentity> identity_;
  std::optional<ByteQueue> whole_body_;
  std::optional<RangeWindow> range_;
  // Null for most.
  std::unique_ptr<Resigning> resigning_;
  std::unique_ptr<BodyGate> gate_;
  std::unique_ptr<policy::NoThinEditor> advertisement_;
  // Null for Cargo::kBytes.
  std::unique_ptr<inspect::Scanner> request_scanner_;
  std::unique_ptr<inspect::Scanner> response_scanner_;
};

}  // namespace exeat::gateway

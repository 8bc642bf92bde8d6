#pragma once

#include <memory>
#include <optional>
#include <set>

#include "base/handle.h"
#include "gateway/exchange/allowance.h"
#include "gateway/exchange/counters.h"
#include "gateway/exchange/passage.h"
#include "gateway/exchange/push_refusal.h"
#include "gateway/exchange/upload.h"
#include "gateway/exchange/withheld_answer.h"
#include "gateway/fleet/gate.h"
#include "gateway/identity/registrar.h"
#include "gateway/keys/keyrings.h"
#include "gateway/keys/use_book.h"
#include "gateway/origin/pools.h"

namespace exeat::gateway {

class Exchange;

// What the exchanges of one worker share.
struct ExchangeServices {
  EventLoop& loop;
  Keyrings& keyrings;
  UseBook& uses;
  Recorder& recorder;
  Counters& counters;
  Pools& pools;
  Shares& shares;
  OwnedSet<Exchange>& exchanges;
  CaptureSink& captures;
  const Gate& gate;
  Registrar registrar;
  std::shared_ptr<const config::Snapshot> config;

  const std::shared_ptr<Share>& share_of(const Standing& standing) {
    return shares.of(standing.sandbox->id, standing.sandbox->name,
                     standing.profile->limits.overhead_percent);
  }
};

// One request and its answer, for every way in and every pair of HTTP versions. Passage says what
// may pass; this class says when, and moves the bytes. It retires itself.
class Exchange final : public Retirable, Recorder::Waiter, Pool::Waiter {
 public:
  struct Arrival {
    std::shared_ptr<const Standing> standing;
    ClientStream& client;
    RequestHead head;
    const Approach& approach;
    // Set when the connection has already found the request wanting.
    std::optional<Denial> denial;
  };

  // Gives what takes the rest of the request, until the end of this turn.
  static StreamEvents& start(ExchangeServices& services, Arrival arrival);
  Exchange(ExchangeServices& services, Arrival arrival);

  // Ends the exchange if its sandbox's standing no longer allows it.
  void review();
  // After a change to the vault or the config: borrows the secrets anew, to scan for those too.
  // `changed` is null if anything may have.
  void renew_keyring(const std::set<SecretRef>* changed);
  // Ends it if it carries this secret, or is about to.
  void withdraw(const SecretRef& secret);
  // Ends it without waiting for the client to read what is queued, but a moment for an error event.
  void cut(const Denial& denial);

 private:
  // In order. Each may be the last.
  enum class Stage : uint8_t {
    kUnlocking,   // Waiting for the keyring, without which nothing can be scanned or recorded.
    kCollecting,  // Allowed; a short body, or one that rules read, is judged before anything is
                  // recorded or sent.
    kHeld,        // Waiting for an approval.
    kBorrowing,   // Waiting for a token, or for a use of a grant to be stored.
    kRecording,
    kConnecting,
    kRelaying,
    kDraining,  // Over, but for bytes that the client has yet to read.
    kDone,
  };

  // The error event that ends a model's stream.
  enum class Farewell : uint8_t { kNone, kQueued, kBeingRead };

  // What came from the client before there was a passage to judge it.
  struct Early {
    Approach approach;
    std::optional<Denial> denial;
    ByteQueue data;
    std::optional<Fields> trailers;
  };

  // For a request that needs an approval.
  struct Hold {
    explicit Hold(const Sandbox& sandbox) : charge(sandbox.usage.held) {}

    Charge charge;
    // Whether the petition says that the sandbox has both marks.
    bool tells_of_marks = false;
  };

  class ClientEvents final : public StreamEvents {
   public:
    explicit ClientEvents(Exchange& exchange) : exchange_(exchange) {}
    void on_data(std::string_view bytes) override { exchange_.on_request_data(bytes); }
    void on_end(Fields& trailers) override { exchange_.on_request_end(trailers); }
    void on_violation(const Violation& violation) override;
    void on_drained() override { exchange_.on_progress(); }
    void on_reset(Reset /*reset*/) override { exchange_.on_client_left(); }

   private:
    Exchange& exchange_;
  };

  class OriginEvents final : public StreamEvents, public inspect::ByteSink {
   public:
    explicit OriginEvents(Exchange& exchange) : exchange_(exchange) {}
    void on_response(ResponseHead& head) override { exchange_.on_response(head); }
    void on_data(std::string_view bytes) override { exchange_.on_response_data(bytes); }
    void on_end(Fields& trailers) override { exchange_.on_response_end(trailers); }
    void on_violation(const Violation& violation) override;
    void on_drained() override { exchange_.complete_if_done(); }
    void on_reset(Reset reset) override { exchange_.on_origin_lost(reset); }
    // The part of the answer that has been judged.
    void write(std::string_view bytes) override;

   private:
    Exchange& exchange_;
  };

  // exchange_request.cc: from the client's head to the origin.
  void unlock(const Approach& approach, std::optional<Denial> denial);
  void adopt_config();
  void await_keyring();
  void on_unlocked(const Keyrings::Loaded& loaded);
  void refuse_unscanned(const Approach& approach);
  void judge(std::shared_ptr<const Keyring> keyring, const Approach& approach,
             std::optional<Denial> denial);
  Passage::Verdict check_standing();
  void adopt_quotas();
  void keep_name() const;
  void invite_body();
  void on_request_data(std::string_view bytes);
  void on_request_end(Fields& trailers);
  void overhear_push(std::string_view bytes, bool last);
  void borrow_if_judged();
  void let_go();
  void record();
  void on_recorded(bool written) override;
  void on_durable(bool is_durable);
  void connect();
  void on_origin(OriginConnection& connection) override;
  void on_no_origin(const Denial& denial) override;
  bool can_try_again() const override;

  // exchange_approval.cc: requests that wait for a person.
  bool needs_approval() const;
  void note_what_holds();
  void hold();
  void petition();
  void on_ruling(const Ruling& ruling);
  void review_hold();
  void withdraw_petition(std::string_view why);
  void give_up_waiting();

  // exchange_credential.cc: grants, keys and tokens.
  bool answer_in_place_of_origin();
  const policy::Credential* credential_to_grant() const;
  Passage::Verdict check_grant() const;
  void borrow(WallTime asked, uint8_t orders);
  void use_grant();
  void on_granted(const Result<std::string>& grant);
  void note_use();
  void doubt_lease();

  // exchange_response.cc: from the origin back to the client.
  void on_response(ResponseHead& head);
  void release_head(const ResponseHead& head);
  void begin_conversation();
  void on_response_data(std::string_view bytes);
  void release_data(std::string_view bytes);
  void on_response_end(Fields& trailers);
  void release_end(const Fields& trailers);
  bool has_whole_answer() const;
  void complete_if_done();
  void on_origin_lost(Reset reset);

  // exchange_capture.cc: bodies that are kept for the audit log.
  Passage::Verdict begin_capture();
  Passage::Verdict charge_for_capture();
  void hand_capture_over();

  // exchange_marks.cc: marks, and what findings do to the sandbox.
  Passage::Verdict check_trifecta();
  bool marks_need_approval() const;
  std::string story_of_marks() const;
  Denial with_story(Denial denial) const;
  bool is_way_out() const;
  bool revoke_if_due();
  bool withholds();
  bool ask_for_marks();
  void await_marks(policy::Marks marks, const Cause& cause);
  void on_marked(const Result<>& marked);

  // exchange.cc: flow control, and the ways to end.
  bool has_other_rules();
  bool passes(const Passage::Verdict& verdict);
  void on_progress();
  Duration patience() const;
  void on_silence();
  void on_client_left();
  void refuse(const Denial& cause);
  void tell_client(const Denial& denial);
  bool owes_push_refusal() const { return push_ && push_->is_pending(); }
  void send_error_event(const Denial& denial);
  void allow_time_to_read();
  void settle_with_share(Ending ending);
  void conclude(Ending ending, const Denial* denial);
  void drain();
  bool charge_for_draining();
  void leave_origin();
  void finish();

  const Sandbox& sandbox() const { return *standing_->sandbox; }

  ExchangeServices& services_;
  std::shared_ptr<const config::Snapshot> config_;
  std::shared_ptr<const Standing> standing_;
  std::shared_ptr<const config::Profile> profile_;  // As it was when the request was judged.
  std::shared_ptr<Share> share_;
  Share::Time time_taken_{};
  Charge request_charge_;
  Charge buffer_charge_;
  RequestHead head_;
  Trail trail_;
  std::unique_ptr<Early> early_;
  std::optional<Passage> passage_;
  Upload upload_;
  std::unique_ptr<Allowance> allowance_;  // Null unless it has quotas.
  std::unique_ptr<Hold> hold_;
  std::unique_ptr<Capture> capture_;  // Null unless a rule or the profile asks for it.
  std::unique_ptr<WithheldAnswer> withheld_;
  std::unique_ptr<PushRefusal> push_;  // Null unless this is a git push.

  ClientEvents client_events_{*this};
  OriginEvents origin_events_{*this};
  ClientStream* client_;
  Stream* origin_ = nullptr;
  Pool* pool_ = nullptr;  // While connecting.
  Timer silence_;
  HandleSource<Exchange> handles_{*this};

  Stage stage_ = Stage::kUnlocking;
  bool has_other_rules_ = false;
  bool has_reached_origin_ = false;
  uint8_t attempts_ = 0;
  uint8_t interim_heads_ = 0;
  // As the client has it: nothing in `withheld_` counts.
  bool answer_begun_ = false;
  bool answer_ended_ = false;
  std::optional<uint64_t> answer_length_;
  Farewell farewell_ = Farewell::kNone;
};

}  // namespace exeat::gateway

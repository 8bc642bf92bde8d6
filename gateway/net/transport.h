#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/byte_queue.h"
#include "base/file.h"
#include "gateway/net/event_loop.h"
#include "gateway/net/share.h"
#include "gateway/net/wire.h"
#include "tls/session.h"

namespace exeat::gateway {

// A connected socket, with or without TLS. It reads into buffers that the whole thread shares and
// sends once a turn, so an idle one holds no buffer.
class Transport final : public Wire, Pinned {
 public:
  struct Closure {
    enum class Cause : uint8_t { kByUs, kByPeer, kTlsFailure, kUntrusted };
    Cause cause = Cause::kByUs;
    std::string detail;
  };

  // Called only from the loop, never from inside a call to the transport.
  class Owner {
   public:
    // The view is valid only during the call.
    virtual void on_bytes(std::string_view bytes) = 0;
    // The peer will send no more, but may still read.
    virtual void on_eof() = 0;
    // The last chance to write before this turn's bytes leave.
    virtual void on_flush() = 0;
    virtual void on_drained() = 0;
    // Answer with present(), now or later; or with give_up_tls().
    virtual void on_needs_certificate() {}
    virtual void on_secured() = 0;
    // The last call.
    virtual void on_closed(const Closure& closure) = 0;

   protected:
    ~Owner() = default;
  };

  // Does not read until it is told to.
  Transport(EventLoop& loop, UniqueFd socket, Owner& owner);

  // From now on it reads, and shakes hands, only as that allows. The share may be null.
  void charge_to(const std::shared_ptr<Share>& share);

  void connect_tls(std::unique_ptr<tls::Session> session);
  // `first_bytes` were read as plain text, but belong to the handshake.
  void accept_tls(std::unique_ptr<tls::Session> session, std::string_view first_bytes);
  void present(const tls::Leaf& leaf);
  // Goes back to plain bytes, before a byte of TLS has been sent. Gives all that was received.
  ByteQueue give_up_tls();
  // For Owner::on_secured(). All that follows, perhaps TLS again, goes inside the present session.
  void nest();
  // Null without TLS, and after nest().
  const tls::Session* tls() const { return tls_.get(); }
  int fd() const { return socket_.get(); }
  // Whether the peer has sent anything, or closed, that the owner has not been told of.
  bool has_unread_input() const;
  // Whether the peer has gone, which no event will say for as long as reading is paused.
  bool has_left_unnoticed() const { return output_failed_ && !reading_; }

  void write(std::string_view bytes) override;
  void request_flush() override { flush_.schedule(); }
  size_t backlog() const override { return plain_.size() + unsent_size(); }
  void set_reading(bool reading) override;
  void end_output() override;
  void close() override;
  void abort() override;

 private:
  enum class State : uint8_t {
    kReadingHello,
    kAwaitingCertificate,
    kHandshaking,
    kOpen,
    kClosing,    // Sending the backlog.
    kLingering,  // Reading to the end, so that a reset does not overtake our last bytes.
    kClosed,     // The owner has yet to hear.
    kGone,
  };

  enum class Output : uint8_t { kOpen, kEnding, kEnded };

  struct Outer {
    std::unique_ptr<tls::Session> session;
    ByteQueue unsent;
  };

  size_t unsent_size() const { return unsent_.size() + (outer_ ? outer_->unsent.size() : 0); }
  void unwrap(std::string_view input);
  ByteQueue& wrap();
  void begin_handshake(State state);
  Share* share() const { return ticket_ ? &ticket_->share() : nullptr; }
  std::optional<size_t> bite() const { return ticket_ ? share()->bite() : std::nullopt; }
  bool may_work();
  void on_turn();
  void receive();
  void resume_handshake();
  void take(std::string_view input);
  void hand_over(std::string_view bytes);
  void shake_hands(std::string_view& input);
  void decrypt(std::string_view input);
  void end_input();
  void encrypt(std::string_view bytes);
  void seal();
  void flush();
  void send();
  bool wants_input() const;
  void update_interest();
  void check_closing();
  void end(Closure::Cause cause, std::string detail);

  Owner& owner_;
  UniqueFd socket_;
  std::optional<Watch> watch_;
  std::optional<Share::Ticket> ticket_;
  std::unique_ptr<tls::Session> tls_;
  std::unique_ptr<Outer> outer_;
  ByteQueue hello_;   // All that has come, until we know whether to answer it.
  ByteQueue unread_;  // Ciphertext that waits for the handshake to go on, or for the next bite.
  ByteQueue plain_;   // Less than a record, gathered to be encrypted as one.
  ByteQueue unsent_;
  Deferred flush_;
  Timer closing_timer_;
  Closure closure_;
  State state_ = State::kOpen;
  Output output_ = Output::kOpen;
  bool reading_ = false;
  bool input_ended_ = false;
  bool output_failed_ = false;
  bool handshake_due_ = false;
  bool has_leftovers_ = false;  // There, or inside the session.
  bool heard_while_closing_ = false;
  bool refuses_input_ = false;
  uint8_t closing_checks_ = 0;
};

}  // namespace exeat::gateway

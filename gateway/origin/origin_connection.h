#pragma once

#include <memory>
#include <optional>

#include "gateway/http/codec.h"
#include "gateway/net/transport.h"
#include "gateway/origin/dialer.h"
#include "gateway/origin/injection.h"

namespace exeat::gateway {

// One connection to an origin, from the dial to the close.
class OriginConnection final : public Retirable, Transport::Owner, OriginCodec::Owner {
 public:
  class Owner {
   public:
    // Exactly one of these two comes first; after a failure nothing does.
    virtual void on_ready(OriginConnection& connection) = 0;
    virtual void on_dial_failed(OriginConnection& connection, const Denial& denial) = 0;
    // It may have room for another request. This can come from inside Stream::release().
    virtual void on_capacity(OriginConnection& connection) = 0;
    virtual void on_gone(OriginConnection& connection) = 0;

   protected:
    ~Owner() = default;
  };

  // `network` and `route` must outlive it.
  OriginConnection(Network& network, const Route& route,
                   std::shared_ptr<tls::Resumption> resumption, Owner& owner);

  bool is_multiplexed() const { return multiplexed_; }
  bool has_streams() const { return codec_ && codec_->has_streams(); }
  bool can_open() const { return stage_ == Stage::kReady && codec_->can_open(); }
  // Asks the kernel whether the origin has closed it since the last turn. Costs a system call.
  bool looks_closed() const;

  // The one place where a secret goes on a sandbox's request.
  Result<Stream*> send(const RequestHead& head, const Injection& injection, StreamEvents& events);
  // For a call of exeat's own, which no policy judges.
  Stream& send_own(const RequestHead& head, std::span<const SecretField> secrets,
                   StreamEvents& events) {
    return codec_->open(head, secrets, events);
  }

  // Lets open streams finish.
  void shut_down() { codec_->shut_down(); }
  // Gives up a dial. The owner hears nothing more.
  void abandon();

 private:
  enum class Stage : uint8_t { kDialing, kReady, kAbandoned };

  void on_dialed(Result<UniqueFd, Denial> socket);
  void start_codec();
  void become_ready();
  void fail_dial(const Denial& denial);
  void on_deadline();

  void on_bytes(std::string_view bytes) override;
  void on_eof() override;
  void on_flush() override;
  void on_drained() override;
  void on_secured() override;
  void on_closed(const Transport::Closure& closure) override;
  void on_capacity_change() override;

  Network& network_;
  const Route& route_;
  std::shared_ptr<tls::Resumption> resumption_;
  Owner& owner_;
  Charge charge_;
  std::unique_ptr<Dialer> dialer_;
  std::optional<Transport> transport_;
  std::unique_ptr<OriginCodec> codec_;
  std::optional<tls::VerifiedPeer> peer_;
  Timer deadline_;  // For the dial, and then for idleness.
  Stage stage_ = Stage::kDialing;
  bool multiplexed_ = false;
  bool used_ = false;
};

}  // namespace exeat::gateway

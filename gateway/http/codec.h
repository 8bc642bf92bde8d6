#pragma once

#include <span>
#include <string_view>

#include "base/pinned.h"
#include "base/secret.h"
#include "gateway/http/stream.h"

namespace exeat::gateway {

// Turns one connection's bytes into streams and back. It knows no socket and no clock.
class Codec : Pinned {
 public:
  virtual ~Codec() = default;

  virtual void on_bytes(std::string_view bytes) = 0;
  virtual void on_eof() = 0;
  // Does the work that was put off with Wire::request_flush().
  virtual void produce() = 0;
  virtual void on_drained() = 0;
  // The connection is gone: resets every stream.
  virtual void on_disconnect() = 0;
  // Takes no new stream, and closes the wire after the last one.
  virtual void shut_down() = 0;
  virtual bool has_streams() const = 0;
};

// The codec that faces a client.
class ClientCodec : public Codec {
 public:
  // Whoever is given a stream must release it, now or later.
  class Owner {
   public:
    virtual void on_request(ClientStream& stream, RequestHead head) = 0;
    virtual void on_bad_request(ClientStream& stream, const Violation& violation) = 0;
    // A fault that HTTP/2 answers with a frame of its own.
    virtual void on_protocol_error(std::string_view detail) = 0;

   protected:
    ~Owner() = default;
  };

  // Whether part of a request's head has come, and not the rest.
  virtual bool is_reading_head() const = 0;
  // Whether the connection is one stream of bytes, for which the end of input is no departure.
  virtual bool relays_bytes() const { return false; }
};

// A header that holds a secret. It goes from here to the wire, and into no message.
struct SecretField {
  // Under this name, it takes the place of the request's target.
  static constexpr std::string_view kTarget = ":path";

  std::string_view name;
  Secret value;
};

inline std::string_view target_to_send(const RequestHead& head,
                                       std::span<const SecretField> secrets) {
  for (const SecretField& secret : secrets) {
    if (secret.name == SecretField::kTarget) return secret.value.reveal();
  }
  return head.target;
}

// The codec that faces an origin.
class OriginCodec : public Codec {
 public:
  class Owner {
   public:
    // can_open() or has_streams() may have changed. The owner must not call open() from here.
    virtual void on_capacity_change() = 0;

   protected:
    ~Owner() = default;
  };

  virtual bool can_open() const = 0;
  virtual Stream& open(const RequestHead& head, std::span<const SecretField> secrets,
                       StreamEvents& events) = 0;
};

}  // namespace exeat::gateway

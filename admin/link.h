#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/pinned.h"
#include "gateway/net/event_loop.h"
#include "tls/interceptor.h"

namespace exeat::admin {

// The bytes of one connection to the control API.
class Link : Pinned {
 public:
  // None is called from inside a call to the link, and none may destroy it.
  class Owner {
   public:
    virtual void on_bytes(std::string_view bytes) = 0;
    virtual void on_drained() = 0;
    // The last.
    virtual void on_closed() = 0;

   protected:
    ~Owner() = default;
  };

  // Gives the certificate for a name, or for the address that was dialled.
  using Certifier = std::function<Result<std::shared_ptr<const tls::Leaf>>(const Host&)>;

  static std::unique_ptr<Link> over_unix(gateway::EventLoop& loop, UniqueFd socket, Owner& owner);
  // Without a `session`, it is plain TCP.
  static std::unique_ptr<Link> over_tcp(gateway::EventLoop& loop, UniqueFd socket, Owner& owner,
                                        std::unique_ptr<tls::Session> session, Certifier certifier);
  virtual ~Link() = default;

  virtual void write(std::string_view bytes) = 0;
  virtual size_t backlog() const = 0;
  virtual void set_reading(bool reading) = 0;
  // The first sends the backlog. After either, only on_closed() follows.
  virtual void close() = 0;
  virtual void abort() = 0;
  // Those that have come beside the bytes since the last call.
  virtual std::vector<UniqueFd> take_fds() { return {}; }
};

}  // namespace exeat::admin

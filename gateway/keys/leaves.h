#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "base/handle.h"
#include "base/key_holder.h"
#include "gateway/net/event_loop.h"
#include "tls/leaf_cache.h"

namespace exeat::gateway {

// One worker's certificates for the hosts that it stands in for. A sandbox has one signed at a
// time, so one that asks for endless names delays only itself. This must outlive the key holder's
// replies.
class Leaves : Pinned {
 public:
  using Issued = Result<std::shared_ptr<const tls::Leaf>>;

  class Waiter {
   public:
    virtual void on_leaf(const Issued& leaf) = 0;

   protected:
    ~Waiter() = default;
  };

  Leaves(EventLoop& loop, KeyHolder& holder, const tls::Interceptor& interceptor);

  // Answers at once if the leaf is at hand.
  void get(const std::string& sandbox_id, const Host& host, const Handle<Waiter>& waiter);
  // For when another CA signs.
  void forget_all() { cache_.clear(); }

 private:
  struct Request {
    Host host;
    Handle<Waiter> waiter;
  };

  bool settle_without_signing(const Request& request);
  void sign(const std::string& sandbox_id, const Host& host);
  void on_signed(const std::string& sandbox_id, const Issued& issued);

  EventLoop& loop_;
  KeyHolder& holder_;
  const tls::Interceptor& interceptor_;
  tls::LeafCache cache_;
  // By sandbox. The first of each is being signed.
  std::map<std::string, std::deque<Request>> queues_;
};

}  // namespace exeat::gateway

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "gateway/entry/client_connection.h"
#include "gateway/entry/dns_responder.h"
#include "gateway/net/acceptor.h"

namespace exeat::gateway {

// One event loop and all the traffic on it. Nothing here is shared with another worker, and every
// call but loop().post() and loop().stop() must be made on the worker's own thread.
class Worker : Pinned {
 public:
  // What all workers are given. Each outlives them, and is safe to use from any thread.
  struct Commons {
    CaptureSink& captures;
    const Gate& gate;
    KeyHolder& keys;
    IssuerKeys& issuer_keys;
    const tls::Interceptor& interceptor;
    size_t max_strangers;
    Registrar registrar;
    Roster::LookUp look_up;
    Network::Password proxy_password;
    Resolver::HostsFile hosts_file;
  };

  using Standings = std::span<const std::shared_ptr<const Standing>>;

  Worker(const Commons& commons, std::unique_ptr<Journal> journal);
  ~Worker();

  EventLoop& loop() { return loop_; }
  // Any thread may call these two. The second is when its loop last turned, to within a second.
  const Counters& counters() const { return counters_; }
  Instant last_beat() const { return last_beat_; }

  // Comes before any traffic. Exchanges that are open are judged again.
  void configure(std::shared_ptr<const config::Snapshot> config,
                 std::shared_ptr<const tls::OriginTrust> trust, Standings sandboxes);
  // For sandboxes whose rules have changed while the config has not.
  void amend(Standings sandboxes);
  void update(Standings sandboxes);
  void forget(const Standing& standing);
  // Open exchanges go on, and are scanned for the new secrets as soon as those are unsealed.
  void forget_secrets(const std::set<SecretRef>& secrets);
  void withdraw(const SecretRef& secret);
  UseBook::Uses take_uses() { return uses_.take(); }
  void forget_leaves() { leaves_.forget_all(); }

  // `dns` may be empty. `deal` is given each new connection.
  void listen(const std::string& name, std::shared_ptr<const Door> door, UniqueFd listener,
              UniqueFd dns, std::function<void(UniqueFd)> deal);
  void stop_listening(const std::string& name) { listeners_.erase(name); }
  void adopt(UniqueFd socket, std::shared_ptr<const Door> door);

  // From now on each connection closes after its next answer, which says so. Closing an idle one
  // could cross a request.
  void give_notice() { reception_.is_closing_up = true; }
  // Takes no more connections, and closes each after the requests that it has in flight.
  void drain();
  bool is_idle() const { return connections_.empty() && exchanges_.empty(); }
  // Cuts the exchanges that are left. Their clients hear why at the end of the turn.
  void cut_short();
  // The same, but also drops every connection, and writes the records now.
  void close();

 private:
  struct Listening {
    std::unique_ptr<Acceptor> acceptor;
    std::unique_ptr<DnsResponder> dns;
  };

  void beat();
  void note_slowed(const std::string& id, const std::string& name);
  void cut_all(const Denial& denial);

  EventLoop loop_;
  const Commons commons_;
  std::unique_ptr<Journal> journal_;
  Roster roster_;
  Keyrings keyrings_;
  UseBook uses_;
  Leaves leaves_;
  Recorder recorder_;
  Counters counters_;
  std::atomic<Instant> last_beat_ = Instant::clock::now();
  Timer heart_{loop_, [this] { beat(); }};
  Shares shares_{loop_, std::bind_front(&Worker::note_slowed, this)};
  Pools pools_{loop_};
  ExchangeServices services_;
  Reception reception_;
  OwnedSet<ClientConnection> connections_{loop_};
  OwnedSet<Exchange> exchanges_{loop_};
  std::map<std::string, Listening> listeners_;
  bool draining_ = false;
};

}  // namespace exeat::gateway

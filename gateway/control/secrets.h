#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "audit/log.h"
#include "gateway/control/workers.h"
#include "gateway/identity/registry.h"
#include "gateway/net/event_loop.h"
#include "store/store.h"
#include "vault/broker/broker.h"
#include "vault/vault.h"

namespace exeat::gateway {

// An operator's changes to the vault: each is recorded, and used by the very next request.
// An empty `user` means the shared secret of that name.
class Secrets : Pinned {
 public:
  struct Info {
    vault::SecretInfo stored;
    std::optional<store::UseRow> last_use;
  };

  struct Entry {
    std::string name;
    Secret value;
    std::optional<WallTime> expires;
  };

  struct Parts {
    store::Store& store;
    vault::Vault& vault;
    vault::Broker& broker;
    // For the config that is live.
    const Registry& registry;
    audit::Log& log;
    Workers& workers;
  };

  Secrets(EventLoop& loop, const Parts& parts);

  // All or none. Returns the new versions. `action` is for the record.
  Result<std::vector<uint32_t>> set(std::span<const Entry> entries, const std::string& user,
                                    std::string_view action, std::string_view actor);
  // Adds a copy of an earlier version, by default the one before the newest, and returns its
  // number.
  Result<uint32_t> roll_back(const std::string& name, const std::string& user,
                             std::optional<int64_t> version, std::string_view actor);
  Result<> remove(const std::string& name, const std::string& user, std::string_view actor);

  // Leaves out tokens, and the secrets of single runs.
  Result<std::vector<Info>> list();
  // Newest first. Fails if there is none.
  Result<std::vector<vault::SecretInfo>> history(const std::string& name,
                                                 const std::string& user) const;

  // After other gateways have changed these. A routine change leaves tokens in use.
  Result<> catch_up(const store::Keys& changed, const store::Keys& routine);

  // Stores what the workers have noted. It also runs by itself.
  void save_uses();

 private:
  Result<std::vector<uint32_t>> deposit(std::span<const vault::Deposit> deposits);
  Result<> record(const audit::Batch& batch, std::string_view action);

  Parts parts_;
  Timer save_timer_;
};

}  // namespace exeat::gateway

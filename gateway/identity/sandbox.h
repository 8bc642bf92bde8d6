#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/ip_address.h"
#include "config/snapshot.h"
#include "gateway/identity/budgets.h"
#include "gateway/identity/latest_denials.h"
#include "gateway/identity/name_book.h"
#include "gateway/identity/terms.h"

namespace exeat::gateway {

// What a sandbox holds of the gateway, over all workers.
struct Usage {
  using Meter = std::atomic<uint64_t>;

  Meter connections = 0;
  Meter origin_connections = 0;
  Meter lookups = 0;
  Meter requests = 0;
  Meter buffered_bytes = 0;
  // Requests that wait for an approval.
  Meter held = 0;
};

// One share of a meter, given back on destruction. The meter must outlive it.
class Charge : Pinned {
 public:
  explicit Charge(Usage::Meter& meter) : meter_(meter) {}
  ~Charge() { set(0, 0); }

  // Fails, changing nothing, if growing to `amount` would take the meter past `limit`.
  bool set(uint64_t amount, uint64_t limit);

 private:
  Usage::Meter& meter_;
  uint64_t amount_ = 0;
};

// What never changes about a sandbox, and what it has done. All workers share one.
struct Sandbox {
  std::string id;
  std::string name;
  std::string user;
  // For one that a JWT names: the value of the claim that chose its profile.
  std::string profile_claim;
  // See key_of().
  std::string key;
  std::optional<WallTime> expires;
  mutable Usage usage;
  mutable Budgets budgets;
  mutable NameBook names;
  mutable LatestDenials denials;
  // The marks that are stored, recorded and in force on every worker of every gateway. One worker's
  // Standing can be ahead of the others', so only this says that an answer may be released.
  mutable std::atomic<policy::Marks> settled_marks;
  // Set by the worker that finds cause to revoke it, so that no request slips out while the key
  // holder does so.
  mutable std::atomic<bool> is_condemned = false;

  void settle(policy::Marks marks) const;
};

// Each worker has a copy for each sandbox that it has met, which is kept up to date.
struct Standing : Terms {
  std::shared_ptr<const Sandbox> sandbox;

  // As `end_reason`, but does not wait for the registry to learn of an expiry or a condemnation.
  std::string_view end_reason_at(WallTime now) const;
};

// It points into a profile.
struct QuotaUse {
  const policy::Quota* quota;
  std::string_view owner;
  uint64_t used;
};
// Of the profile's quotas, and the first hundred of its rules'.
std::vector<QuotaUse> quota_uses(const config::Profile& profile, const Budgets& budgets);

// A digest, so that neither the store nor the timing of a look-up gives a token away.
std::string token_key(std::string_view token);
std::string address_key(const SocketAddress& listener, const IpAddress& source);
std::string claim_key(std::string_view issuer, std::string_view subject);
std::string_view issuer_in(std::string_view claim_key);
std::string_view subject_in(std::string_view claim_key);
std::optional<SocketAddress> listener_in(std::string_view address_key);
std::string_view source_in(std::string_view address_key);

}  // namespace exeat::gateway

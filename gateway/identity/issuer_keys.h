#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/pinned.h"
#include "config/issuer.h"
#include "gateway/identity/key_set.h"

namespace exeat::gateway {

// The keys of every issuer, fetched when they are first needed, when they are old, and when a token
// names one that is not known. Any thread may call.
class IssuerKeys : Pinned {
 public:
  using Keys = Result<std::shared_ptr<const KeySet>>;

  // Gives the key set of the issuer with this `iss`, on any thread, but not once this has gone.
  using Fetch =
      std::function<void(const std::string& issuer, std::function<void(Result<std::string>)>)>;

  explicit IssuerKeys(Fetch fetch) : fetch_(std::move(fetch)) {}

  // Absent if they must be fetched first. Then, and only then, `later` is called, on any thread.
  std::optional<Keys> find(const config::Issuer& issuer, std::string_view key_id,
                           std::function<void(const Keys&)> later);

 private:
  struct Entry {
    Keys at(Instant now) const;

    std::shared_ptr<const KeySet> keys;
    Instant fresh_until;
    // Of the latest fetch, if that failed.
    std::optional<Error> failure;
    bool is_fetching = false;
    std::vector<std::function<void(const Keys&)>> waiting;
  };

  void settle(Entry& entry, Duration cache, const Keys& fetched);

  Fetch fetch_;
  std::mutex mutex_;
  // By where the keys come from, so that a reload which changes that starts afresh.
  std::map<std::string, Entry> entries_;
};

}  // namespace exeat::gateway

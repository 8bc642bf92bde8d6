#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/secret.h"
#include "gateway/identity/profile_book.h"
#include "gateway/identity/sandbox.h"

namespace exeat::gateway {

// Every sandbox that the traffic process has been told of, by its key. One stays a packed card
// until it is first needed, so one that is only registered costs little. Any thread may call.
class Directory : Pinned {
 public:
  using Standings = std::vector<std::shared_ptr<const Standing>>;

  // Each gives what has changed among the standings that workers may have. The first comes first.
  Standings configure(std::shared_ptr<const config::Snapshot> config);
  Standings amend(std::vector<store::RuleRow> rules, const std::string& key);
  Standings update(std::vector<Card> cards);
  // Null if no worker can have it.
  std::shared_ptr<const Standing> forget(const std::string& key);

  // Null if unknown.
  std::shared_ptr<const Standing> find(std::string_view key);
  // Null also if it has never been needed.
  std::shared_ptr<const Sandbox> peek(const std::string& key);
  // All those that have been.
  Standings needed();

 private:
  struct Place {
    Secret card;
    std::shared_ptr<const Standing> standing;
  };

  // These need `mutex_`.
  void unpack(Place& place);
  void renew(Place& place, Card card, bool keeps_profile);
  Standings renew_profiles();

  std::mutex mutex_;
  std::optional<ProfileBook> profiles_;
  std::unordered_map<std::string, Place> places_;
};

}  // namespace exeat::gateway

#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "audit/find/search.h"
#include "store/fleet.h"

namespace exeat::audit {

// The records of a fleet's other gateways, from their copies, merged by time.
class Peers {
 public:
  // Of `query`, it uses the period and the types to pass stretches over.
  Peers(store::Fleet& fleet, std::string own_id, const Query& query);

  // Notes how far each copy has come. Nothing later is given until the next call.
  Result<> look();
  // Gives those that have not been given, up to this time, or with none all of them.
  Result<> give(std::string_view until, const Visitor& visit);

 private:
  struct Peer {
    uint64_t fetched = 0;
    uint64_t end = 0;
    std::deque<store::StretchRow> waiting;
    std::string lines;
    size_t offset = 0;
  };

  // Empty when it has no more.
  Result<std::string_view> next_line(const std::string& id, Peer& peer);

  store::Fleet& fleet_;
  std::string own_id_;
  store::StretchQuery wanted_;
  std::map<std::string, Peer> peers_;
};

}  // namespace exeat::audit

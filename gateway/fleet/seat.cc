#include "gateway/fleet/seat.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <thread>

#include "audit/log.h"
#include "base/text.h"
#include "base/version.h"
#include "gateway/fleet/roll.h"

namespace exeat::gateway {

Seat Seat::of(store::Store& store, const audit::Log& log) {
  return store.fleet() != nullptr ? Seat{store.fleet(), log.gateway()} : Seat();
}

store::MemberRow Seat::describe(const config::Snapshot& config, const audit::Log& log) const {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return {.id = id,
          .host = host.data(),
          .version = std::string(version()),
          .revision = config.revision,
          .grace = config.store.grace,
          .recorded = log.synced_seq()};
}

Result<> Seat::claim(const store::MemberRow& self) const {
  std::optional<int64_t> beats;
  while (true) {
    const std::vector<store::MemberRow> members = EXEAT_TRY(fleet->members());
    const auto own = std::ranges::find(members, id, &store::MemberRow::id);
    if (own != members.end() && own->state == store::kStopped) return {};
    if (own == members.end() || own->state != store::kLive || own->silence > kLongestHearing ||
        own->silence < -kLongestHearing) {
      return fleet->leave(self);
    }
    if (std::exchange(beats, own->beats).value_or(own->beats) != own->beats) {
      return fail(
          "gateway {} is running on {}, so this home is a copy of that one's; remove the copy's "
          "audit folder, and it joins as a gateway of its own",
          id, printable(own->host));
    }
    std::this_thread::sleep_for(Duration(50));
  }
}

void Seat::await_hearing() const {
  if (fleet == nullptr) return;
  const Instant deadline = Instant::clock::now() + kLongestHearing;
  const Result<int64_t> change = fleet->last_change();
  while (change && Instant::clock::now() < deadline) {
    const Result<std::vector<store::MemberRow>> members = fleet->members();
    if (!members || is_heard(*members, id, *change)) return;
    std::this_thread::sleep_for(Duration(2));
  }
}

Result<store::Keys> Seat::others() const {
  store::Keys live;
  if (fleet == nullptr) return live;
  const std::vector<store::MemberRow> members = EXEAT_TRY(fleet->members());
  for (const store::MemberRow& member : members) {
    if (member.id != id && member.state == store::kLive) live.insert(member.id);
  }
  return live;
}

}  // namespace exeat::gateway

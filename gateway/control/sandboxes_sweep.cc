// The ends that come with time.
#include <algorithm>

#include "base/diagnostics.h"
#include "gateway/control/sandboxes.h"
#include "gateway/identity/process_identity.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

// For so long an ended sandbox is listed, and its token is answered with `revoked`.
constexpr std::chrono::days kRetention{7};
// The timer knows nothing of steps in the wall clock.
constexpr Duration kLongestSweepInterval = 1min;

}  // namespace

void Sandboxes::sweep() {
  const WallTime now = wall_now();
  next_sweep_ = WallTime::max();
  sweep_by(now + kLongestSweepInterval);
  for (Entry* const entry : registry_.entries()) {
    if (const Result<> swept = sweep(*entry, now); !swept) report(swept.error().message);
  }
}

Result<> Sandboxes::sweep(Entry& entry, WallTime now) {
  const store::SandboxRow& row = entry.row;
  if (row.kind == kLaunched && !attached_.contains(row.id)) {
    if (!is_running(row.identity)) return finish(row.id, "abandoned", {}, kGatewayActor);
    sweep_by(now + 1s);
  }
  if (row.kind == kByJwt && can_be_forgotten(entry, now)) {
    // Whatever connection has just come must not outlive the entry.
    EXEAT_TRY(end(entry, "forgotten", kGatewayActor));
    return discard(entry);
  }
  // An address that was revoked is never forgotten, or it would come back as a new sandbox.
  if (row.ended) {
    return row.kind == kByToken && *row.ended + kRetention < now ? discard(entry) : Result<>();
  }
  if (row.expires && *row.expires <= now) return end(entry, "expired", kGatewayActor);
  if (row.expires) sweep_by(*row.expires);
  return {};
}

void Sandboxes::sweep_by(WallTime time) {
  if (time >= next_sweep_) return;
  next_sweep_ = time;
  sweep_timer_.start(time - wall_now() + 1ms);
}

// It comes back as a new sandbox with its next token, so by default only one with nothing to shed.
bool Sandboxes::can_be_forgotten(const Entry& entry, WallTime now) const {
  const store::SandboxRow& row = entry.row;
  if (row.end_reason == "forgotten") return true;
  const Usage& usage = entry.standing.sandbox->usage;
  if (usage.connections > 0 || usage.requests > 0 || !entry.standing.grants.empty()) return false;
  if (row.marks.empty() && !row.ended) return row.created + kRetention < now;
  const config::Issuer* const issuer = registry_.config().issuer(issuer_in(row.identity));
  if (issuer == nullptr || !issuer->forget_after) return false;
  WallTime latest = row.ended.value_or(row.created);
  for (const store::MarkRow& mark : row.marks) latest = std::max(latest, mark.earned);
  return latest + *issuer->forget_after < now;
}

}  // namespace exeat::gateway

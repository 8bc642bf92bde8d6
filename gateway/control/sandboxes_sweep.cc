// The ends that come with time.
#include <algorithm>
#include <utility>

#include "base/diagnostics.h"
#include "gateway/control/sandboxes.h"
#include "gateway/identity/process_identity.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

// For so long an ended sandbox is listed, and its token is answered with `revoked`.
constexpr std::chrono::days kRetention{7};
// But only the latest so many are, since each takes as much memory as one that is active.
constexpr size_t kMostEnded = 100'000;
// The timer knows nothing of steps in the wall clock.
constexpr Duration kLongestSweepInterval = 1min;
// Many may expire at once, and the control thread has other work.
constexpr Duration kLongestSweep = 200ms;
// A sweep looks at all of them, so the next waits a millisecond for each so many.
constexpr size_t kSandboxesForAPause = 200;

bool has_token(const store::SandboxRow& row) { return row.kind == kByToken || row.kind == kRemote; }

// Those with a token that ended before this are to be forgotten.
WallTime start_of_retention(std::span<Registry::Entry* const> entries, WallTime now) {
  std::vector<WallTime> ends;
  for (const Registry::Entry* const entry : entries) {
    if (has_token(entry->row) && entry->row.ended) ends.push_back(*entry->row.ended);
  }
  if (ends.size() <= kMostEnded) return now - kRetention;
  const auto oldest_kept = ends.end() - kMostEnded;
  std::ranges::nth_element(ends, oldest_kept);
  return std::max(*oldest_kept, now - kRetention);
}

}  // namespace

void Sandboxes::sweep() {
  const WallTime now = last_sweep_ = wall_now();
  next_sweep_ = WallTime::max();
  sweep_by(now + kLongestSweepInterval);
  const Instant deadline = Instant::clock::now() + kLongestSweep;
  Result<> outcome;
  const std::vector<Entry*> entries = registry_.entries();
  const WallTime kept_since = start_of_retention(entries, now);
  for (Entry* const entry : entries) {
    if (Result<> swept = sweep(*entry, now, kept_since); outcome) outcome = std::move(swept);
    if (Instant::clock::now() < deadline) continue;
    sweep_by(wall_now() + kLongestSweep);
    break;
  }
  if (!std::exchange(has_sweep_failed_, !outcome) && !outcome) report(outcome.error().message);
}

Result<> Sandboxes::sweep(Entry& entry, WallTime now, WallTime kept_since) {
  const store::SandboxRow& row = entry.row;
  if (entry.has_unsaved_end) EXEAT_TRY(end(entry, row.end_reason, kGatewayActor));
  if (serves(row) && !attached_.contains(row.id)) {
    if (!is_running(row.identity)) return finish(row.id, "abandoned", {}, kGatewayActor);
    sweep_by(now + 1s);
  }
  if (row.kind == kByJwt && can_be_forgotten(entry, now)) return forget_if_due(entry, now);
  // An address that was revoked is never forgotten, or it would come back as a new sandbox.
  if (row.ended) return has_token(row) && *row.ended < kept_since ? discard(entry) : Result<>();
  if (row.expires && *row.expires <= now) return end(entry, "expired", kGatewayActor);
  if (row.expires) sweep_by(*row.expires);
  return {};
}

Result<> Sandboxes::forget_if_due(Entry& entry, WallTime now) {
  // Whatever connection has just come must not outlive the entry.
  EXEAT_TRY(end(entry, "forgotten", kGatewayActor));
  if (seat_.fleet != nullptr) {
    // Nor may it shed a mark that another gateway has just given it.
    const store::Keys own{entry.row.id};
    adopt(EXEAT_TRY(registry_.read(&own)));
  }
  return can_be_forgotten(entry, now) ? discard(entry) : Result<>();
}

void Sandboxes::sweep_by(WallTime time) {
  const Duration pause(registry_.size() / kSandboxesForAPause);
  time = std::max(time, std::min(last_sweep_, wall_now()) + pause);
  if (time >= next_sweep_) return;
  next_sweep_ = time;
  sweep_timer_.start(time - wall_now() + 1ms);
}

// It comes back as a new sandbox with its next token, so by default only one with nothing to shed.
bool Sandboxes::can_be_forgotten(const Entry& entry, WallTime now) const {
  const store::SandboxRow& row = entry.row;
  const bool is_half_forgotten = row.end_reason == "forgotten";
  if (is_half_forgotten && (row.marks.empty() || seat_.fleet == nullptr)) return true;
  const auto is_idle = [&] {
    if (is_half_forgotten) return true;
    const orders::Inquire::Answer use = workers_.inquire(&entry);
    return use.connections == 0 && use.requests == 0 && entry.terms.grants.empty();
  };
  if (row.marks.empty() && !row.ended) return row.created + kRetention < now && is_idle();
  const config::Issuer* const issuer = registry_.config().issuer(issuer_in(row.identity));
  if (issuer == nullptr || !issuer->forget_after) return false;
  WallTime latest = is_half_forgotten ? row.created : row.ended.value_or(row.created);
  for (const store::MarkRow& mark : row.marks) latest = std::max(latest, mark.earned);
  return latest + *issuer->forget_after < now && is_idle();
}

}  // namespace exeat::gateway

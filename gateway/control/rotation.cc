#include "gateway/control/rotation.h"

#include <algorithm>

#include "base/diagnostics.h"

namespace exeat::gateway {
namespace {

constexpr std::chrono::days kExpiryNotice{30};
// Timers stand still while the machine sleeps, and a handover that failed is tried again.
constexpr Duration kLongestSleep = std::chrono::minutes(1);
constexpr std::string_view kCure = "run `exeat ca rotate`, or import a new one";

}  // namespace

Rotation::Rotation(EventLoop& loop, StoredAuthorities authorities, Keep& keep, audit::Log& log,
                   SignWith sign_with)
    : authorities_(std::move(authorities)),
      keep_(keep),
      log_(log),
      sign_with_(std::move(sign_with)),
      handover_timer_(loop,
                      [this] {
                        const Result<> handed = hand_over_when_due();
                        if (!handed) report(handed.error().message);
                      }),
      warning_timer_(loop, [this] { warn_if_near_expiry(); }) {}

Result<> Rotation::announce(Duration overlap, std::string_view actor) {
  Successor next = authorities_.next.value_or(Successor{});
  if (!next.authority) next.authority = EXEAT_TRY(tls::CertificateAuthority::generate(wall_now()));
  next.takes_over = std::min(wall_now() + overlap, authorities_.signer->expires());
  authorities_ = EXEAT_TRY(store_successor(*keep_.vault, next));
  Result<> published = publish("announced", next, actor);
  EXEAT_TRY(hand_over_when_due());
  return published;
}

Result<> Rotation::hand_over_when_due() {
  if (!authorities_.next) return {};
  const Successor next = *authorities_.next;
  const Duration left = next.takes_over - wall_now();
  const bool is_due = left <= Duration(0);
  handover_timer_.start(is_due ? kLongestSleep : std::min(left, kLongestSleep));
  if (!is_due) return {};
  authorities_ = EXEAT_TRY(store_signer(*keep_.vault, *next.authority));
  // Before the files lose the old CA, so that they never lack the one that signs.
  sign_with_(authorities_.signer);
  return publish("took_over", next, "gateway");
}

Result<> Rotation::catch_up() {
  StoredAuthorities stored = EXEAT_TRY(establish_authorities(*keep_.vault, {}));
  const bool has_new_signer = stored.signer->fingerprint() != authorities_.signer->fingerprint();
  authorities_ = std::move(stored);
  if (has_new_signer) sign_with_(authorities_.signer);
  // A full disk must not keep this gateway from hearing of anything else.
  if (const Result<> written = write_authority_files(keep_.lock.home(), authorities_); !written) {
    report(written.error().message);
  }
  if (authorities_.next) handover_timer_.start(Duration(0));
  return {};
}

Result<> Rotation::publish(std::string_view action, const Successor& next, std::string_view actor) {
  audit::Batch batch;
  batch.add("ca")
      .text("action", action)
      .text("sha256", next.authority->fingerprint())
      .text("takes_over", format_time(next.takes_over))
      .text("actor", actor);
  const Result<> recorded = log_.append(batch);
  EXEAT_TRY(write_authority_files(keep_.lock.home(), authorities_));
  if (recorded) return {};
  return fail("the CA's rotation went ahead, but was not recorded: {}", recorded.error().message);
}

Result<> Rotation::watch_expiry() {
  const WallTime expires = authorities_.signer->expires();
  if (expires <= wall_now()) return fail("the CA expired at {}; {}", format_time(expires), kCure);
  warn_if_near_expiry();
  return {};
}

void Rotation::warn_if_near_expiry() {
  warning_timer_.start(std::chrono::days(1));
  const WallTime expires = authorities_.signer->expires();
  if (authorities_.next || expires > wall_now() + kExpiryNotice) return;
  report(fmt::format("warning: the CA expires at {}; {}", format_time(expires), kCure));
}

}  // namespace exeat::gateway

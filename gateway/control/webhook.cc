#include "gateway/control/webhook.h"

#include <array>
#include <chrono>
#include <utility>

#include "base/diagnostics.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "base/random.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxUnderWay = 1024;
// Before each try.
constexpr auto kPauses = std::to_array<Duration>({0s, 1s, 5s, 30s});

Result<std::string_view> signing_key(const std::string& name, vault::Minting& minting) {
  constexpr std::string_view kPrefix = "whsec_";
  const std::string_view secret = EXEAT_TRY(minting.secret({name}));
  if (!secret.starts_with(kPrefix)) return secret;
  std::optional<std::string> key = from_base64(secret.substr(kPrefix.size()));
  if (!key) {
    return fail("the secret {} starts with whsec_, and no base64 follows; set it again", name);
  }
  return minting.keep(Secret::take(std::move(*key)));
}

Result<> deliver(const config::Webhook& target, const std::string& id, const std::string& body,
                 vault::Minting& minting) {
  const std::string_view key = EXEAT_TRY(signing_key(target.secret, minting));
  const std::string time = std::to_string(
      std::chrono::floor<std::chrono::seconds>(wall_now()).time_since_epoch().count());
  Call call{.method = "POST", .url = target.url, .body = Secret(body)};
  call.fields.add("Content-Type", "application/json");
  call.fields.add("webhook-id", id);
  call.fields.add("webhook-timestamp", time);
  call.fields.add(
      "webhook-signature",
      "v1," + to_base64(hmac_sha256(key, fmt::format("{}.{}.{}", id, time, body)).view()));
  const CallAnswer answer = EXEAT_TRY(minting.call(call));
  if (answer.is_success()) return {};
  return fail("{} answered {}", target.url.authority.host.text(), answer.status);
}

}  // namespace

void Webhook::announce(const config::Webhook& target, std::string_view type, json::object data,
                       WallTime worthless_after) {
  const WallTime now = wall_now();
  const std::string body = json::serialize(
      json::object{{"type", type}, {"timestamp", format_time(now)}, {"data", std::move(data)}});
  const auto send = [this, target, body, worthless_after,
                     id = "msg_" + new_id(now)](vault::Minting& minting) {
    Result<> delivered = fail("its time ran out before it could be sent");
    for (const Duration pause : kPauses) {
      if (delivered || wall_now() + pause >= worthless_after ||
          !pause_for(pause, minting.stopping())) {
        break;
      }
      delivered = deliver(target, id, body, minting);
    }
    if (!delivered) note_failure(broker_.clean(delivered.error(), minting));
    --under_way_;
  };
  if (++under_way_ <= kMaxUnderWay && broker_.run("webhook", {}, send)) return;
  --under_way_;
  note_failure(fail("too many are waiting to be sent"));
}

void Webhook::note_failure(const Error& error) {
  ++failures_;
  report(fmt::format("a held request was not announced: {}; check `approvals.webhook`",
                     error.message));
}

}  // namespace exeat::gateway

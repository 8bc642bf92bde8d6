#include "gateway/entry/jwt_check.h"

#include "gateway/identity/jwt.h"

namespace exeat::gateway {
namespace {

using OnAdmitted = std::function<void(const Admitted&)>;

Denial refused(const Error& error) {
  return {Reason::kUnknownSandbox, fmt::format("has a JWT that is refused: {}.", error.message),
          "the JWT is refused: " + error.message};
}

// Or a sandbox with Alice's data could go on as Bob, or under wider rules.
Admitted admit(std::shared_ptr<const Standing> standing, const Claims& claims) {
  if (!standing) {
    return refused(fail("its sandbox cannot be stored, or the gateway has 262,144 already"));
  }
  const Sandbox& sandbox = *standing->sandbox;
  if (sandbox.user != claims.user || sandbox.profile_claim != claims.profile_claim) {
    return refused(fail("an earlier token gave its sandbox another user or profile"));
  }
  return Admission{std::move(standing), claims.expires};
}

void check_with(const Reception& reception, const Jwt& jwt, const IssuerKeys::Keys& keys,
                const OnAdmitted& reply) {
  if (!keys) {
    return reply(Denial{Reason::kUnknownSandbox,
                        "has a JWT that cannot be checked, because its issuer's keys cannot be "
                        "fetched. An operator can see why with `exeat log`.",
                        fmt::format("the keys of {} cannot be fetched: {}", jwt.issuer().name,
                                    keys.error().message)});
  }
  const Result<Claims> verified = jwt.verify(**keys, wall_now());
  if (!verified) return reply(refused(verified.error()));
  const auto answer = [&reception, claims = *verified, reply] {
    reply(admit(reception.roster.find(claims.key), claims));
  };
  if (reception.roster.find(verified->key)) return answer();
  reception.services.registrar.enrol_claimed(
      jwt.token(), [&loop = reception.services.loop, answer] { loop.post(answer); });
}

}  // namespace

void check_jwt(const Reception& reception, std::string_view token, const OnAdmitted& reply) {
  Result<Jwt> parsed = Jwt::parse(token, reception.services.config);
  if (!parsed) return reply(refused(parsed.error()));
  const auto jwt = std::make_shared<const Jwt>(std::move(*parsed));
  const auto later = [&reception, jwt, reply](const IssuerKeys::Keys& keys) {
    reception.services.loop.post(
        [&reception, jwt, reply, keys] { check_with(reception, *jwt, keys, reply); });
  };
  if (const auto keys = reception.issuer_keys.find(jwt->issuer(), jwt->key_id(), later)) {
    check_with(reception, *jwt, *keys, reply);
  }
}

}  // namespace exeat::gateway

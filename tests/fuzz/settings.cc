// What an operator or an issuer writes: the config, a .env file, key sets and JWTs.
#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "config/dotenv.h"
#include "config/load.h"
#include "gateway/identity/jwt.h"
#include "tests/fuzz/target.h"
#include "tls/x509.h"
#include "vault/broker/jwt.h"

namespace exeat::fuzz {
namespace {

constexpr std::string_view kIssuerConfig = R"(
version: 1
profiles: {coder: {}}
issuers:
  ci:
    issuer: https://ci.test
    audience: exeat
    require: {/run/branch: [main]}
    claims: {user: email, profile: role, labels: {job: /run/job}}
    profiles: {coder: coder}
)";

struct Issuer {
  std::string key_set_text() const {
    constexpr size_t kHalf = 32;  // The DER ends with both coordinates.
    const std::string der = tls::public_key_der(*key);
    const std::string_view point = std::string_view(der).substr(der.size() - (2 * kHalf));
    return fmt::format(R"({{"keys":[{{"kty":"EC","crv":"P-256","x":"{}","y":"{}"}}]}})",
                       to_base64url(point.substr(0, kHalf)), to_base64url(point.substr(kHalf)));
  }

  Result<gateway::Claims> check(std::string_view token, const gateway::KeySet& set) const {
    const gateway::Jwt parsed = EXEAT_TRY(gateway::Jwt::parse(token, config));
    return parsed.verify(set, wall_now());
  }

  tls::Key key = must(tls::generate_key());
  Secret pem = tls::key_to_pem(*key);
  std::shared_ptr<const gateway::KeySet> keys = must(gateway::KeySet::parse(key_set_text()));
  std::shared_ptr<const config::Snapshot> config =
      must(config::load(scratch_file("exeat.yaml", kIssuerConfig)));
};

}  // namespace

void config_file(Input input) {
  static_cast<void>(config::parse_dotenv(input.rest()));
  const auto loaded = config::load(scratch_file("exeat.yaml", input.rest()));
  // The traffic process must take what the key holder has.
  if (loaded) must(config::load(*(*loaded)->excerpt));
  if (!loaded) require(!contains(loaded.error().message, "\n"), loaded.error().message);
}

// The parts are a header, claims, a signature and another issuer's key set.
void jwt(Input input) {
  static const Issuer kIssuer;
  const bool is_signed = input.choose(8) == 0;
  std::vector<Input> parts = input.parts();
  parts.resize(4, Input({}));
  const std::string forged =
      fmt::format("{}.{}.{}", to_base64url(parts[0].rest()), to_base64url(parts[1].rest()),
                  to_base64url(parts[2].rest()));
  require(!kIssuer.check(forged, *kIssuer.keys) && !kIssuer.check(input.rest(), *kIssuer.keys));
  if (const auto other = gateway::KeySet::parse(parts[3].rest())) {
    static_cast<void>(kIssuer.check(forged, **other));
  }

  const Result<json::value> claims = parse_json(parts[1].rest());
  if (!is_signed || !claims || !claims->is_object()) return;
  const Secret token = must(vault::sign_jwt(kIssuer.pem.reveal(), {}, claims->get_object()));
  if (const Result<gateway::Claims> taken = kIssuer.check(token.reveal(), *kIssuer.keys)) {
    require(taken->expires > wall_now() - std::chrono::minutes(1));
    require(taken->profile_claim == "coder" && printable(taken->user) == taken->user);
  }
}

}  // namespace exeat::fuzz

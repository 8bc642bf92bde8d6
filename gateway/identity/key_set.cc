#include "gateway/identity/key_set.h"

#include <cjose/cjose.h>
#include <openssl/err.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/json.h"

namespace exeat::gateway {
namespace {

constexpr size_t kFewestRsaBits = 2048;
// A token with no key id is tried against each.
constexpr size_t kMaxKeys = 256;

// Never a symmetric one, or the public key would do as the secret.
std::vector<std::string> algorithms_for(const json::value& key) {
  const std::string_view use = view_at(key, "use");
  if (!use.empty() && use != "sig") return {};
  std::vector<std::string> algorithms;
  const std::string_view curve = view_at(key, "kty") == "EC" ? view_at(key, "crv") : "";
  if (curve == "P-256") algorithms = {"ES256"};
  if (curve == "P-384") algorithms = {"ES384"};
  if (curve == "P-521") algorithms = {"ES512"};
  if (view_at(key, "kty") == "RSA") {
    algorithms = {"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"};
  }
  const std::string_view named = view_at(key, "alg");
  std::erase_if(algorithms,
                [&](const std::string& each) { return !named.empty() && each != named; });
  return algorithms;
}

// cjose aborts on some misplaced padding, so it gets only the members that it needs, with none.
std::string public_part(const json::value& key) {
  json::object part;
  for (const std::string_view name : {"kty", "crv", "x", "y", "n", "e"}) {
    std::string_view value = view_at(key, name);
    while (value.ends_with('=')) value.remove_suffix(1);
    if (!value.empty() && value.find('=') == std::string_view::npos) part[name] = value;
  }
  return json::serialize(part);
}

// Null if it is malformed or weak.
std::shared_ptr<cjose_jwk_t> import(const json::value& key) {
  const std::string text = public_part(key);
  cjose_jwk_t* const imported = cjose_jwk_import(text.data(), text.size(), nullptr);
  ERR_clear_error();
  if (imported == nullptr) return nullptr;
  const std::shared_ptr<cjose_jwk_t> owned(imported, cjose_jwk_release);
  const bool is_weak =
      view_at(key, "kty") == "RSA" && cjose_jwk_get_keysize(imported, nullptr) < kFewestRsaBits;
  return is_weak ? nullptr : owned;
}

}  // namespace

Result<std::shared_ptr<const KeySet>> KeySet::parse(std::string_view jwks) {
  const Result<json::value> document = parse_json(without_bom(jwks));
  const json::value* const keys = document ? member(*document, "keys") : nullptr;
  if (keys == nullptr || !keys->is_array()) return fail("they are not a JSON Web Key Set");
  if (keys->get_array().size() > kMaxKeys) return fail("there are more than {}", kMaxKeys);
  auto set = std::make_shared<KeySet>();
  for (const json::value& each : keys->get_array()) {
    Key key{text_at(each, "kid"), algorithms_for(each)};
    if (!key.algorithms.empty()) key.parsed = import(each);
    if (key.parsed) set->keys_.push_back(std::move(key));
  }
  if (set->keys_.empty()) return fail("none is an EC key, or an RSA key of at least 2048 bits");
  return set;
}

bool KeySet::has(std::string_view key_id) const {
  return key_id.empty() || std::ranges::count(keys_, key_id, &Key::id) > 0;
}

bool KeySet::has_signed(std::string_view token, std::string_view algorithm,
                        std::string_view key_id) const {
  const auto has_signed_it = [&](const Key& key) {
    if ((!key_id.empty() && key.id != key_id) ||
        std::ranges::count(key.algorithms, algorithm) == 0) {
      return false;
    }
    const std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)> signature(
        cjose_jws_import(token.data(), token.size(), nullptr), cjose_jws_release);
    if (!signature) return false;
    // The library reads the header itself, and must not find another algorithm there than we did.
    const char* const read =
        cjose_header_get(cjose_jws_get_protected(signature.get()), "alg", nullptr);
    return read != nullptr && read == algorithm &&
           cjose_jws_verify(signature.get(), static_cast<const cjose_jwk_t*>(key.parsed.get()),
                            nullptr);
  };
  const bool is_signed = std::ranges::any_of(keys_, has_signed_it);
  ERR_clear_error();  // Or the thread's next TLS call would take it for its own.
  return is_signed;
}

}  // namespace exeat::gateway

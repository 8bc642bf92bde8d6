#include "vault/broker/jwt.h"

#include <openssl/ecdsa.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>

#include "base/encoding.h"

namespace exeat::vault {
namespace {

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

constexpr int kFewestRsaBits = 2048;
constexpr int kP256Bytes = 32;
constexpr std::string_view kEscapedLineEnd = "\\n";

unsigned char* octets(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

// A key that has been through a variable or a JSON file often has \n for its line ends.
Key read_key(std::string_view pem) {
  Secret text(pem);
  const std::span<char> bytes = text.reveal_for_writing();
  for (size_t at = 0; (at = text.reveal().find(kEscapedLineEnd, at)) != std::string_view::npos;) {
    bytes[at] = '\r';
    bytes[at + 1] = '\n';
  }
  const std::unique_ptr<BIO, decltype(&BIO_free)> reader(
      BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())), BIO_free);
  const auto never_prompt = [](char*, int, int, void*) { return -1; };
  return {PEM_read_bio_PrivateKey(reader.get(), nullptr, never_prompt, nullptr), EVP_PKEY_free};
}

// Empty on failure, here and below.
std::string sign(EVP_PKEY& key, std::string text) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  size_t size = EVP_PKEY_get_size(&key);
  std::string signature(size, '\0');
  const bool is_signed =
      context && EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, &key) == 1 &&
      EVP_DigestSign(context.get(), octets(signature), &size, octets(text), text.size()) == 1;
  signature.resize(is_signed ? size : 0);
  return signature;
}

// JWS wants the two numbers of an ECDSA signature side by side.
std::string from_der(std::string der) {
  const unsigned char* start = octets(der);
  const std::unique_ptr<ECDSA_SIG, decltype(&ECDSA_SIG_free)> parts(
      d2i_ECDSA_SIG(nullptr, &start, static_cast<int64_t>(der.size())), ECDSA_SIG_free);
  if (!parts) return {};
  std::string joined(size_t{2} * kP256Bytes, '\0');
  BN_bn2binpad(ECDSA_SIG_get0_r(parts.get()), octets(joined), kP256Bytes);
  BN_bn2binpad(ECDSA_SIG_get0_s(parts.get()), octets(joined) + kP256Bytes, kP256Bytes);
  return joined;
}

}  // namespace

Result<Secret> sign_jwt(std::string_view pem, std::string_view key_id, const json::object& claims) {
  const Key key = read_key(pem);
  ERR_clear_error();
  if (!key) {
    return fail("the key is not an unencrypted private key in PEM; convert it with `openssl pkey`");
  }
  const int bits = EVP_PKEY_get_bits(key.get());
  const bool is_rsa = EVP_PKEY_is_a(key.get(), "RSA") == 1 && bits >= kFewestRsaBits;
  if (!is_rsa && (EVP_PKEY_is_a(key.get(), "EC") != 1 || bits != 8 * kP256Bytes)) {
    return fail("the key cannot sign a JWT; use RSA of at least 2048 bits, or P-256");
  }
  json::object header{{"alg", is_rsa ? "RS256" : "ES256"}, {"typ", "JWT"}};
  if (!key_id.empty()) header["kid"] = key_id;
  const std::string text =
      to_base64url(json::serialize(header)) + '.' + to_base64url(json::serialize(claims));
  const Secret signature = Secret::take(is_rsa ? sign(*key, text) : from_der(sign(*key, text)));
  if (signature.empty()) {
    return fail("OpenSSL cannot sign with the key; check it with `openssl pkey`");
  }
  return Secret::join({text, ".", Secret::take(to_base64url(signature.reveal())).reveal()});
}

std::vector<std::string_view> private_key_lines(std::string_view text) {
  constexpr std::string_view kOpening = "PRIVATE KEY-----";
  const size_t opening = text.find(kOpening);
  if (opening == std::string_view::npos) return {};
  text.remove_prefix(opening + kOpening.size());
  text = text.substr(0, text.find("-----"));
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n\\"), text.size());
    if (end > 0) lines.push_back(text.substr(0, end));
    const size_t gap = text.substr(end).starts_with('\\') ? 2 : 1;
    text.remove_prefix(std::min(end + gap, text.size()));
  }
  return lines;
}

}  // namespace exeat::vault

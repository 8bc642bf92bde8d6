#include "base/digest.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <memory>

#include "base/diagnostics.h"
#include "base/encoding.h"

namespace exeat {
namespace {

constexpr size_t kSha1Bytes = 20;
constexpr std::string_view kNoDigests =
    "OpenSSL cannot compute SHA-256 or SHA-1; check its providers in openssl.cnf";

void hash(const EVP_MD* algorithm, std::string_view bytes, char* digest) {
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> kContext(
      EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!algorithm || EVP_DigestInit_ex2(kContext.get(), algorithm, nullptr) != 1 ||
      EVP_DigestUpdate(kContext.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(kContext.get(), reinterpret_cast<unsigned char*>(digest), nullptr) != 1) {
    die(kNoDigests);
  }
}

const EVP_MD* sha256_algorithm() {
  // OpenSSL 3 takes a lock to look an algorithm up, so that is done once.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return kAlgorithm;
}

using MacContext = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;

// Null on failure.
MacContext new_hmac_context() {
  static EVP_MAC* const kAlgorithm = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
  MacContext context(kAlgorithm ? EVP_MAC_CTX_new(kAlgorithm) : nullptr, EVP_MAC_CTX_free);
  std::string digest = "SHA256";
  const std::array settings{
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
      OSSL_PARAM_construct_end()};
  if (context && EVP_MAC_CTX_set_params(context.get(), settings.data()) != 1) context.reset();
  return context;
}

}  // namespace

std::string Sha256::hex() const { return to_hex(view()); }

Sha256 sha256(std::string_view bytes) {
  Sha256 digest;
  hash(sha256_algorithm(), bytes, digest.bytes.data());
  return digest;
}

struct Sha256Stream::Context {
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

Sha256Stream::Sha256Stream() : context_(new Context, [](Context* context) { delete context; }) {
  if (EVP_DigestInit_ex2(context_->state.get(), sha256_algorithm(), nullptr) != 1) die(kNoDigests);
}

void Sha256Stream::add(std::string_view bytes) {
  if (EVP_DigestUpdate(context_->state.get(), bytes.data(), bytes.size()) != 1) die(kNoDigests);
}

Sha256 Sha256Stream::digest() const {
  const Context copy;
  Sha256 digest;
  auto* const bytes = reinterpret_cast<unsigned char*>(digest.bytes.data());
  if (EVP_MD_CTX_copy_ex(copy.state.get(), context_->state.get()) != 1 ||
      EVP_DigestFinal_ex(copy.state.get(), bytes, nullptr) != 1) {
    die(kNoDigests);
  }
  return digest;
}

Sha256 hmac_sha256(std::string_view key, std::string_view bytes) {
  thread_local const MacContext kContext = new_hmac_context();
  const auto octets = [](std::string_view text) {
    // For a null key, OpenSSL would use the one before.
    return reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data());
  };
  Sha256 mac;
  size_t size = 0;
  if (!kContext || EVP_MAC_init(kContext.get(), octets(key), key.size(), nullptr) != 1 ||
      EVP_MAC_update(kContext.get(), octets(bytes), bytes.size()) != 1 ||
      EVP_MAC_final(kContext.get(), reinterpret_cast<unsigned char*>(mac.bytes.data()), &size,
                    mac.bytes.size()) != 1) {
    die("OpenSSL cannot compute HMAC-SHA256; check its providers in openssl.cnf");
  }
  return mac;
}

std::string sha1(std::string_view bytes) {
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  std::string digest(kSha1Bytes, '\0');
  hash(kAlgorithm, bytes, digest.data());
  return digest;
}

}  // namespace exeat

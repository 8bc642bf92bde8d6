#include "base/digest.h"

#include <openssl/evp.h>

#include <memory>

#include "base/diagnostics.h"
#include "base/encoding.h"

namespace exeat {
namespace {

constexpr size_t kSha1Bytes = 20;

void hash(const EVP_MD* algorithm, std::string_view bytes, char* digest) {
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> kContext(
      EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!algorithm || EVP_DigestInit_ex2(kContext.get(), algorithm, nullptr) != 1 ||
      EVP_DigestUpdate(kContext.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(kContext.get(), reinterpret_cast<unsigned char*>(digest), nullptr) != 1) {
    die("OpenSSL cannot compute SHA-256 or SHA-1; check its providers in openssl.cnf");
  }
}

}  // namespace

std::string Sha256::hex() const { return to_hex(view()); }

Sha256 sha256(std::string_view bytes) {
  // OpenSSL 3 takes a lock to look an algorithm up, so that is done once.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Sha256 digest;
  hash(kAlgorithm, bytes, digest.bytes.data());
  return digest;
}

std::string sha1(std::string_view bytes) {
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  std::string digest(kSha1Bytes, '\0');
  hash(kAlgorithm, bytes, digest.data());
  return digest;
}

}  // namespace exeat

#include "base/signing.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/ascii.h"

namespace exeat {

namespace {

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;
using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

const unsigned char* octets(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Error no_ed25519() {
  ERR_clear_error();
  return fail("OpenSSL cannot use Ed25519; check its providers in openssl.cnf");
}

Key key_of(std::string_view public_key) {
  return {
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, octets(public_key), public_key.size()),
      EVP_PKEY_free};
}

// Empty unless it is an Ed25519 key.
std::string public_part(const Key& key) {
  std::string bytes(kPublicKeyBytes, '\0');
  size_t size = bytes.size();
  const bool fits = key && EVP_PKEY_is_a(key.get(), "ED25519") == 1 &&
                    EVP_PKEY_get_raw_public_key(key.get(), room_in(bytes), &size) == 1;
  return fits ? bytes : "";
}

class LocalSigner final : public Signer {
 public:
  explicit LocalSigner(Key key) : key_(std::move(key)), public_key_(public_part(key_)) {}

  const std::string& public_key() const override { return public_key_; }

  Result<std::string> sign(std::string_view message) const override {
    const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    std::string signature(kSignatureBytes, '\0');
    size_t size = signature.size();
    if (!context || EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) != 1 ||
        EVP_DigestSign(context.get(), room_in(signature), &size, octets(message), message.size()) !=
            1) {
      return no_ed25519();
    }
    return signature;
  }

 private:
  Key key_;
  std::string public_key_;
};

}  // namespace

Result<std::shared_ptr<const Signer>> make_signer(const Secret& seed) {
  auto signer = std::make_shared<const LocalSigner>(Key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, octets(seed.reveal()), seed.size()),
      EVP_PKEY_free));
  if (signer->public_key().empty()) return no_ed25519();
  return signer;
}

bool is_signed_by(std::string_view public_key, std::string_view message,
                  std::string_view signature) {
  const Key key = key_of(public_key);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const bool holds =
      key && context &&
      EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
      EVP_DigestVerify(context.get(), octets(signature), signature.size(), octets(message),
                       message.size()) == 1;
  ERR_clear_error();
  return holds;
}

Result<std::string> public_key_pem(std::string_view public_key) {
  const Key key = key_of(public_key);
  const Bio out(BIO_new(BIO_s_mem()), BIO_free);
  if (!key || !out || PEM_write_bio_PUBKEY(out.get(), key.get()) != 1) return no_ed25519();
  std::string pem(BIO_ctrl_pending(out.get()), '\0');
  BIO_read(out.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

Result<std::vector<std::string>> public_keys_in(std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN PUBLIC KEY-----";
  std::vector<std::string> keys;
  for (size_t at = pem.find(kBegin); at != std::string_view::npos; at = pem.find(kBegin)) {
    pem.remove_prefix(at);
    // A key that has been through a mail or a ticket may be indented.
    std::string block;
    for (std::string_view rest = pem.substr(0, pem.find(kBegin, 1)); !rest.empty();) {
      const std::string_view line = trim(take_until(rest, '\n'));
      if (!line.empty()) block.append(line).push_back('\n');
    }
    const Bio in(BIO_new_mem_buf(block.data(), static_cast<int>(block.size())), BIO_free);
    keys.push_back(public_part(
        {in ? PEM_read_bio_PUBKEY(in.get(), nullptr, nullptr, nullptr) : nullptr, EVP_PKEY_free}));
    ERR_clear_error();
    if (keys.back().empty()) return fail("has a key that is damaged, or is not Ed25519");
    pem.remove_prefix(kBegin.size());
  }
  if (keys.empty()) return fail("has no public key in PEM form");
  return keys;
}

}  // namespace exeat

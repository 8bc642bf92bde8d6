#include "gateway/control/stored_authority.h"

#include "base/ascii.h"
#include "base/digest.h"
#include "base/file.h"
#include "tls/origin_trust.h"

namespace exeat::gateway {
namespace {

constexpr size_t kMaxPemBytes = size_t{4} << 20U;
constexpr std::string_view kPartSeparator = "|";

// One version holds all three parts, so that a crash cannot pair a key with another's certificate.
struct Parts {
  explicit Parts(const SecretVersion& version) : key(version.value.reveal()) {
    note = take_until(key, kPartSeparator[0]);
    certificates = take_until(key, kPartSeparator[0]);
  }

  Result<SharedAuthority> restore() const {
    return SharedAuthority(
        EXEAT_TRY(tls::CertificateAuthority::restore(certificates, Secret(key))));
  }

  // For an imported CA, the digest of its file; for a successor, when it takes over; else empty.
  std::string_view note;
  std::string_view certificates;
  std::string_view key;
};

// The newest version that is no successor signs. Only the very newest can be next.
Result<StoredAuthorities> read(const SecretVersions& versions) {
  StoredAuthorities found;
  for (const SecretVersion& version : versions) {
    const Parts parts(version);
    const std::optional<WallTime> takes_over = parse_time(parts.note);
    const bool signs = !takes_over && !found.signer;
    if (signs) found.signer = EXEAT_TRY(parts.restore());
    if (takes_over && &version == &versions.front()) {
      found.next = {EXEAT_TRY(parts.restore()), *takes_over};
    }
    // An imported CA that has been replaced is its owner's again, and may well serve origins.
    if (signs || takes_over || parts.note.empty()) found.own.emplace_back(parts.certificates);
  }
  if (!found.signer) return fail("the vault holds no CA that signs; restore it from a backup");
  return found;
}

Result<StoredAuthorities> add(vault::Vault& vault, std::string_view note,
                              const tls::CertificateAuthority& authority) {
  EXEAT_TRY(vault.put(authority_ref(),
                      Secret::join({note, kPartSeparator, authority.certificates_pem(),
                                    kPartSeparator, authority.key_pem().reveal()}),
                      wall_now()));
  return read(EXEAT_TRY(vault.unseal(authority_ref())));
}

Result<SharedAuthority> load_files(const config::ImportedCa& files, std::string_view certificates) {
  const Secret key = Secret::take(EXEAT_TRY(read_file(files.key_file, kMaxPemBytes)));
  auto authority = tls::CertificateAuthority::load(certificates, key, wall_now());
  if (!authority) return fail("{}: {}", files.certificate_file, authority.error().message);
  return SharedAuthority(std::move(*authority));
}

Result<> write_if_changed(const std::string& path, std::string_view text) {
  const Result<std::string> present = read_file(path, kMaxPemBytes);
  if (present && *present == text) return {};
  return replace_file(path, text, 0644);
}

}  // namespace

std::string StoredAuthorities::trusted_pem() const {
  return signer->certificates_pem() + (next ? next->authority->certificates_pem() : "");
}

Result<StoredAuthorities> establish_authorities(vault::Vault& vault,
                                                const std::optional<config::ImportedCa>& imported) {
  const SecretVersions stored = EXEAT_TRY(vault.unseal(authority_ref()));
  if (imported) {
    const std::string certificates = EXEAT_TRY(read_file(imported->certificate_file, kMaxPemBytes));
    const std::string digest = sha256(certificates).hex();
    if (stored.empty() || Parts(stored.front()).note != digest) {
      const SharedAuthority authority = EXEAT_TRY(load_files(*imported, certificates));
      return add(vault, digest, *authority);
    }
  }
  if (!stored.empty()) return read(stored);
  const auto first = EXEAT_TRY(tls::CertificateAuthority::generate(wall_now()));
  return store_signer(vault, *first);
}

Result<StoredAuthorities> store_successor(vault::Vault& vault, const Successor& next) {
  return add(vault, format_time(next.takes_over), *next.authority);
}

Result<StoredAuthorities> store_signer(vault::Vault& vault,
                                       const tls::CertificateAuthority& signer) {
  return add(vault, {}, signer);
}

Result<> check_import(const config::ImportedCa& imported) {
  const std::string certificates = EXEAT_TRY(read_file(imported.certificate_file, kMaxPemBytes));
  EXEAT_TRY(load_files(imported, certificates));
  return {};
}

Result<> write_authority_files(const Home& home, const StoredAuthorities& authorities) {
  const std::string trusted = authorities.trusted_pem();
  EXEAT_TRY(write_if_changed(home.ca_certificate(), trusted));
  return write_if_changed(home.ca_bundle(), tls::system_roots_pem() + trusted);
}

}  // namespace exeat::gateway

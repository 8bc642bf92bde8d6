#include "sandbox-launcher/images/trust.h"

#include <array>
#include <climits>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/ascii.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "base/file.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/host/process.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxStore = size_t{16} << 20U;
constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
constexpr auto kNssFiles = std::to_array<std::string_view>({"cert9.db", "key4.db"});

// Each in DER.
std::vector<std::string> certificates_in(std::string_view pem) {
  std::vector<std::string> certificates;
  for (size_t at = pem.find(kBegin); at != std::string_view::npos; at = pem.find(kBegin)) {
    pem.remove_prefix(at + kBegin.size());
    std::string digits(take_until(pem, '-'));
    std::erase_if(digits, [](char c) { return c == '\n' || c == '\r'; });
    if (std::optional<std::string> bytes = from_base64(digits)) {
      certificates.push_back(std::move(*bytes));
    }
  }
  return certificates;
}

void append_number(std::string& out, uint64_t number, size_t bytes) {
  while (bytes-- > 0) out += static_cast<char>(number >> (bytes * CHAR_BIT));
}

void append_sized(std::string& out, std::string_view text, size_t size_bytes) {
  append_number(out, text.size(), size_bytes);
  out += text;
}

// certutil takes a good part of a second, so each database is kept.
Result<std::string> nss_folder(const Home& home, const std::string& certutil,
                               const std::string& authorities) {
  const std::string name = sha256(authorities).hex();
  std::string folder = fmt::format("{}/{}", home.trust_stores(), name);
  if (path_exists(folder)) return folder;
  const Draft draft = EXEAT_TRY(Draft::begin(home.trust_stores()));
  if (path_exists(folder)) return folder;
  const std::string database = "sql:" + draft.path();
  EXEAT_TRY(run_to_end({{certutil, "-N", "-d", database, "--empty-password"}}));
  for (const std::string& certificate : certificates_in(authorities)) {
    const std::string nickname = "exeat " + sha256(certificate).hex().substr(0, 8);
    EXEAT_TRY(run_to_end(
        {{certutil, "-A", "-d", database, "-t", "C,,", "-n", nickname, "-i", "/dev/stdin"}},
        certificate));
  }
  EXEAT_TRY(draft.commit(name));
  return folder;
}

}  // namespace

std::string java_keystore(std::string_view certificates) {
  constexpr uint64_t kMagicAndVersion = 0xFEEDFEED'00000002;
  constexpr uint32_t kTrustedEntry = 2;
  const std::vector<std::string> all = certificates_in(certificates);
  std::string store;
  append_number(store, kMagicAndVersion, 8);
  append_number(store, all.size(), 4);
  for (size_t i = 0; i < all.size(); ++i) {
    append_number(store, kTrustedEntry, 4);
    append_sized(store, fmt::format("root-{}", i), 2);
    append_number(store, 0, 8);  // When it was added.
    append_sized(store, "X.509", 2);
    append_sized(store, all[i], 4);
  }
  // The format's checksum covers the password in UTF-16, and a fixed phrase.
  std::string password;
  for (const char letter : std::string_view("changeit")) append_number(password, letter, 2);
  return store + sha1(password + "Mighty Aphrodite" + store);
}

Result<std::vector<Settings::File>> trust_files(const Home& home, const Image& image,
                                                const std::string& authorities) {
  // What update-ca-certificates would do, which takes seconds; running it later keeps the CA.
  std::vector<Settings::File> files{{"/usr/local/share/ca-certificates/exeat.crt", authorities},
                                    {kTrustBundle, '\n' + authorities, true}};
  for (const std::string& store : image.trust_stores) {
    if (store.ends_with(".pem")) {
      files.push_back({store, '\n' + authorities, true});
    } else {
      const std::string bundle = EXEAT_TRY(read_file(home.ca_bundle(), kMaxStore));
      files.push_back({store, java_keystore(bundle)});
    }
  }
  const Result<std::string> certutil = find_program("certutil", "libnss3-tools");
  if (!certutil) return files;
  const std::string folder = EXEAT_TRY(nss_folder(home, *certutil, authorities));
  for (const std::string_view name : kNssFiles) {
    std::string bytes = EXEAT_TRY(read_file(fmt::format("{}/{}", folder, name), kMaxStore));
    files.push_back({fmt::format("{}/.pki/nssdb/{}", kRootHome, name), std::move(bytes)});
  }
  return files;
}

}  // namespace exeat::launcher

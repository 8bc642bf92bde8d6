// As in OpenSSL, a bundle and hashed folders both count, and SSL_CERT_FILE and SSL_CERT_DIR each
// replace one.
#include <fnmatch.h>
#include <openssl/x509.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <vector>

#include "base/ascii.h"
#include "base/file.h"
#include "tls/origin_trust.h"
#include "tls/x509.h"

namespace exeat::tls {
namespace {

// Debian's bundle is about 220 KiB.
constexpr size_t kMaxBundleSize = size_t{16} << 20U;

// Set but empty, it turns that place off.
std::string variable_or(const char* name, const char* fallback) {
  const char* const value = secure_getenv(name);
  return value != nullptr ? value : fallback;
}

void add_hashed_files(std::string_view folder, std::vector<std::string>& paths) {
  const size_t first = paths.size();
  std::error_code error;
  std::filesystem::directory_iterator entry(folder, error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    if (fnmatch("????????.[0-9]", entry->path().filename().c_str(), 0) == 0) {
      paths.push_back(entry->path());
    }
  }
  std::sort(paths.begin() + static_cast<ptrdiff_t>(first), paths.end());
}

std::vector<std::string> root_files() {
  std::vector<std::string> paths{
      variable_or(X509_get_default_cert_file_env(), X509_get_default_cert_file())};
  const std::string folders =
      variable_or(X509_get_default_cert_dir_env(), X509_get_default_cert_dir());
  for (std::string_view rest = folders; !rest.empty();) {
    const std::string_view folder = take_until(rest, ':');
    if (!folder.empty()) add_hashed_files(folder, paths);
  }
  return paths;
}

}  // namespace

std::vector<std::string> system_roots() {
  std::vector<std::string> roots;
  std::set<std::string> seen;
  for (const std::string& path : root_files()) {
    const Result<std::string> text = read_file(path, kMaxBundleSize);
    if (!text) continue;
    for (const std::string& der : split_pem(*text).der) {
      if (seen.insert(der).second) roots.push_back(der);
    }
  }
  return roots;
}

// Written out afresh, because sandboxes get the result and a bundle may hold a private key.
std::string system_roots_pem() {
  std::string pem;
  for (const std::string& der : system_roots()) pem += der_to_pem(der);
  return pem;
}

}  // namespace exeat::tls

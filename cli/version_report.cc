#include "cli/version_report.h"

#include <ares.h>
#include <brotli/decode.h>
#include <cjose/version.h>
#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <idn2.h>
#include <libpq-fe.h>
#include <libpsl.h>
#include <llhttp.h>
#include <nghttp2/nghttp2.h>
#include <openssl/crypto.h>
#include <sqlite3.h>
#include <zlib.h>
#include <zstd.h>

#ifdef EXEAT_HAVE_VECTORSCAN
#include <hs.h>
#endif

#include <cstdint>
#include <string_view>

#include "base/version.h"

namespace exeat::cli {
namespace {

// Some libraries go on with a date, or with their options.
std::string_view first_word(std::string_view text) { return text.substr(0, text.find(' ')); }

std::string brotli_version() {
  const uint32_t packed = BrotliDecoderVersion();
  return fmt::format("{}.{}.{}", packed >> 24U, (packed >> 12U) & 0xfffU, packed & 0xfffU);
}

std::string libpq_version() {
  const int packed = PQlibVersion();
  return fmt::format("{}.{}", packed / 10000, packed % 10000);
}

}  // namespace

std::string version_report() {
  std::string report = fmt::format("exeat {}", version());
  const auto loaded = [&report](std::string_view name, std::string_view number) {
    report += fmt::format("\n{} {}", name, first_word(number));
  };
  loaded("OpenSSL", OpenSSL_version(OPENSSL_VERSION_STRING));
  loaded("nghttp2", nghttp2_version(0)->version_str);
  loaded("c-ares", ares_version(nullptr));
  loaded("cjose", cjose_version());
  loaded("SQLite", sqlite3_libversion());
  loaded("libpq", libpq_version());
#ifdef EXEAT_HAVE_VECTORSCAN
  loaded("Vectorscan", hs_version());
#endif
  loaded("zlib", zlibVersion());
  loaded("brotli", brotli_version());
  loaded("zstd", ZSTD_versionString());
  loaded("libpsl", psl_get_version());
  loaded("libidn2", idn2_check_version(nullptr));
  loaded("glibc", gnu_get_libc_version());

  // These are compiled in, or have no call that tells.
  const auto built = [&report](std::string_view name, std::string_view number) {
    // Debian 12's RE2 gives pkg-config no real one.
    report += number == "0.0.0" ? fmt::format("\n{} (version unknown)", name)
                                : fmt::format("\n{} {} (at build time)", name, number);
  };
  built("llhttp",
        fmt::format("{}.{}.{}", LLHTTP_VERSION_MAJOR, LLHTTP_VERSION_MINOR, LLHTTP_VERSION_PATCH));
  built("Boost", EXEAT_BOOST_VERSION);
  built("RE2", EXEAT_RE2_VERSION);
  built("Argon2", EXEAT_ARGON2_VERSION);
  built("yaml-cpp", EXEAT_YAML_VERSION);
  built("pugixml", EXEAT_PUGIXML_VERSION);
  built("libseccomp", EXEAT_SECCOMP_VERSION);
  built("fmt", EXEAT_FMT_VERSION);
  built("CLI11", EXEAT_CLI11_VERSION);
  return report;
}

}  // namespace exeat::cli

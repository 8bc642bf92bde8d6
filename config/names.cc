#include "config/names.h"

#include <idn2.h>
#include <libpsl.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/ascii.h"
#include "base/text.h"
#include "base/trust_variables.h"

namespace exeat::config {
namespace {

constexpr size_t kMaxNameLength = 128;

constexpr auto kSandboxVariables = std::to_array<std::string_view>(
    {"PATH", "HOME", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"});

// The newer of the system's list and the library's own; null if there is neither.
const psl_ctx_t* public_suffixes() {
  static const std::unique_ptr<psl_ctx_t, decltype(&psl_free)> kList(psl_latest(nullptr), psl_free);
  return kList.get();
}

Result<> check_wildcard(const policy::HostPattern& host) {
  if (!host.is_wildcard()) return {};
  if (host.base().empty()) return fail("a credential cannot go to every host; name its hosts");
  const psl_ctx_t* const list = public_suffixes();
  if (list == nullptr) {
    return fail("no public suffix list to check wildcards by; install 'publicsuffix'");
  }
  const std::string& suffix = host.base().text();
  // The list has wildcards too, under which each child is a public suffix.
  if (psl_is_public_suffix(list, suffix.c_str()) == 0 &&
      psl_is_public_suffix(list, ("_." + suffix).c_str()) == 0) {
    return {};
  }
  return fail(
      "'{}' is a public suffix, so anybody can get a name that {} matches; name the "
      "credential's hosts in full",
      suffix, host.to_string());
}

}  // namespace

Result<std::string> to_ascii(std::string_view name) {
  char* spelled = nullptr;
  const int status =
      idn2_to_ascii_8z(std::string(name).c_str(), &spelled, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
  const std::unique_ptr<char, decltype(&idn2_free)> owner(spelled, idn2_free);
  if (status == IDN2_OK && name.find('\0') == std::string_view::npos) return std::string(spelled);
  return fail("'{}' is not a host ({}); check it, or write its xn-- form", printable(name),
              idn2_strerror(status));
}

Result<policy::Site> parse_site(std::string_view text) {
  text = trim(text);
  policy::Site site = EXEAT_TRY(policy::Site::take(text, to_ascii));
  if (text.empty() || text == "/") return site;
  return fail("only a host belongs here; remove the path after '{}'", site.host.to_string());
}

Result<policy::Site> parse_credential_site(std::string_view text) {
  policy::Site site = EXEAT_TRY(parse_site(text));
  if (site.scheme_or_default() != Scheme::kHttps) {
    return fail("a credential goes only over verified TLS; remove the '{}://'",
                scheme_name(site.scheme_or_default()));
  }
  EXEAT_TRY(check_wildcard(site.host));
  return site;
}

Result<policy::Site> parse_proxy_address(std::string_view text) {
  policy::Site site = EXEAT_TRY(parse_site(text));
  if (site.host.is_wildcard()) return fail("a proxy is one host; put a name in place of the '*'");
  if (site.scheme.value_or(Scheme::kHttp) != Scheme::kHttp) {
    return fail("the proxy speaks plain HTTP; write host or host:port alone");
  }
  return site;
}

void read_public_suffixes() { public_suffixes(); }

Result<> check_placeholder_variable(std::string_view name) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '_'; };
  if (name.empty() || name.size() > kMaxNameLength || is_digit(name.front()) ||
      !std::ranges::all_of(name, allowed)) {
    // Not quoted: a shell may have put the variable's value here.
    return fail(
        "a variable's name is up to {} letters, digits and '_'; write the name alone, "
        "with no '$' and no value",
        kMaxNameLength);
  }
  if (std::ranges::count(kSandboxVariables, to_upper(name)) != 0 ||
      std::ranges::count(kTrustVariables, name) != 0) {
    return fail("a sandbox needs {} for itself; choose another variable", name);
  }
  return {};
}

Result<> check_name(std::string_view name) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '_' || c == '-' || c == '.'; };
  if (!name.empty() && name.size() <= kMaxNameLength && std::ranges::all_of(name, allowed)) {
    return {};
  }
  return fail("'{}' cannot be a name; use up to {} letters, digits, '_', '-' and '.'",
              printable(name), kMaxNameLength);
}

}  // namespace exeat::config

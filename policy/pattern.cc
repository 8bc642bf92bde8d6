#include "policy/pattern.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::policy {
namespace {

// A closed list, because a `deny` with a misspelt method would deny nothing. It is IANA's registry
// without CONNECT and PRI, which no rule ever sees, and with PURGE.
constexpr auto kMethods = std::to_array<std::string_view>({
    "GET",
    "HEAD",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "OPTIONS",
    "TRACE",
    "QUERY",
    "PURGE",
    "ACL",
    "BASELINE-CONTROL",
    "BIND",
    "CHECKIN",
    "CHECKOUT",
    "COPY",
    "LABEL",
    "LINK",
    "LOCK",
    "MERGE",
    "MKACTIVITY",
    "MKCALENDAR",
    "MKCOL",
    "MKREDIRECTREF",
    "MKWORKSPACE",
    "MOVE",
    "ORDERPATCH",
    "PROPFIND",
    "PROPPATCH",
    "REBIND",
    "REPORT",
    "SEARCH",
    "UNBIND",
    "UNCHECKOUT",
    "UNLINK",
    "UNLOCK",
    "UPDATE",
    "UPDATEREDIRECTREF",
    "VERSION-CONTROL",
});

bool is_method(std::string_view word) { return std::ranges::count(kMethods, word) != 0; }

Error not_a_method(std::string_view word) {
  if (word.find_first_of("./:") != kNowhere) {
    return fail(
        "a rule has its methods first, then one host; give each host a rule of its own, "
        "and write a space in a path as %20");
  }
  if (word == "CONNECT") {
    return fail("rules judge the requests inside a CONNECT, not the CONNECT; leave the method out");
  }
  const std::string_view nearest = nearest_spelling(word, kMethods);
  if (nearest.empty() || word == "*" || word == "ANY" || word == "ALL") {
    return fail("'{}' is not a method; write ones like GET,POST, or none for any", printable(word));
  }
  return fail("'{}' is not a method; did you mean '{}'?", printable(word), nearest);
}

Result<std::vector<std::string>> parse_methods(std::string_view text) {
  std::string list = to_upper(text);
  std::ranges::replace(list, ',', ' ');
  std::vector<std::string> methods;
  for (std::string_view rest = list; !rest.empty();) {
    const std::string_view word = take_until(rest, ' ');
    if (word.empty()) continue;
    if (!is_method(word)) return not_a_method(word);
    methods.emplace_back(word);
  }
  return methods;
}

Result<std::optional<Scheme>> take_scheme(std::string_view& text) {
  const size_t end = text.find("://");
  if (end == kNowhere || end > text.find_first_of("/?#@")) return std::nullopt;
  const std::string_view name = text.substr(0, end);
  text.remove_prefix(end + 3);
  for (const Scheme scheme : {Scheme::kHttps, Scheme::kHttp, Scheme::kTcp}) {
    if (equals_ignoring_case(name, scheme_name(scheme))) return scheme;
  }
  // A WebSocket is judged by its handshake.
  if (equals_ignoring_case(name, "wss")) return Scheme::kHttps;
  if (equals_ignoring_case(name, "ws")) return Scheme::kHttp;
  return fail("'{}://' is not a known scheme; write https://, http:// or tcp://", printable(name));
}

// Takes ":port" off the end of `authority`.
Result<std::optional<uint16_t>> take_port(std::string_view& authority) {
  const size_t colon = authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
  if (colon == kNowhere) return std::nullopt;
  const std::string_view digits = authority.substr(colon + 1);
  if (digits.find(':') != kNowhere) {
    return fail("the host has several colons; write an IPv6 address in brackets, like [::1]");
  }
  const std::optional<uint64_t> port = parse_decimal(digits);
  if (!port || *port == 0 || *port > UINT16_MAX) {
    return fail("'{}' is not a port; write one number from 1 to 65535", printable(digits));
  }
  authority = authority.substr(0, colon);
  return static_cast<uint16_t>(*port);
}

Result<PathPattern> parse_path(std::string_view text, const Site& site) {
  if (text.empty()) return PathPattern();
  if (const size_t at = text.find_first_of("?#"); at != kNowhere) {
    return fail("rules do not match the {}; remove the '{}' and what follows it",
                text[at] == '?' ? "query" : "fragment", text[at]);
  }
  const bool is_bare_address = site.host.base().is_address() && !site.port;
  if (is_bare_address && parse_decimal(text.substr(1)).value_or(UINT64_MAX) <= 128) {
    return fail("rules have no address ranges; give each address a rule of its own");
  }
  return PathPattern::parse(text);
}

Result<> check_tcp(const Pattern& pattern, std::string_view path) {
  if (pattern.site.scheme != Scheme::kTcp) return {};
  if (!pattern.methods.empty() || !path.empty() || !pattern.site.port) {
    return fail("a tcp:// rule has a port, but no method or path; write it like tcp://host:5432");
  }
  return {};
}

}  // namespace

Result<Site> Site::take(std::string_view& text, ToAscii to_ascii) {
  Site site;
  site.scheme = EXEAT_TRY(take_scheme(text));
  std::string_view authority = text.substr(0, text.find_first_of("/?#"));
  text.remove_prefix(authority.size());
  if (authority.find('@') != kNowhere) {
    return fail("a user or password cannot stand before the host; remove all up to the '@'");
  }
  site.port = EXEAT_TRY(take_port(authority));
  site.host = EXEAT_TRY(HostPattern::parse(authority, to_ascii));
  return site;
}

bool Pattern::lists_method(std::string_view method) const {
  return methods.empty() || std::ranges::count(methods, method) != 0;
}

Result<Pattern> Pattern::parse(std::string_view text, ToAscii to_ascii) {
  if (text.size() > kMaxPatternBytes) {
    return fail("the rule is too long; the limit is {} bytes", kMaxPatternBytes);
  }
  std::string line(trim(text));
  std::ranges::replace(line, '\t', ' ');
  if (printable(line) != line) {
    return fail(
        "the rule has a line break, a control character or text that is not UTF-8; "
        "type it again on one line");
  }
  const size_t start = line.rfind(' ') + 1;
  std::string_view rest = std::string_view(line).substr(start);
  if (is_method(rest)) return fail("the host is missing; write it like '{} example.com'", line);

  Pattern pattern;
  pattern.methods = EXEAT_TRY(parse_methods(std::string_view(line).substr(0, start)));
  pattern.site = EXEAT_TRY(Site::take(rest, to_ascii));
  pattern.path = EXEAT_TRY(parse_path(rest, pattern.site));
  EXEAT_TRY(check_tcp(pattern, rest));
  return pattern;
}

}  // namespace exeat::policy

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/http_message.h"
#include "base/result.h"
#include "policy/host_pattern.h"
#include "policy/path_pattern.h"

namespace exeat::policy {

constexpr size_t kMaxPatternBytes = 2048;

struct BodyPattern;

// [scheme://]host[:port], as it was written.
struct Site {
  std::optional<Scheme> scheme;
  HostPattern host;
  std::optional<uint16_t> port;

  // Reads a site from the front of `text`, and leaves there the path or query that follows it.
  static Result<Site> take(std::string_view& text, ToAscii to_ascii = nullptr);

  Scheme scheme_or_default() const { return scheme.value_or(Scheme::kHttps); }
  uint16_t port_or_default() const { return port.value_or(default_port(scheme_or_default())); }
};

// [METHOD,... ][scheme://]host[:port][/path]
struct Pattern {
  // In capitals. Empty means any.
  std::vector<std::string> methods;
  Site site;
  PathPattern path;
  // Null for most. BodyRules judges by it, once the rest has let a request pass.
  std::shared_ptr<const BodyPattern> body;

  bool lists_method(std::string_view method) const;

  // Whether it takes a request to tell if it matches, and not just a host and a port.
  bool looks_inside() const { return !methods.empty() || !path.is_any() || body; }

  // An error does not quote all of `text`, which may be a pasted URL with a key in it.
  static Result<Pattern> parse(std::string_view text, ToAscii to_ascii = nullptr);
};

}  // namespace exeat::policy

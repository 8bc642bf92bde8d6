#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/settings.h"
#include "audit/ship/messages.h"
#include "base/url.h"

namespace exeat::config {

// A place that follows the audit log.
struct Sink {
  enum class Type : uint8_t { kOtlp, kSyslog, kStdout, kWitness, kArchive };

  struct Authentication {
    std::string secret;
    std::string header = "Authorization";
    // What stands before and after the secret.
    std::string prefix = "Bearer ";
    std::string suffix;

    bool operator==(const Authentication&) const = default;
  };

  std::string name;
  Type type = Type::kStdout;
  audit::Format format = audit::Format::kExeat;

  // For kSyslog the scheme is kTcp, or kHttps for TLS.
  std::optional<Url> url;
  std::map<std::string, std::string> headers;
  std::optional<Authentication> authentication;
  // For kSyslog: the vault secret with a client certificate and its key.
  std::string certificate;

  std::vector<std::string> command;
  // The vault secret for each of the command's variables.
  std::map<std::string, std::string> variables;

  // The pause once it has caught up, and the longest that one delivery may take.
  Duration every{250};
  Duration timeout = std::chrono::seconds(30);
  bool waits_for_compression = false;

  bool operator==(const Sink&) const = default;
};

std::string_view name_of(Sink::Type type);

// Key `audit`.
struct AuditSettings {
  audit::Settings log;
  // Key `bodies`. The first is for each direction.
  uint64_t body_limit = uint64_t{256} << 10U;
  std::optional<Duration> body_retention;
  std::vector<Sink> sinks;
};

}  // namespace exeat::config

#include "config/sinks.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/file.h"
#include "base/text.h"
#include "config/names.h"

namespace exeat::config {

namespace {

using SinkType = Sink::Type;

constexpr size_t kMostSinks = 32;

class SinkReader {
 public:
  SinkReader(const Node& node, std::string_view folder, const vault::Cookbook& cookbook)
      : node_(node), folder_(folder), cookbook_(cookbook) {}

  Result<Sink> read() && {
    EXEAT_TRY(node_.locate(check_name(node_.key)));
    if (node_.kind != Node::Kind::kMap) {
      return node_.error("a sink is a map; write it like {{type: otlp, url: https://...}}");
    }
    sink_.name = node_.key;
    const Node& type = *EXEAT_TRY(node_.require("type"));
    sink_.type = static_cast<SinkType>(
        EXEAT_TRY(type.choice({"otlp", "syslog", "stdout", "witness", "archive"})));
    EXEAT_TRY(read_place());
    if (const Node* const format = node_.find("format")) {
      sink_.format = static_cast<audit::Format>(EXEAT_TRY(format->choice({"exeat", "ocsf"})));
    }
    EXEAT_TRY(node_.read("every", sink_.every));
    EXEAT_TRY(node_.read("timeout", sink_.timeout));
    return std::move(sink_);
  }

 private:
  Result<> read_place() {
    switch (sink_.type) {
      case SinkType::kOtlp:
        EXEAT_TRY(
            node_.check_keys({"type", "url", "headers", "auth", "format", "every", "timeout"}));
        return read_http("/v1/logs");
      case SinkType::kSyslog:
        EXEAT_TRY(
            node_.check_keys({"type", "address", "certificate", "format", "every", "timeout"}));
        return read_syslog();
      case SinkType::kStdout: return node_.check_keys({"type", "format"});
      case SinkType::kWitness: return read_witness();
      case SinkType::kArchive:
        EXEAT_TRY(node_.check_keys({"type", "command", "env", "timeout"}));
        sink_.timeout = std::chrono::minutes(15);
        return read_command();
    }
    return {};
  }

  Result<> read_witness() {
    EXEAT_TRY(
        node_.check_keys({"type", "url", "headers", "auth", "command", "env", "every", "timeout"}));
    sink_.every = std::chrono::seconds(5);
    const auto has = [this](std::string_view key) { return node_.find(key) != nullptr; };
    if (has("url") && !has("command") && !has("env")) return read_http("/");
    if (has("command") && !has("url") && !has("headers") && !has("auth")) return read_command();
    return node_.error(
        "a witness is a webhook or a command; give it 'url' (with 'headers' and 'auth') or "
        "'command' (with 'env')");
  }

  // A sink runs until after the sources of secrets have been shut down.
  Result<std::string> secret_at(const Node& node) const {
    std::string name = EXEAT_TRY(node.secret_name());
    if (!cookbook_.sources.contains(name)) return name;
    return node.error(
        "a sink reads its secrets from the vault, but '{}' is under 'secrets'; store it with "
        "`exeat secret set` instead",
        name);
  }

  Result<> read_http(std::string_view usual_path) {
    const Node& url = *EXEAT_TRY(node_.require("url"));
    const Node* const auth = node_.find("auth");
    std::optional<Url> parsed = Url::parse(EXEAT_TRY(url.text()));
    // Plain HTTP is how collectors inside a cluster are mostly reached.
    if (auth != nullptr || !parsed) parsed = EXEAT_TRY(url.url(true));
    if (parsed->target == "/") parsed->target = usual_path;
    sink_.url = std::move(parsed);

    sink_.headers = EXEAT_TRY(node_.part("headers").named_texts());
    for (const auto& [name, value] : sink_.headers) {
      EXEAT_TRY(check_header(node_.part("headers"), name, value));
    }
    return auth != nullptr ? read_authentication(*auth) : Result<>();
  }

  static Result<> check_header(const Node& node, const std::string& name, std::string_view value) {
    constexpr auto kOurs = std::to_array<std::string_view>(
        {"host", "content-type", "content-length", "content-encoding", "transfer-encoding",
         "connection", "upgrade", "user-agent"});
    if (is_token(name) && is_field_value(value) && std::ranges::count(kOurs, to_lower(name)) == 0) {
      return {};
    }
    return node.error(
        "'{}' is no header that a sink can set, or its value has a control character; change or "
        "remove it",
        printable(name));
  }

  Result<> read_authentication(const Node& node) {
    if (node.kind != Node::Kind::kMap) {
      return node.error("'auth' names a secret in the vault; write it like {{secret: NAME}}");
    }
    EXEAT_TRY(node.check_keys({"secret", "header", "format"}));
    Sink::Authentication& auth = sink_.authentication.emplace();
    const Node& secret = *EXEAT_TRY(node.require("secret"));
    auth.secret = EXEAT_TRY(secret_at(secret));
    EXEAT_TRY(node.read("header", auth.header));
    std::string format = equals_ignoring_case(auth.header, "authorization") ? "Bearer {}" : "{}";
    EXEAT_TRY(node.read("format", format));
    const size_t at = format.find("{}");
    if (at == std::string::npos) {
      return node.error("'format' needs {{}} where the secret goes; write it like \"Bearer {{}}\"");
    }
    auth.prefix = format.substr(0, at);
    auth.suffix = format.substr(at + 2);
    return check_header(node, auth.header, format);
  }

  Result<> read_syslog() {
    constexpr uint16_t kTcpPort = 514;
    constexpr uint16_t kTlsPort = 6514;
    const Node& address = *EXEAT_TRY(node_.require("address"));
    std::string text = to_lower(EXEAT_TRY(address.text()));
    if (text.ends_with('/')) text.pop_back();
    const bool is_tls = text.starts_with("tls://");
    const std::optional<Authority> authority =
        is_tls || text.starts_with("tcp://")
            ? Authority::parse(text.substr(6), is_tls ? kTlsPort : kTcpPort)
            : std::nullopt;
    if (!authority) {
      return address.error(
          "'address' cannot be '{}'; write it like tls://logs.example.com:6514 or "
          "tcp://10.0.0.5:514 (UDP loses records, and is not offered)",
          printable(text));
    }
    sink_.url = Url{.scheme = is_tls ? Scheme::kHttps : Scheme::kTcp, .authority = *authority};
    sink_.every = std::chrono::seconds(1);
    const Node* const certificate = node_.find("certificate");
    if (certificate == nullptr) return {};
    if (!is_tls) {
      return certificate->error("a certificate is shown only in TLS; start 'address' with tls://");
    }
    sink_.certificate = EXEAT_TRY(secret_at(*certificate));
    return {};
  }

  Result<> read_command() {
    const Node& command = *EXEAT_TRY(node_.require("command"));
    sink_.command = EXEAT_TRY(command.command());
    std::string& program = sink_.command.front();
    if (program.find('/') != std::string::npos) program = resolve_path(folder_, program);
    const std::span<const Node> variables = EXEAT_TRY(node_.part("env").members());
    for (const Node& variable : variables) {
      EXEAT_TRY(variable.locate(check_name(variable.key)));
      sink_.variables[variable.key] = EXEAT_TRY(secret_at(variable));
    }
    return {};
  }

  const Node& node_;
  std::string_view folder_;
  const vault::Cookbook& cookbook_;
  Sink sink_;
};

}  // namespace

std::string_view name_of(Sink::Type type) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"otlp", "syslog", "stdout", "witness", "archive"});
  return kNames[static_cast<size_t>(type)];
}

Result<std::vector<Sink>> read_sinks(const Node& section, std::string_view folder,
                                     const vault::Cookbook& cookbook) {
  const std::span<const Node> members = EXEAT_TRY(section.members());
  if (members.size() > kMostSinks) {
    return section.error("there are over {} sinks; send to a collector that passes records on",
                         kMostSinks);
  }
  std::vector<Sink> sinks;
  for (const Node& member : members) {
    sinks.push_back(EXEAT_TRY(SinkReader(member, folder, cookbook).read()));
    if (std::ranges::count(sinks, SinkType::kStdout, &Sink::type) > 1) {
      return member.error("two sinks would mix their lines on standard output; keep one");
    }
  }
  return sinks;
}

}  // namespace exeat::config

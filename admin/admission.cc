#include "admin/admission.h"

#include <utility>

#include "admin/embedded_files.h"
#include "base/ascii.h"
#include "base/digest.h"

namespace exeat::admin {
namespace {

using Mode = config::Service::Mode;

std::optional<Answer> console_file(std::string_view path) {
  static const std::map<std::string_view, std::string_view> kTypes{
      {"html", "text/html; charset=utf-8"},
      {"css", "text/css; charset=utf-8"},
      {"js", "text/javascript; charset=utf-8"},
      {"svg", "image/svg+xml"}};
  for (const EmbeddedFile& file : console_files()) {
    if (path != (file.name == "index.html" ? "/" : fmt::format("/console/{}", file.name))) continue;
    return Answer{.type = kTypes.at(file.name.substr(file.name.rfind('.') + 1)),
                  .text = std::string(file.text)};
  }
  return std::nullopt;
}

// Digests are compared, so that the time it takes says nothing of a token.
Admission identify(gateway::Gateway& gateway, const Entrance& entrance, std::string_view token) {
  const std::string digest = sha256(token).hex();
  if (const std::shared_ptr<Console> console = entrance.console.lock()) {
    if (digest == sha256(console->token).hex()) {
      return {.role = Role::kConsole, .actor = console->actor};
    }
    if (!console->code.empty() && digest == sha256(console->code).hex()) {
      return {.role = Role::kVisitor};
    }
  }
  const store::TokenRow* const row =
      entrance.mode == Mode::kApi ? gateway.api_tokens().find_by_digest(digest) : nullptr;
  if (row != nullptr && !gateway.workers().gate().is_open()) {
    return {Answer::error(503,
                          "the database has been away for longer than store.grace, so this "
                          "gateway cannot tell whether the token still holds; try another")};
  }
  if (row != nullptr) {
    return {.role = token_role(row->role), .actor = "token " + row->name, .digest = digest};
  }
  return {Answer::error(
      401,
      entrance.mode == Mode::kApi
          ? "the token is missing, unknown or expired; send `Authorization: Bearer TOKEN`, with "
            "one from `exeat token create`"
          : "this link has been used, or is not whole; open the one that `exeat console` printed")};
}

}  // namespace

Admission admit(gateway::Gateway& gateway, const Entrance& entrance,
                const gateway::Http1Head& head) {
  const std::string_view path = std::string_view(head.text).substr(0, head.text.find('?'));
  const bool only_reads = head.method == "GET" || head.method == "HEAD";
  const bool is_probe = path == "/healthz" || path == "/readyz" ||
                        (path == "/metrics" && entrance.mode == Mode::kMetrics);
  if (only_reads && is_probe) return {.role = Role::kAuditor};
  if (entrance.mode == Mode::kMetrics) {
    return {Answer::error(404, "this listener has only /metrics, /healthz and /readyz")};
  }
  if (std::optional<Answer> file = only_reads ? console_file(path) : std::nullopt) {
    return {std::move(file)};
  }
  std::string_view token = head.fields.find("authorization").value_or("");
  const bool is_bearer = equals_ignoring_case(take_until(token, ' '), "bearer");
  return identify(gateway, entrance, is_bearer ? trim(token) : "");
}

}  // namespace exeat::admin

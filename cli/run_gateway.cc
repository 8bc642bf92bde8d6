#include "cli/run_gateway.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/encoding.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/environment_format.h"
#include "cli/on_demand_gateway.h"

namespace exeat::cli {
namespace {

// A gateway that hangs must not keep the supervisor from its sandbox.
constexpr timeval kCallLimit{.tv_sec = 10};

bool has_gone(const admin::Client& client) {
  pollfd entry{.fd = client.fd(), .events = POLLIN};
  return poll(&entry, 1, 0) > 0;
}

// An argument may be any bytes, but JSON must be UTF-8. The sandbox still gets the bytes.
json::value as_text(std::string_view bytes) {
  std::string quoted;
  append_json_string(quoted, bytes);
  return parse_json(quoted).take();
}

json::array as_texts(const std::vector<std::string>& arguments) {
  json::array texts;
  for (const std::string& argument : arguments) texts.push_back(as_text(argument));
  return texts;
}

json::object ending_of(const launcher::Outcome& outcome) {
  using End = launcher::Outcome::End;
  if (outcome.end == End::kExited) return {{"reason", "exited"}, {"exit_status", outcome.status}};
  return {{"reason", outcome.end == End::kTimeout ? "timeout" : "failed"},
          {"exit_status", kRunFailure}};
}

}  // namespace

json::value RunGateway::request_for(std::string_view isolation,
                                    std::string_view accelerator) const {
  json::array secrets;
  for (const RunSecret& secret : secrets_) {
    secrets.push_back(json::object{{"env", secret.variable},
                                   {"hosts", as_texts(secret.hosts)},
                                   {"value", to_base64(secret.value).reveal()}});
  }
  json::object request;
  request["launch"] = json::object{{"isolation", isolation},
                                   {"accelerator", accelerator},
                                   {"allow", as_texts(options_.allow)},
                                   {"presets", as_texts(options_.presets)},
                                   {"secrets", std::move(secrets)},
                                   {"command", as_texts(options_.command)}};
  request["labels"] = labels_of(options_.labels);
  request["marks"] = as_texts(options_.marks);
  if (!options_.profile.empty()) request["profile"] = as_text(options_.profile);
  if (!options_.name.empty()) request["name"] = as_text(options_.name);
  if (!options_.user.empty()) request["user"] = as_text(options_.user);
  return request;
}

Result<launcher::Admission> RunGateway::admit(std::string_view isolation,
                                              std::string_view accelerator) {
  admin::Client& client = client_.emplace(EXEAT_TRY(connect_or_start_gateway(context_)));
  const json::value answer =
      EXEAT_TRY(client.call("POST", "/v1/sandboxes", request_for(isolation, accelerator)));
  EXEAT_TRY(check_marks_taken(options_.marks, answer));
  id_ = text_at(answer, "id");
  name_ = text_at(answer, "name");
  return launcher::Admission{.name = name_,
                             .environment = variables_in(answer),
                             .ca_certificate = text_at(answer, "ca_certificate")};
}

Result<int> RunGateway::attach(int listener, int resolver) {
  return call("attach", json::object{}, std::array{listener, resolver});
}

void RunGateway::end(const launcher::Outcome& outcome) {
  // A gateway that misses this ends the sandbox anyway, on finding its supervisor gone.
  static_cast<void>(call("end", ending_of(outcome)));
  client_.reset();
}

Result<int> RunGateway::call(std::string_view action, const json::value& body,
                             std::span<const int> fds) {
  if (!client_ || has_gone(*client_)) client_ = admin::Client::connect(context_.home);
  if (!client_) return fail("the gateway has gone; see why in {}", context_.home.gateway_log());
  setsockopt(client_->fd(), SOL_SOCKET, SO_RCVTIMEO, &kCallLimit, sizeof kCallLimit);
  const auto answer =
      client_->call("POST", fmt::format("/v1/sandboxes/{}/{}", id_, action), body, fds);
  if (answer) return client_->fd();
  client_.reset();
  return answer.error();
}

}  // namespace exeat::cli

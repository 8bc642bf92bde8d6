// The few calls in which an outpost has a part. All others it passes on as they are.
#include <unistd.h>

#include "admin/outpost/outpost.h"
#include "base/ascii.h"
#include "base/version.h"
#include "gateway/identity/process_identity.h"
#include "gateway/net/socket.h"

namespace exeat::admin {
namespace {

using Finish = std::function<void(Result<>)>;

json::array own_private_paths(const Home& home, const config::Snapshot& config) {
  const config::Central& central = config.central.value();
  std::vector<std::string> paths{home.folder, config.file, central.token_file,
                                 central.identity.key_file};
  std::erase(paths, "");
  return to_json(paths);
}

}  // namespace

Result<Answer> Outpost::handle(Request request, CentralClient& central) {
  std::string_view path = request.target.substr(0, request.target.find('?'));
  const std::string_view body = request.body.reveal();
  if (path == "/v1/gateway") return describe();
  if (path == "/v1/gateway/reload") {
    const Result<> reloaded = on_loop([this](const Finish& done) { done(reload()); });
    return reloaded ? describe() : Answer::error(400, reloaded.error().message);
  }
  if (path == "/v1/gateway/give-way") {
    if (!is_on_demand_) {
      return Answer::error(400, fmt::format("exeat is already running in {} (pid {}); stop it",
                                            lock_.home().folder, getpid()));
    }
    is_giving_way_ = true;
    loop_.post([this] { last_moment_.start(Duration(100)); });
    return describe();
  }
  if (path == "/v1/sandboxes" && request.method == "POST") {
    json::value wish = parse_secret_json(body);
    if (member(wish, "launch") != nullptr) return launch(std::move(wish), central);
  }
  constexpr std::string_view kOfASandbox = "/v1/sandboxes/";
  if (path.starts_with(kOfASandbox) && request.method == "POST") {
    path.remove_prefix(kOfASandbox.size());
    const std::string id(take_until(path, '/'));
    if (path == "attach") return attach(id, std::move(request.fds));
    if (path == "end") return end(id, body, central);
    if (path == "cut-off") detach(id);
  }
  Answer answer = EXEAT_TRY(central.call(request.method, request.target, body));
  if (path == "/v1/launching" && answer.status == 200 && answer.body.is_object()) {
    answer.body.get_object()["private_paths"] = own_private_paths(lock_.home(), *config());
  }
  return answer;
}

Answer Outpost::describe() const {
  const std::shared_ptr<const config::Snapshot> running = config();
  return {200, json::object{{"version", version()},
                            {"pid", getpid()},
                            {"config", running->file},
                            {"revision", running->revision},
                            {"on_demand", is_on_demand_},
                            {"draining", is_giving_way_.load()}}};
}

// The sandbox's token stays here: nothing that runs in it, or boots it, needs one.
Result<Answer> Outpost::launch(json::value body, CentralClient& central) {
  json::value& details = body.get_object()["launch"];
  const std::optional<int64_t> supervisor = integer_at(details, "supervisor");
  if (!supervisor) return Answer::error(400, "a launch needs its `supervisor`");
  details.get_object()["remote"] = true;
  const Secret text = Secret::take(json::serialize(body));
  Answer answer = EXEAT_TRY(central.call("POST", "/v1/sandboxes", text.reveal()));
  if (answer.status != 200) return answer;
  const std::string id = text_at(answer.body, "id");
  const Result<> noted =
      ledger_.add(id, {Secret(view_at(answer.body, "token")),
                       gateway::process_identity(static_cast<pid_t>(*supervisor))});
  if (!noted) {
    EXEAT_TRY(end(id, R"({"reason":"failed"})", central));
    return noted.error();
  }
  answer.body.get_object().erase("token");
  return answer;
}

Result<Answer> Outpost::attach(const std::string& id, std::vector<UniqueFd> fds) {
  if (fds.size() != 2) return fail("pass two descriptors: the TCP listener and the DNS socket");
  EXEAT_TRY(gateway::prepare_passed_sockets(fds[0].get(), fds[1].get()));
  const auto passed = std::make_shared<std::pair<Ledger::Line, std::vector<UniqueFd>>>(
      EXEAT_TRY(ledger_.find(id)), std::move(fds));
  EXEAT_TRY(on_loop([this, id, passed](const Finish& done) {
    auto& [line, sockets] = *passed;
    relay_.attach(id, std::move(line.token), std::move(sockets[0]), std::move(sockets[1]));
    done({});
  }));
  return Answer{200, json::object()};
}

void Outpost::detach(const std::string& id) {
  static_cast<void>(on_loop([this, id](const Finish& done) {
    relay_.detach(id);
    done({});
  }));
}

Result<Answer> Outpost::end(const std::string& id, std::string_view body, CentralClient& central) {
  detach(id);
  Answer answer = EXEAT_TRY(central.call("POST", fmt::format("/v1/sandboxes/{}/end", id), body));
  if (answer.status == 200 || answer.status == 404) ledger_.remove(id);
  return answer;
}

}  // namespace exeat::admin

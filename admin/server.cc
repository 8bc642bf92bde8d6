#include "admin/server.h"

#include <unistd.h>

#include <utility>

#include "base/unix_socket.h"

namespace exeat::admin {

Result<std::unique_ptr<Server>> Server::open(gateway::EventLoop& loop, gateway::Gateway& gateway,
                                             Self self) {
  UniqueFd listener = EXEAT_TRY(listen_unix(gateway.home().admin_socket()));
  auto server = std::make_unique<Server>(loop, gateway, std::move(self), std::move(listener));
  EXEAT_TRY(server->services_.prepare(gateway.config()))();
  gateway.prepare_services_with(std::bind_front(&Services::prepare, &server->services_));
  return server;
}

Server::Server(gateway::EventLoop& loop, gateway::Gateway& gateway, Self self, UniqueFd listener)
    : loop_(loop),
      gateway_(gateway),
      self_(std::move(self)),
      services_(loop, gateway, std::bind_front(&Server::accept, this)),
      jobs_(loop),
      connections_(loop),
      acceptor_(loop, std::move(listener),
                [this](UniqueFd socket) { accept(std::move(socket), {}); }) {}

Server::~Server() {
  gateway_.prepare_services_with({});
  unlink(gateway_.home().admin_socket().c_str());
  loop_.delete_retired();
}

// Those who have shown no token make room for whoever comes next, the oldest first.
void Server::accept(UniqueFd socket, Entrance entrance) {
  size_t on_tcp = 0;
  Connection* oldest = nullptr;
  for (Connection* const each :
       entrance.mode ? connections_.members() : std::vector<Connection*>()) {
    if (!each->is_local()) ++on_tcp;
    if (each->stranger_since() &&
        (oldest == nullptr || each->stranger_since() < oldest->stranger_since())) {
      oldest = each;
    }
  }
  if (on_tcp >= kMaxTcpConnections) {
    if (oldest == nullptr) return;
    oldest->abort();
  }
  connections_.add(std::make_unique<Connection>(*this, std::move(socket), std::move(entrance)));
}

Handle<Job> Server::start_job(Delegation command, const Handle<Connection>& connection,
                              const std::string& actor) {
  if (jobs_.members().size() >= kMaxJobs) {
    connection.get()->answer(
        Answer::error(429, fmt::format("{} commands and streams are running through the API, which "
                                       "is the limit; try again when one has ended",
                                       kMaxJobs)));
    return {};
  }
  Job& job = jobs_.add(std::make_unique<Job>(jobs_, std::move(command), connection, actor));
  Handle<Job> handle = job.handle();
  job.start(loop_, self_);
  return handle;
}

const std::string* Server::actor_behind(pid_t process) const {
  for (const Job* const job : jobs_.members()) {
    if (process != 0 && job->pid() == process) return &job->actor();
  }
  return nullptr;
}

}  // namespace exeat::admin

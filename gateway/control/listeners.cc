#include "gateway/control/listeners.h"

#include <fcntl.h>

#include <cerrno>

#include "gateway/net/socket.h"

namespace exeat::gateway {
namespace {

Result<UniqueFd> duplicate(const UniqueFd& socket) {
  UniqueFd copy(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) return fail("cannot share a listener: {}; raise ulimit -n", errno_text(errno));
  return copy;
}

Door::Identity identity_of(const config::Listener& listener) {
  if (listener.profile.empty()) return Door::Identity::kToken;
  return listener.is_one_sandbox ? Door::Identity::kListener : Door::Identity::kSourceAddress;
}

Result<DoorPlan> door_of(const config::Listener& listener) {
  DoorPlan door{.is_proxy = listener.mode == config::Listener::Mode::kProxy,
                .identity = identity_of(listener),
                .address = listener.address,
                .balancers = listener.balancers,
                .is_secure = listener.is_secure,
                .client_roots = listener.client_roots};
  if (listener.identity.certificate_file.empty()) return door;
  door.key_pair = EXEAT_TRY(listener.identity.read());
  const Result<Door> trial = door.build();
  return trial ? Result<DoorPlan>(std::move(door)) : listener.identity.blame(trial.error());
}

}  // namespace

Result<std::shared_ptr<const tls::Leaf>> read_leaf(const config::KeyPair& files) {
  if (files.certificate_file.empty()) return nullptr;
  auto leaf = tls::Leaf::parse(EXEAT_TRY(files.read()));
  return leaf ? std::move(leaf) : files.blame(leaf.error());
}

Result<> Listeners::keep_or_open(const SocketAddress& address,
                                 Result<UniqueFd> (*open)(const SocketAddress&),
                                 const Sockets& running, Sockets& next) {
  const auto kept = running.find(address);
  UniqueFd socket =
      EXEAT_TRY(kept != running.end() ? duplicate(kept->second.socket) : open(address));
  UniqueFd copy = EXEAT_TRY(duplicate(socket));
  next.emplace(address, Open{std::move(socket), std::move(copy)});
  return {};
}

Result<Listeners> Listeners::prepare(const std::vector<config::Listener>& wanted) const {
  Listeners next;
  next.settings_ = wanted;
  for (const config::Listener& listener : wanted) {
    next.doors_.push_back(EXEAT_TRY(door_of(listener)));
    EXEAT_TRY(keep_or_open(listener.address, listen_tcp, tcp_, next.tcp_));
    if (listener.dns) EXEAT_TRY(keep_or_open(*listener.dns, listen_udp, udp_, next.udp_));
  }
  return next;
}

Result<> Listeners::replace_with(Listeners next, Workers& workers) {
  for (const config::Listener& listener : settings_) {
    workers.stop_listening(listener.address.to_string());
  }
  *this = std::move(next);
  for (size_t i = 0; i < settings_.size(); ++i) {
    const config::Listener& listener = settings_[i];
    const orders::Listen order{
        listener.address.to_string(), std::move(doors_[i]),
        std::move(tcp_.at(listener.address).copy_for_workers),
        listener.dns ? std::move(udp_.at(*listener.dns).copy_for_workers) : UniqueFd()};
    EXEAT_TRY(workers.listen(order));
  }
  return {};
}

}  // namespace exeat::gateway

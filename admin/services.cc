#include "admin/services.h"

#include <array>
#include <tuple>
#include <utility>

#include "base/diagnostics.h"
#include "gateway/net/socket.h"

namespace exeat::admin {
namespace {

using Mode = config::Service::Mode;

}  // namespace

Result<std::function<void()>> Services::prepare(const config::Snapshot& config) {
  Listeners next;
  std::map<SocketAddress, std::pair<Mode, std::shared_ptr<const tls::Leaf>>> settings;
  for (const config::Service& service : config.services) {
    if (gateway_.role() != gateway::Gateway::Role::kServer) break;
    if (service.mode == Mode::kApi && !tls_) {
      tls_ = EXEAT_TRY(tls::Interceptor::create(tls::Interceptor::Protocols::kHttp1Only));
    }
    settings[service.address].first = service.mode;
    settings[service.address].second = EXEAT_TRY(gateway::read_leaf(service.identity));
    const auto kept = listeners_.find(service.address);
    const auto& listener = next[service.address] =
        kept != listeners_.end() ? kept->second : std::make_shared<Listener>();
    if (!listener->acceptor) listener->socket = EXEAT_TRY(gateway::listen_tcp(service.address));
  }
  return [this, next, settings] {
    listeners_ = next;
    for (const auto& [address, listener] : listeners_) {
      std::tie(listener->mode, listener->leaf) = settings.at(address);
      if (listener->acceptor) continue;
      listener->acceptor = std::make_unique<gateway::Acceptor>(
          loop_, std::move(listener->socket),
          [this, own = std::weak_ptr(listener)](UniqueFd socket) {
            accept(std::move(socket), own.lock());
          });
    }
  };
}

void Services::accept(UniqueFd socket, const std::shared_ptr<Listener>& listener) {
  Entrance entrance{listener->mode, listener};
  if (listener->mode == Mode::kApi) {
    Result<std::unique_ptr<tls::Session>> session = tls_->accept("api");
    if (!session) return report(session.error().message);
    entrance.session = std::move(*session);
    entrance.certifier = [this, leaf = listener->leaf](const Host& host) {
      return leaf ? leaf : sign(host);
    };
  }
  accept_(std::move(socket), std::move(entrance));
}

Result<std::shared_ptr<const tls::Leaf>> Services::sign(const Host& host) {
  const auto& signer = gateway_.authorities().signer;
  if (std::exchange(signer_, signer) != signer) leaves_.clear();
  if (auto leaf = leaves_.find(host, wall_now())) return leaf;
  const auto chain = EXEAT_TRY(signer->certify(host, tls_->public_key(), wall_now()));
  auto leaf = EXEAT_TRY(tls_->make_leaf(chain));
  leaves_.insert(host, leaf);
  return leaf;
}

Result<std::shared_ptr<Console>> Services::open_console(uint16_t port, const std::string& actor) {
  UniqueFd socket =
      EXEAT_TRY(gateway::listen_tcp({IpAddress(std::to_array<uint8_t>({127, 0, 0, 1})), port}));
  const SocketAddress address = gateway::local_address(socket.get()).value_or(SocketAddress());
  auto console = std::make_shared<Console>([this, address] {
    std::erase(consoles_, address);
    if (const Result<> guarded = gateway_.guard(consoles_); !guarded) {
      report(guarded.error().message);
    }
  });
  consoles_.push_back(address);
  EXEAT_TRY(gateway_.guard(consoles_));
  console->address = address;
  console->actor = actor + " (console)";
  console->acceptor = std::make_unique<gateway::Acceptor>(
      loop_, std::move(socket), [this, own = std::weak_ptr(console)](UniqueFd accepted) {
        accept_(std::move(accepted), {Mode::kConsole, own, own});
      });
  return console;
}

}  // namespace exeat::admin

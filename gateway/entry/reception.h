#pragma once

#include <functional>
#include <list>

#include "gateway/entry/door.h"
#include "gateway/exchange/exchange.h"
#include "gateway/identity/issuer_keys.h"
#include "gateway/identity/roster.h"
#include "gateway/keys/leaves.h"

namespace exeat::gateway {

class ClientConnection;

// What the client connections of one worker share.
struct Reception {
  // Null if there is no such sandbox, and none could be registered.
  using Identified = std::function<void(std::shared_ptr<const Standing>)>;

  // For a door that takes no tokens. It calls back at once, unless the sandbox is a new one.
  void identify(const Door& door, const IpAddress& source, const Identified& identified) const;

  ExchangeServices& services;
  const Roster& roster;
  IssuerKeys& issuer_keys;
  const tls::Interceptor& interceptor;
  Leaves& leaves;
  OwnedSet<ClientConnection>& connections;
  // Connections that are charged to no sandbox, oldest first: not yet identified, over their
  // limit, or of a sandbox that has ended. Past the bound the oldest is closed.
  size_t max_strangers;
  std::list<ClientConnection*> strangers;
  bool is_closing_up = false;
};

}  // namespace exeat::gateway

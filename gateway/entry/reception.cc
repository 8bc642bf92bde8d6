#include "gateway/entry/reception.h"

namespace exeat::gateway {

void Reception::identify(const Door& door, const IpAddress& source,
                         const Identified& identified) const {
  if (door.identity == Door::Identity::kNamespace) return identified(roster.find(door.sandbox_key));
  const IpAddress counted = door.identity == Door::Identity::kListener ? IpAddress() : source;
  const std::string key = address_key(door.address, counted);
  if (std::shared_ptr<const Standing> known = roster.find(key)) return identified(std::move(known));
  services.registrar.enrol(door.address, counted, [this, key, identified] {
    services.loop.post([this, key, identified] { identified(roster.find(key)); });
  });
}

}  // namespace exeat::gateway

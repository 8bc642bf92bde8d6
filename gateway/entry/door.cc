#include "gateway/entry/door.h"

namespace exeat::gateway {

Result<Door> DoorPlan::build() const {
  Door door{is_proxy, identity, address, sandbox_key, balancers};
  if (!is_secure) return door;
  if (!key_pair.empty()) door.leaf = EXEAT_TRY(tls::Leaf::parse(key_pair));
  door.tls =
      EXEAT_TRY(tls::Interceptor::create(tls::Interceptor::Protocols::kHttp1Only, client_roots));
  return door;
}

}  // namespace exeat::gateway

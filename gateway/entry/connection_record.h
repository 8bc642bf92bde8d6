#pragma once

#include <memory>
#include <string>

#include "gateway/exchange/exchange.h"

namespace exeat::gateway {

struct ConnectionFault {
  std::optional<IpAddress> source;
  std::string host;
  Reason reason;
  std::string detail;
};

// Records a fault that no request record covers. `standing` may be null and `host` empty; the host
// is the sandbox's own text, and is masked.
void record_connection(ExchangeServices& services, const std::shared_ptr<const Standing>& standing,
                       const ConnectionFault& fault);

}  // namespace exeat::gateway

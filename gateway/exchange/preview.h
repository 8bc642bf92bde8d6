#pragma once

#include <string_view>

#include "gateway/exchange/trail.h"
#include "gateway/identity/petition.h"

namespace exeat::gateway {

// All of a petition that describes its request. `body` is the whole of what would be sent.
Petition petition_for(const RequestHead& head, std::string_view body, const Fields& trailers,
                      const Trail& trail, const inspect::Inspector& inspector);

}  // namespace exeat::gateway

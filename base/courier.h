#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/http_message.h"
#include "base/pinned.h"
#include "base/result.h"
#include "base/secret.h"
#include "base/url.h"

namespace exeat {

// A request of exeat's own, to a place that an operator has named.
struct Call {
  std::string method = "GET";
  Url url;
  Fields fields;
  std::vector<std::pair<std::string, Secret>> secret_fields;
  Secret body;
  // For the cloud's metadata server, which nothing else may reach.
  bool asks_metadata = false;
  // The least time that it gets, whatever the config says.
  Duration patience{};
  // If so, it gets no more than that either.
  bool has_own_deadline = false;
};

struct CallAnswer {
  uint16_t status = 0;
  Fields fields;
  Secret body;

  bool is_success() const { return status / 100 == 2; }
};

// Makes such requests for the folders below the gateway.
class Courier : Pinned {
 public:
  virtual ~Courier() = default;

  // Blocks until there is an answer or the time is up, so it is for errands and never for a loop.
  // It sends the request at most once, and follows no redirect.
  virtual Result<CallAnswer> call(const Call& call) = 0;
};

}  // namespace exeat

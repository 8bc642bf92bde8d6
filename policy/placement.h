#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/http_message.h"
#include "base/result.h"
#include "base/secret.h"
#include "policy/decision.h"
#include "policy/slot.h"

namespace exeat::policy {

struct ForeignCredential {
  // "the Authorization header", "the query key 'key'": never the value.
  std::string place;
};

// For an allowed request whose rule names a credential: takes out of `head` the headers that get
// the secret, and whatever else the rule drops. No slot means that it leaves without the secret.
// After an error, and for any other decision, `head` is as it was.
Result<std::vector<Slot>, ForeignCredential> place_credential(const Decision& decision,
                                                              const Host& host, RequestHead& head);

// Takes out of a request's trailers the fields that policy judges in a head, since some origins
// merge the two.
void drop_judged_fields(const Rule& rule, Fields& trailers);

}  // namespace exeat::policy

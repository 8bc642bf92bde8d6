#pragma once

#include "base/http_message.h"
#include "config/snapshot.h"
#include "gateway/http/stream.h"
#include "policy/credential.h"

namespace exeat::gateway {

// For SDKs that insist on fetching a token themselves. They get the placeholder, which the gateway
// swaps as usual, and nothing leaves.

// As an OAuth token endpoint would.
void send_placeholder_token(ClientStream& client, const RequestHead& request,
                            const policy::Credential& credential);

// As Google's metadata server would, for a request to our own page. False if the request is not
// for that, or the profile has no credential of Google's.
bool send_google_metadata(ClientStream& client, const RequestHead& request,
                          const config::Profile& profile);

}  // namespace exeat::gateway

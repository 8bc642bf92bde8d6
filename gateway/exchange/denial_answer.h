#pragma once

#include <string_view>

#include "gateway/denial.h"
#include "gateway/exchange/cargo.h"
#include "gateway/http/stream.h"
#include "policy/body/json_rpc.h"

namespace exeat::gateway {

Denial denial_for(const Violation& violation);

// Answers in the form that this client shows to its user. `subject` is "GET host/path", masked, or
// empty if the request could not be read. `callers`, if there are any, each get an error.
void send_denial(ClientStream& client, const RequestHead& request, std::string_view subject,
                 std::string_view request_id, const Denial& denial,
                 const policy::RpcCallers* callers = nullptr);
// Ends an answer that has begun, if its protocol has a way to say why.
void send_last_words(ClientStream& client, Cargo cargo, std::string_view subject,
                     const Denial& denial);

// "GET host/path is not allowed ..."
std::string whole_message(std::string_view subject, const Denial& denial);
ResponseHead denial_head(uint16_t status, std::string_view request_id, const Denial& denial);
// Adds the type and length to `head`.
void send_document(ClientStream& client, const RequestHead& request, ResponseHead head,
                   std::string_view type, std::string_view text);

}  // namespace exeat::gateway

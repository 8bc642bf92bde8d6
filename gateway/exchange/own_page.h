#pragma once

#include "gateway/exchange/trail.h"
#include "gateway/http/stream.h"

// http://exeat.internal/, where a sandbox reads what it may reach, and why it was refused. It
// grants nothing.
namespace exeat::gateway {

bool is_own_page(const Target& target);
void note_for_own_page(const Sandbox& sandbox, const Trail& trail, const Denial& denial);
void send_own_page(ClientStream& client, const RequestHead& request, const Standing& standing);

}  // namespace exeat::gateway

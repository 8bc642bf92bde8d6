#pragma once

#include <string_view>

#include "base/http_message.h"
#include "base/result.h"
#include "policy/body/act.h"

namespace exeat::policy {

// GraphQL over HTTP: JSON, a batch of it, application/graphql, a form, or the query of a GET. A GET
// with no query has no acts. Errors quote nothing.
Result<Acts> read_graphql(const RequestHead& head, std::string_view body);

}  // namespace exeat::policy

#pragma once

#include <string_view>

#include "base/host.h"
#include "base/http_message.h"
#include "base/result.h"

// A model's provider is a safe outlet only for requests that keep it from reaching anybody else.
// Each error says how a request could, or why that cannot be told, and quotes nothing.
namespace exeat::policy {

struct Provider;

// Null for a host whose API we do not know.
const Provider* provider_at(const Host& host);

// True if the body has to pass check_provider_body() as well.
Result<bool> check_provider_head(const Provider& provider, const RequestHead& head);
Result<> check_provider_body(const Provider& provider, const RequestHead& head,
                             std::string_view body);

}  // namespace exeat::policy

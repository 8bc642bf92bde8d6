#include "policy/slot.h"

#include "base/ascii.h"
#include "base/encoding.h"

namespace exeat::policy {
namespace {

Secret basic(std::initializer_list<std::string_view> pair) {
  return Secret::join({"Basic ", to_base64(Secret::join(pair)).reveal()});
}

}  // namespace

Secret Slot::render(const Secret& value) const {
  const std::string_view secret = value.reveal();
  switch (form_) {
    case Form::kFormat: return Secret::join({credential_->prefix, secret, credential_->suffix});
    case Form::kBare: return Secret(secret);
    case Form::kAfterScheme: return Secret::join({client_text_, " ", secret});
    case Form::kBasicUser: return basic({secret, ":", client_text_});
    case Form::kBasicPassword:
      return basic({configured_user_ != nullptr ? *configured_user_ : client_text_, ":", secret});
    case Form::kBasicBoth: return basic({secret, ":", secret});
    case Form::kBasicAlone: return basic({secret});
    case Form::kQuery:
    case Form::kSignature: break;
  }
  return {};
}

Secret Slot::render_target(std::string_view target, const Secret& value) const {
  const std::string& placeholder = credential_->placeholder;
  const std::string wanted = credential_->query_key + '=' + placeholder;
  std::string_view query = target;
  take_until(query, '?');
  while (!query.empty()) {
    const std::string_view parameter = take_until(query, '&');
    if (parameter != wanted) continue;
    const size_t end = parameter.data() - target.data() + parameter.size();
    return Secret::join({target.substr(0, end - placeholder.size()),
                         Secret::take(percent_encode(value.reveal())).reveal(),
                         target.substr(end)});
  }
  return {};
}

}  // namespace exeat::policy

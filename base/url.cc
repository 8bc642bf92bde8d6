#include "base/url.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/encoding.h"

namespace exeat {

std::optional<Url> Url::parse(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c < '\x7F' && c != '#' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) return std::nullopt;
  Url url;
  if (starts_with_ignoring_case(text, "http://")) {
    url.scheme = Scheme::kHttp;
  } else if (!starts_with_ignoring_case(text, "https://")) {
    return std::nullopt;
  }
  text.remove_prefix(text.find("//") + 2);
  const std::string_view host = text.substr(0, text.find_first_of("/?"));
  const std::optional<Authority> authority = Authority::parse(host, default_port(url.scheme));
  if (!authority) return std::nullopt;
  url.authority = *authority;
  text.remove_prefix(host.size());
  url.target += text.substr(text.starts_with('/') ? 1 : 0);
  return url;
}

Url Url::below(std::string_view more) const {
  std::string_view base = path();
  if (base.ends_with('/')) base.remove_suffix(1);
  return {scheme, authority, std::string(base).append(more)};
}

std::string Url::to_string() const {
  return std::string(scheme_name(scheme)) + "://" + authority.to_string(default_port(scheme)) +
         target;
}

bool Url::is_loopback() const {
  const std::string& host = authority.host.text();
  return host == "::1" || (authority.host.is_address() && host.starts_with("127."));
}

void Form::add(std::string_view name, std::string_view value) {
  if (value.empty()) return;
  const Secret encoded = Secret::take(percent_encode(value));
  text_ = Secret::join(
      {text_.reveal(), text_.empty() ? "" : "&", percent_encode(name), "=", encoded.reveal()});
}

std::string form_decode(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decode(spaced);
}

std::optional<std::string> form_value(std::string_view form, std::string_view name) {
  while (!form.empty()) {
    std::string_view value = take_until(form, '&');
    if (form_decode(take_until(value, '=')) == name) return form_decode(value);
  }
  return std::nullopt;
}

}  // namespace exeat

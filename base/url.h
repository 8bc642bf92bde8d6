#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/host.h"
#include "base/http_message.h"
#include "base/secret.h"

namespace exeat {

struct Url {
  Scheme scheme = Scheme::kHttps;
  Authority authority;
  // The path and query.
  std::string target = "/";

  // http:// or https://, in ASCII, with no user, fragment or space.
  static std::optional<Url> parse(std::string_view text);

  // With `more`, which starts with a slash, after its path.
  Url below(std::string_view more) const;
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  std::string to_string() const;
  bool is_loopback() const;
  bool operator==(const Url&) const = default;
};

// Builds an application/x-www-form-urlencoded text, which may hold secrets.
class Form {
 public:
  // Leaves out a name with an empty value.
  void add(std::string_view name, std::string_view value);
  Secret text() const { return Secret(text_.reveal()); }

 private:
  Secret text_;
};

// For a name or a value in a form or a query.
std::string form_decode(std::string_view text);
// The first value under `name`, decoded.
std::optional<std::string> form_value(std::string_view form, std::string_view name);

}  // namespace exeat

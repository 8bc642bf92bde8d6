#include "policy/placement.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/ascii.h"
#include "base/encoding.h"
#include "policy/header_name.h"
#include "policy/query_keys.h"

namespace exeat::policy {
namespace {

// Longer than any real scheme, and shorter than the keys that a sandbox might pass off as one.
constexpr size_t kMaxSchemeLength = 24;

const std::array<std::string, 5>& authentication_headers() {
  static const std::array<std::string, 5> kNames{"Authorization", "x-api-key", "api-key",
                                                 "x-goog-api-key", "private-token"};
  return kNames;
}

const std::string& authorization() { return authentication_headers().front(); }

const std::array<std::string, 2>& aws_token_headers() {
  static const std::array<std::string, 2> kNames{"X-Amz-Security-Token", "X-Amz-S3session-Token"};
  return kNames;
}

// A header's value as "[scheme ]token".
struct Presented {
  std::string_view scheme;
  std::string_view token;

  explicit Presented(std::string_view value) : token(value) {
    const auto* const gap =
        std::ranges::find_if(value, [](char c) { return c == ' ' || c == '\t'; });
    const std::string_view first(value.begin(), gap);
    if (gap == value.end() || first.size() > kMaxSchemeLength || !is_token(first)) return;
    scheme = first;
    token = trim(value.substr(first.size()));
  }

  // "user:password"; empty unless this is Basic.
  std::string basic_pair() const {
    return equals_ignoring_case(scheme, "Basic") ? from_base64(token).value_or("") : "";
  }
};

bool has_placeholder_in_basic(const Presented& presented) {
  const std::string pair = presented.basic_pair();
  std::string_view password = pair;
  const std::string_view user = take_until(password, ':');
  return is_placeholder(user) || is_placeholder(password);
}

}  // namespace

// The work of place_credential() on one request.
class Placement {
 public:
  Placement(const Rule& rule, const Host& host)
      : rule_(rule), credential_(*rule.credential), basic_user_(credential_.basic_user_on(host)) {}

  Result<std::vector<Slot>, ForeignCredential> apply(RequestHead& head) && {
    if (rule_.foreign == Foreign::kDeny) {
      if (std::optional<std::string> place = find_foreign(head)) {
        return ForeignCredential{std::move(*place)};
      }
    }
    // From the back, so that a removal moves no field that is still to come.
    for (size_t i = head.fields.size(); i-- > 0;) {
      if (takes_out(head.fields[i])) head.fields.remove_at(i);
    }
    if (signs()) take_presignature(head);
    if (rule_.foreign == Foreign::kReplace) remove_foreign_keys(head, credential_);
    if (!credential_.query_key.empty()) place_in_query(head);
    if (slots_.empty() && !keeps_its_own_ && !credential_.header.empty()) add_default_slot();
    if (signs() && !slots_.empty()) {
      for (const std::string& token : aws_token_headers()) head.fields.remove(token);
      head.fields.remove("x-amz-date");
    }
    return std::move(slots_);
  }

 private:
  using Form = Slot::Form;

  struct Swap {
    Form form;
    std::string client_text;
    std::shared_ptr<const AwsScope> aws_scope;
  };

  bool signs() const { return credential_.use == Credential::Use::kSign; }

  // Our spelling of a header that carries credentials; null for any other.
  const std::string* known_header(std::string_view name) const {
    if (is_same_header(name, credential_.header)) return &credential_.header;
    for (const std::string& known : authentication_headers()) {
      if (is_same_header(name, known)) return &known;
    }
    if (!signs()) return nullptr;
    for (const std::string& known : aws_token_headers()) {
      if (is_same_header(name, known)) return &known;
    }
    return nullptr;
  }

  // Whether the secret may go in `header`, one that known_header() gave.
  bool is_own(const std::string& header) const {
    return credential_.goes_anywhere() || &header == &credential_.header ||
           (basic_user_ != nullptr && &header == &authorization());
  }

  std::optional<Swap> find_swap(std::string_view value) const {
    // A key that signs is never sent, whatever form the placeholder comes in.
    if (signs()) return signature_for(aws_scope_in_header(value));
    if (credential_.takes(value)) return Swap{Form::kBare, {}};
    if (is_in_format(value)) return Swap{Form::kFormat, {}};
    const Presented presented(value);
    if (credential_.takes(presented.token)) {
      return Swap{Form::kAfterScheme, std::string(presented.scheme)};
    }
    return find_swap_in_basic(presented.basic_pair());
  }

  std::optional<Swap> signature_for(std::optional<AwsScope> scope) const {
    if (!scope || (!credential_.takes(scope->key_id) && rule_.foreign != Foreign::kReplace)) {
      return std::nullopt;
    }
    std::string chosen = scope->region + scope->service;
    return Swap{Form::kSignature, std::move(chosen), std::make_shared<AwsScope>(std::move(*scope))};
  }

  bool is_in_format(std::string_view value) const {
    const std::string& prefix = credential_.prefix;
    const std::string& suffix = credential_.suffix;
    return value.size() == prefix.size() + credential_.placeholder.size() + suffix.size() &&
           value.starts_with(prefix) && value.ends_with(suffix) &&
           value.substr(prefix.size()).starts_with(credential_.placeholder);
  }

  std::optional<Swap> find_swap_in_basic(std::string_view pair) const {
    if (credential_.takes(pair)) return Swap{Form::kBasicAlone, {}};
    std::string_view password = pair;
    const std::string_view user = take_until(password, ':');
    if (credential_.takes(user) && credential_.takes(password)) return Swap{Form::kBasicBoth, {}};
    if (credential_.takes(user)) return Swap{Form::kBasicUser, std::string(password)};
    if (credential_.takes(password)) return Swap{Form::kBasicPassword, std::string(user)};
    return std::nullopt;
  }

  bool is_foreign(const std::string& header, std::string_view value) const {
    if (value.empty() || is_same_header(header, "cookie")) return false;
    if (&header == &credential_.header) return !find_swap(value);
    const Presented presented(value);
    return !is_placeholder(presented.token) && !has_placeholder_in_basic(presented) &&
           !(is_own(header) && find_swap(value));
  }

  std::optional<std::string> find_foreign(const RequestHead& head) const {
    for (const Field field : head.fields) {
      const std::string* const header = known_header(field.name);
      if (header != nullptr && is_foreign(*header, field.value)) {
        return fmt::format("the {} header", *header);
      }
    }
    const std::string_view key = find_foreign_key(head.query(), credential_);
    if (key.empty()) return std::nullopt;
    return fmt::format("the query key '{}'", key);
  }

  // Whether the field must leave the head. One that holds the placeholder leaves a slot behind.
  bool takes_out(Field field) {
    const bool keeps = rule_.foreign == Foreign::kKeep;
    const std::string* const header = known_header(field.name);
    if (header == nullptr) return !keeps && is_same_header(field.name, "cookie");
    if (!is_own(*header)) return !keeps && !is_harmless(field.value);
    if (std::optional<Swap> swap = find_swap(field.value)) {
      add_slot(*header, std::move(*swap));
      return true;
    }
    if (credential_.goes_anywhere()) return !keeps && !is_harmless(field.value);
    if (!keeps || field.value.empty()) return true;
    keeps_its_own_ = true;
    return false;
  }

  // A placeholder inside Basic is not harmless, since the other half could be somebody's key.
  static bool is_harmless(std::string_view value) {
    return value.empty() || is_placeholder(Presented(value).token);
  }

  void take_presignature(RequestHead& head) {
    std::optional<AwsScope> scope = aws_scope_in_query(head.query());
    if (!scope) return;
    std::optional<Swap> swap = signature_for(std::move(scope));
    if (!swap || keeps_its_own_) {
      keeps_its_own_ = slots_.empty();
      return;
    }
    remove_presignature(head);
    if (slots_.empty()) add_slot(credential_.header, std::move(*swap));
  }

  void place_in_query(RequestHead& head) {
    const std::string& key = credential_.query_key;
    if (has_other_value_in(head.query(), key)) {
      keeps_its_own_ = true;
    } else if (credential_.header.empty() || has_placeholder_in(head.query(), key)) {
      set_key(head, key, credential_.placeholder);
      add_slot(key, {Form::kQuery, {}});
    }
  }

  // A repeated header gets the secret once, in the form that came first.
  Slot& add_slot(const std::string& header, Swap swap) {
    std::erase_if(slots_, [&](const Slot& slot) { return slot.header_ == &header; });
    Slot slot;
    slot.credential_ = rule_.credential;
    slot.header_ = &header;
    slot.form_ = swap.form;
    slot.client_text_ = std::move(swap.client_text);
    slot.aws_scope_ = std::move(swap.aws_scope);
    return *slots_.insert(slots_.begin(), std::move(slot));
  }

  void add_default_slot() {
    if (signs()) {
      add_slot(credential_.header, {Form::kSignature, {}, std::make_shared<AwsScope>()});
    } else if (basic_user_ == nullptr) {
      add_slot(credential_.header, {Form::kFormat, {}});
    } else {
      add_slot(authorization(), {Form::kBasicPassword, {}}).configured_user_ = basic_user_;
    }
  }

  const Rule& rule_;
  const Credential& credential_;
  const std::string* basic_user_;
  std::vector<Slot> slots_;
  bool keeps_its_own_ = false;
};

Result<std::vector<Slot>, ForeignCredential> place_credential(const Decision& decision,
                                                              const Host& host, RequestHead& head) {
  const bool names_credential =
      decision.outcome == Decision::Outcome::kAllow && decision.rule->credential != nullptr;
  // A config cannot hold a rule for a host outside its credential's. This is the second lock.
  if (!names_credential || !decision.rule->credential->may_go_to(host)) return std::vector<Slot>();
  return Placement(*decision.rule, host).apply(head);
}

void drop_judged_fields(const Rule& rule, Fields& trailers) {
  for (size_t i = trailers.size(); i-- > 0;) {
    const std::string_view name = trailers[i].name;
    const auto is_named = [name](std::string_view other) { return is_same_header(name, other); };
    if (is_method_override(name) || std::ranges::any_of(authentication_headers(), is_named) ||
        (rule.credential && is_named(rule.credential->header))) {
      trailers.remove_at(i);
    }
  }
}

}  // namespace exeat::policy

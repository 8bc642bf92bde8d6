#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/courier.h"
#include "base/json.h"
#include "base/key_holder.h"

namespace exeat::vault {

// What a provider or a source gives.
struct Token {
  Secret value;
  // With `value`, the three parts of an AWS key.
  std::string key_id;
  Secret session;
  // When it stops working, if that is known.
  std::optional<WallTime> expires;
  // The longest that it is used for.
  std::optional<Duration> cache;
  // False for a secret that was only read.
  bool is_minted = true;
  // Where to send DELETE, with the token, when its sandbox ends.
  std::string revoke_url;
};

// All that a provider may use, for one piece of work. Its calls block. It keeps each secret that it
// has handed out, so that the views stay valid, and so that an error can be cleaned of them.
class Minting : Pinned {
 public:
  class Supplier {
   public:
    // The newest version, from the vault or from its source. Absent if it is not set.
    virtual Result<std::optional<SecretVersion>> look_up(const SecretRef& secret,
                                                         const std::string& sandbox) = 0;

   protected:
    ~Supplier() = default;
  };

  Minting(Supplier& supplier, Courier& courier, std::string sandbox, std::stop_token stopping);

  // Who is asking; may be empty.
  const std::string& sandbox() const { return sandbox_; }
  const std::stop_token& stopping() const { return stopping_; }

  // Both fail if it has expired. The second gives null if it is not set.
  Result<std::string_view> secret(const SecretRef& ref);
  Result<const SecretVersion*> secret_if_set(const SecretRef& ref);
  // For a secret that is made along the way.
  std::string_view keep(Secret secret);

  Result<CallAnswer> call(const Call& call);
  // For an answer that should be JSON. An error has the reason that the server gave.
  Result<json::value> call_for_json(Call call);

  // What has been handed out, and asked for.
  const std::deque<SecretVersion>& secrets() const { return secrets_; }
  const std::vector<SecretRef>& inputs() const { return inputs_; }
  // How long the latest answer asked us to stay away.
  Duration retry_after() const { return retry_after_; }

 private:
  Supplier& supplier_;
  Courier& courier_;
  std::string sandbox_;
  std::stop_token stopping_;
  std::deque<SecretVersion> secrets_;
  std::vector<SecretRef> inputs_;
  Duration retry_after_{};
};

Call form_post(const Url& url, const Form& form);
Call json_post(const Url& url, const json::value& body);
void add_bearer(Call& call, std::string_view token);

// Retry-After, or else GitHub's time for a quota that is used up.
Duration retry_after_in(const Fields& fields);

// "HOST answered 400: REASON".
Error answered(const Url& url, uint16_t status, std::string_view reason);
// The same, from the shapes of error that providers use.
Error refusal(const Url& url, uint16_t status, const json::value& body);

// `exeat secret set` with the name and the user.
std::string set_command(const SecretRef& ref);
Error not_set(const SecretRef& ref);
Error has_expired(const SecretRef& ref, WallTime time);
// Empty for a secret that is not a person's.
std::string user_of(const SecretRef& ref);

}  // namespace exeat::vault

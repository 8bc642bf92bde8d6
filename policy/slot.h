#pragma once

#include <memory>
#include <string>

#include "base/secret.h"
#include "policy/aws_request.h"
#include "policy/credential.h"

namespace exeat::policy {

// A place in a request that waits for its secret. Only place_credential() makes one, so holding one
// is proof that a rule allowed this credential on this request.
class Slot {
 public:
  const Credential& credential() const { return *credential_; }
  bool is_in_query() const { return form_ == Form::kQuery; }
  // Null unless the request is to be signed. Its members are empty if the client signed nothing.
  const AwsScope* aws_scope() const { return aws_scope_.get(); }
  // Not for the query.
  const std::string& header() const { return *header_; }
  // What the sandbox chose to stand beside the secret: a scheme, or the other half of Basic.
  const std::string& client_text() const { return client_text_; }
  // The header's whole value. Not for a signature.
  Secret render(const Secret& value) const;
  // The whole target, with the secret in its query. Empty if the placeholder is no longer there.
  Secret render_target(std::string_view target, const Secret& value) const;

 private:
  friend class Placement;

  enum class Form : uint8_t {
    kFormat,
    kBare,
    kAfterScheme,
    kBasicUser,
    kBasicPassword,
    kBasicBoth,
    kBasicAlone,  // With no colon.
    kQuery,
    kSignature,
  };

  Slot() = default;

  std::shared_ptr<const Credential> credential_;
  // These point into `credential_`, or at constants.
  const std::string* header_ = nullptr;
  const std::string* configured_user_ = nullptr;
  std::string client_text_;
  std::shared_ptr<const AwsScope> aws_scope_;
  Form form_ = Form::kFormat;
};

}  // namespace exeat::policy

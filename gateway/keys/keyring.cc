#include "gateway/keys/keyring.h"

#include <algorithm>
#include <deque>
#include <span>

#include "gateway/channel/codec.h"
#include "inspect/imprint.h"
#include "vault/broker/jwt.h"
#include "vault/broker/providers.h"
#include "vault/broker/recipe.h"

namespace exeat::gateway {
namespace {

// Gathers what is to be looked for. Of a key file that is the key alone: the rest is public, and
// would come in no one piece.
class Needles {
 public:
  void add(std::string_view name, const Secret& value, bool is_canary) {
    if (!value.empty()) named_.push_back({name, &value, is_canary});
  }

  void add_key(std::string_view name, const SecretVersion& version, bool may_be_aws_key) {
    if (!version.imprints.empty()) return add_imprints(name, version.imprints);
    add(name, version.session, false);
    if (add_private_key(name, version.value.reveal())) return;
    if (may_be_aws_key) {
      if (Result<vault::Token> key = vault::read_aws_key(version.value.reveal(), {})) {
        add(name, parts_.emplace_back(std::move(key->value)), false);
        return add(name, parts_.emplace_back(std::move(key->session)), false);
      }
    }
    add(name, version.value, false);
  }

  std::span<const inspect::NamedSecret> all() const { return named_; }

 private:
  // The first quarter and the last line can be wholly of the public key.
  bool add_private_key(std::string_view name, std::string_view text) {
    std::vector<std::string_view> lines = vault::private_key_lines(text);
    if (lines.size() > 1) lines.pop_back();
    for (const std::string_view line : std::span(lines).subspan(lines.size() / 4)) {
      add(name, parts_.emplace_back(line), false);
    }
    return !lines.empty();
  }

  void add_imprints(std::string_view name, std::string_view wrapped) {
    Opener in(wrapped);
    std::vector<inspect::Imprint> all = unwrap<std::vector<inspect::Imprint>>(in).value();
    for (inspect::Imprint& each : all) {
      named_.push_back({.name = name, .imprint = &imprints_.emplace_back(std::move(each))});
    }
  }

  std::deque<Secret> parts_;
  std::deque<inspect::Imprint> imprints_;
  std::vector<inspect::NamedSecret> named_;
};

}  // namespace

SecretVersions imprints_of(const SecretVersions& versions) {
  Needles needles;
  for (const SecretVersion& version : versions) needles.add_key({}, version, true);
  std::vector<inspect::Imprint> imprints;
  for (const inspect::NamedSecret& each : needles.all()) {
    imprints.push_back(inspect::Imprint::of(each.value->reveal()));
  }
  SecretVersions stand_in(1);
  stand_in.front().imprints = wrap(imprints).bytes.reveal();
  return stand_in;
}

Keyring::Keyring(std::shared_ptr<const Plan> plan, std::vector<SecretVersions> secrets)
    : plan_(std::move(plan)) {
  auto unsealed = secrets.begin();
  for (const SecretRef& secret : plan_->needs) secrets_[secret] = std::move(*unsealed++);
  for (const Loan& loan : plan_->loans) {
    if (const SecretVersion* const pem = newest(loan.certificate)) {
      identities_.emplace(loan.certificate, tls::ClientIdentity::parse(pem->value));
    }
  }
  make_secret_set();
}

void Keyring::make_secret_set() {
  Needles needles;
  // Credentials come first: a value that is a canary too must still be masked in answers.
  for (const Loan& loan : plan_->loans) {
    std::set<SecretRef> places{loan.key};
    for (const SecretRef& secret : loan.secrets) places.insert({secret, vault::fetched(secret)});
    const bool signs = loan.credential->use == policy::Credential::Use::kSign;
    for (const SecretRef& place : places) {
      const auto found = secrets_.find(place);
      if (found == secrets_.end()) continue;
      for (const SecretVersion& version : found->second) {
        needles.add_key(found->first.name, version, signs);
      }
    }
  }
  for (const config::Canary& canary : plan_->profile->canaries) {
    if (canary.value) {
      needles.add(canary.name, *canary.value, true);
      continue;
    }
    for (const SecretVersion& version : secrets_.at(canary.secret)) {
      needles.add(canary.name, version.value, true);
    }
  }
  secret_set_ = inspect::SecretSet(needles.all());
  for (const inspect::NamedSecret& each : needles.all()) {
    longest_secret_ = std::max(longest_secret_,
                               each.imprint != nullptr ? each.imprint->size : each.value->size());
  }
}

const Loan* Keyring::loan_for(const policy::Credential& credential) const {
  const std::vector<Loan>& loans = plan_->loans;
  auto found = std::ranges::find(loans, &credential, &Loan::credential);
  if (found == loans.end()) {
    found = std::ranges::find(loans, credential.name,
                              [](const Loan& loan) -> auto& { return loan.credential->name; });
  }
  return found == loans.end() ? nullptr : &*found;
}

const SecretVersion* Keyring::newest(const SecretRef& secret) const {
  const auto found = secrets_.find(secret);
  if (found == secrets_.end() || found->second.empty()) return nullptr;
  return found->second.front().imprints.empty() ? &found->second.front() : nullptr;
}

}  // namespace exeat::gateway

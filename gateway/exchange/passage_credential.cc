// The judgements on the credential of a request.
#include <algorithm>

#include "gateway/exchange/passage.h"
#include "policy/placement.h"
#include "vault/broker/minting.h"

namespace exeat::gateway {
namespace {

// For what is kept in the vault.
Result<const SecretVersion*, Denial> stored(const Keyring& keyring, const Loan& loan,
                                            const SecretRef& secret) {
  const SecretVersion* const version = keyring.newest(secret);
  if (version == nullptr) return secret_missing(secret);
  if (version->expires && *version->expires <= wall_now()) {
    return credential_unavailable(loan.credential->name,
                                  vault::has_expired(secret, *version->expires));
  }
  return version;
}

Result<std::shared_ptr<const tls::ClientIdentity>, Denial> identity_for(const Keyring& keyring,
                                                                        const Loan& loan) {
  if (loan.certificate != loan.key) EXEAT_TRY(stored(keyring, loan, loan.certificate));
  const Keyring::Identity& identity = keyring.identity(loan.certificate);
  if (identity && (*identity)->expires > wall_now()) return *identity;
  return credential_unavailable(
      loan.credential->name,
      fail("the secret {} {}", loan.certificate.name,
           identity ? "has a certificate that expired at " + format_time((*identity)->expires)
                    : identity.error().message));
}

}  // namespace

Passage::Verdict Passage::prepare_credential(const policy::Decision& decision, RequestHead& head) {
  const policy::Credential& credential = *rule_->credential;
  auto slots = policy::place_credential(decision, target_.authority.host, head);
  if (!slots) {
    return Denial{
        Reason::kForeignCredential,
        fmt::format("carries a credential of its own in {}. Send the placeholder{} in its place.",
                    slots.error().place, credential.env.empty() ? "" : " from $" + credential.env)};
  }
  const Loan& loan = *keyring_->loan_for(credential);
  const bool has_certificate =
      credential.use == policy::Credential::Use::kCertificate || !credential.certificate.empty();
  const bool shows_certificate = has_certificate && credential.may_go_to(target_.authority.host);
  if (slots->empty() && !shows_certificate) return {};
  if (loan.key.name.empty()) {
    return credential_unavailable(credential.name,
                                  fail("it is personal, and this sandbox has no user. An "
                                       "operator can start one with --user"));
  }
  if (loan.recipe == 0 && !credential.needs_grant) EXEAT_TRY(stored(*keyring_, loan, loan.key));
  for (const policy::Slot& slot : *slots) {
    if (!slot.client_text().empty()) EXEAT_TRY(judge(inspector_.request_text(slot.client_text())));
    if (slot.aws_scope() == nullptr) continue;
    const bool may_redact = inspector_.detectors().redacts(inspect::Direction::kRequest);
    resigning_ = EXEAT_TRY(Resigning::prepare(slot, head, may_redact));
  }
  loan_ = &loan;
  plan_ = keyring_->plan();
  marks_ |= rule_->marks_of_credential();
  trail_.credential = credential.name;
  injection_ = Injection(std::move(*slots));
  return {};
}

bool Passage::holds_request(const RequestHead& head) const {
  return awaits_body() || (resigning_ && resigning_->needs_whole_body() && head.body.follows &&
                           body_state_ != BodyState::kEnded);
}

void Passage::settle_signature(RequestHead& head, std::string_view body) {
  if (resigning_) resigning_->settle(head, body);
}

Result<std::optional<Order>, Denial> Passage::take_key(const Sandbox& sandbox, WallTime asked) {
  const Keyring& keyring = *keyring_;
  const Loan* const loan = keyring.loan_for(*rule_->credential);
  if (loan == nullptr) {
    return credential_unavailable(rule_->credential->name, fail("the config has just changed"));
  }
  loan_ = loan;
  plan_ = keyring.plan();
  const SecretVersion* const key =
      loan->recipe == 0 ? EXEAT_TRY(stored(keyring, *loan, loan->key)) : keyring.newest(loan->key);
  if (loan->recipe != 0 &&
      (key == nullptr || key->recipe != loan->recipe || key->expires < asked)) {
    return Order{loan->key, loan->recipe, loan->credential->is_personal ? sandbox.user : "",
                 sandbox.id};
  }
  if (!loan->certificate.name.empty()) identity_ = EXEAT_TRY(identity_for(keyring, *loan));
  trail_.secret_version = key->version;
  lender_ = keyring_;
  injection_.arm(*key, resigning_ ? &resigning_->terms() : nullptr);
  return std::nullopt;
}

bool Passage::sends(const SecretRef& secret) const {
  return loan_ != nullptr && std::ranges::count(loan_->secrets, secret) > 0;
}

const policy::Credential* Passage::stand_in_for(const RequestHead& head) const {
  if (!profile_->has_token_urls || head.method != "POST") return nullptr;
  const auto asks_here = [&](const auto& credential) {
    const std::optional<Url>& url = credential->token_url;
    return url && url->scheme == target_.scheme && url->authority == target_.authority &&
           url->path() == head.path();
  };
  const auto found = std::ranges::find_if(profile_->credentials, asks_here);
  if (found == profile_->credentials.end()) return nullptr;
  // A rule can still deny it, or let the sandbox sign in there with a key of its own.
  const policy::Decision decision = decide(*profile_, head);
  const bool is_open = decision.outcome == policy::Decision::Outcome::kNoRule ||
                       (decision.outcome == policy::Decision::Outcome::kAllow &&
                        decision.rule->foreign != policy::Foreign::kKeep);
  return is_open ? found->get() : nullptr;
}

}  // namespace exeat::gateway

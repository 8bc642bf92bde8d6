// What a request waits for before it may use its credential: a grant, and a key.
#include <algorithm>

#include "gateway/exchange/exchange.h"
#include "gateway/exchange/own_page.h"
#include "gateway/exchange/stand_in.h"

namespace exeat::gateway {
namespace {

// A lease can be retired between its renewal and its use, but not again and again.
constexpr uint8_t kMaxOrders = 4;

Denial not_granted(const policy::Credential& credential, const Sandbox& sandbox) {
  return {Reason::kNotGranted,
          fmt::format("needs the credential {0}, for which no grant is open. An operator can open "
                      "one with `exeat grant {0} --sandbox {1}`.",
                      credential.name, sandbox.name)};
}

}  // namespace

// Returns whether it has.
bool Exchange::answer_in_place_of_origin() {
  if (is_own_page(passage_->target())) {
    if (client_ != nullptr && !send_google_metadata(*client_, head_, *profile_)) {
      send_own_page(*client_, head_, *standing_);
    }
    return true;
  }
  const policy::Credential* const credential = passage_->stand_in_for(head_);
  if (credential == nullptr) return false;
  services_.recorder.add("token", &sandbox())
      .text("action", "placeholder")
      .text("name", credential->name);
  if (client_ != nullptr) send_placeholder_token(*client_, head_, *credential);
  return true;
}

// Null unless the request uses one that needs a grant.
const policy::Credential* Exchange::credential_to_grant() const {
  const Loan* const loan = passage_->loan();
  return loan != nullptr && loan->credential->needs_grant ? loan->credential : nullptr;
}

Passage::Verdict Exchange::check_grant() const {
  const policy::Credential* const credential = credential_to_grant();
  if (credential == nullptr) return {};
  const Grant* const open = standing_->open_grant(credential->name, wall_now());
  if (trail_.grant.empty()) {
    return open != nullptr ? Passage::Verdict() : not_granted(*credential, sandbox());
  }
  if (std::ranges::count(standing_->grants, trail_.grant, &Grant::id) > 0) return {};
  if (open != nullptr && !open->uses) return {};
  return Denial{Reason::kNotGranted,
                fmt::format("was stopped: the grant of {} has closed.", credential->name)};
}

// Only a request that has passed everything else makes a token, or spends a use.
void Exchange::borrow(WallTime asked, uint8_t orders) {
  const Loan* const loan = passage_->loan();
  if (loan == nullptr) return record();
  Result<std::optional<Order>, Denial> order = passage_->take_key(sandbox(), asked);
  if (!order) return refuse(order.error());
  if (!*order) return use_grant();
  if (orders == kMaxOrders) {
    return refuse(credential_unavailable(trail_.credential, fail("it keeps changing; try again")));
  }
  const auto resume = [handle = handles_.handle(), asked, orders](const Keyrings::Loaded& loaded) {
    Exchange* const self = handle.get();
    if (self == nullptr || self->stage_ != Stage::kBorrowing) return;
    if (!loaded) {
      return self->refuse(credential_unavailable(self->trail_.credential, loaded.error()));
    }
    // After a reload, a newer keyring is on its way.
    if ((*loaded)->plan()->profile == self->standing_->profile) self->passage_->scan_with(*loaded);
    self->borrow(asked, orders + 1);
  };
  services_.keyrings.lease(standing_, std::move(**order), resume);
}

void Exchange::use_grant() {
  const policy::Credential* const credential = credential_to_grant();
  if (credential == nullptr) return record();
  const Grant* const open = standing_->open_grant(credential->name, wall_now());
  if (open == nullptr || !open->uses) return on_granted(open != nullptr ? open->id : "");
  const auto resume = [handle = handles_.handle()](const Result<std::string>& grant) {
    if (Exchange* const exchange = handle.get()) exchange->on_granted(grant);
  };
  services_.registrar.spend(sandbox().id, credential->name,
                            [&loop = services_.loop, resume](const Result<std::string>& grant) {
                              loop.post([resume, grant] { resume(grant); });
                            });
}

void Exchange::on_granted(const Result<std::string>& grant) {
  if (stage_ != Stage::kBorrowing) return;
  if (!grant) {
    return refuse({Reason::kStoreUnavailable,
                   "was not sent: the gateway cannot write down this use of its grant.",
                   grant.error().message});
  }
  if (grant->empty()) return refuse(not_granted(*credential_to_grant(), sandbox()));
  trail_.grant = *grant;
  record();
}

void Exchange::note_use() {
  const Loan* const loan = passage_->loan();
  if (loan == nullptr) return;
  const WallTime now = wall_now();
  for (const SecretRef& secret : loan->secrets) {
    services_.uses.note(secret, standing_->sandbox, now);
  }
}

// The answer is relayed all the same: only the client knows whether to try again.
void Exchange::doubt_lease() {
  const Loan* const loan = passage_->loan();
  if (loan != nullptr && loan->recipe != 0) services_.keyrings.doubt(loan->key);
}

void Exchange::renew_keyring(const std::set<SecretRef>* changed) {
  if (stage_ == Stage::kUnlocking || stage_ >= Stage::kDraining) return;
  if (changed != nullptr && !passage_->keyring().plan()->needs_any(*changed)) return;
  services_.keyrings.load(standing_, [handle = handles_.handle(), profile = standing_->profile](
                                         const Keyrings::Loaded& loaded) {
    Exchange* const self = handle.get();
    if (self == nullptr || self->standing_->profile != profile) return;
    if (!loaded) return self->cut(vault_unreadable(loaded.error()));
    self->passage_->scan_with(*loaded);
  });
}

void Exchange::withdraw(const SecretRef& secret) {
  if (!passage_ || !passage_->sends(secret)) return;
  cut({Reason::kCredentialUnavailable,
       fmt::format("was stopped: the secret {} has been removed.", secret.name)});
}

}  // namespace exeat::gateway

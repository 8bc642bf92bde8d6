#include "gateway/exchange/allowance.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace exeat::gateway {
namespace {

using inspect::model::UsageReader;

// For English text. It only has to make cutting a stream short no way round the limit.
constexpr uint64_t kBytesInAToken = 4;

Allowance::Verdict verdict_of(const std::optional<Budgets::Excess>& excess) {
  if (!excess) return {};
  const std::string limit =
      fmt::format("is over the limit `{}` of {}.", excess->text, excess->owner);
  // Clients want a time even so.
  const Duration wait = excess->wait.value_or(std::chrono::hours(1));
  const std::string advice =
      excess->wait ? fmt::format("Try again in {}.",
                                 format_duration(std::chrono::ceil<std::chrono::seconds>(wait)))
                   : "Retrying will not help, unless an operator raises it.";
  return Denial{
      .reason = Reason::kRateLimited, .message = limit + ' ' + advice, .retry_after = wait};
}

}  // namespace

std::unique_ptr<Allowance> Allowance::of(const config::Profile& profile, const Sandbox& sandbox,
                                         const Target& target, const RequestHead& head) {
  std::vector<policy::QuotasPointer> quotas =
      profile.rules.quotas_of(target.scheme, target.authority, target.is_tunnel ? nullptr : &head);
  if (profile.limits.quotas) quotas.push_back(profile.limits.quotas);
  if (quotas.empty()) return nullptr;
  return std::make_unique<Allowance>(std::move(quotas), sandbox.budgets, head);
}

Allowance::Allowance(std::vector<policy::QuotasPointer> quotas, Budgets& budgets,
                     const RequestHead& head)
    : quotas_(std::move(quotas)), budgets_(budgets), head_(head) {
  const bool may_ask_a_model = head.method == "POST" || !head.upgrade.empty();
  for (const policy::QuotasPointer& each : quotas_) {
    counts_tokens_ |=
        may_ask_a_model && std::ranges::count(each->each, policy::Quota::Measure::kTokens,
                                              &policy::Quota::measure) > 0;
  }
}

Allowance::Verdict Allowance::open() {
  if (is_open_) return {};
  // A URL or a header carries data out as well as a body does.
  const uint64_t head_bytes = head_.method.size() + head_.authority.size() + head_.target.size() +
                              head_.fields.lines().size();
  const uint64_t declared = head_.body.length.value_or(0);
  EXEAT_TRY(verdict_of(budgets_.open(quotas_, head_bytes + unpaid_,
                                     declared - std::min(declared, unpaid_), counts_tokens_,
                                     wall_now())));
  is_open_ = true;
  return {};
}

Allowance::Verdict Allowance::send(size_t bytes) {
  if (bytes == 0) return {};
  if (is_open_) {
    return verdict_of(budgets_.send(quotas_, bytes,
                                    status_ == kSwitchingProtocols && counts_tokens_, wall_now()));
  }
  unpaid_ += bytes;
  return {};
}

void Allowance::hear(const ResponseHead& head) {
  if (head.is_interim()) return;
  status_ = head.status;
  if (!counts_tokens_) return;
  const bool is_socket = status_ == kSwitchingProtocols;
  reader_.emplace(
      head.fields.joined("content-encoding"),
      is_socket ? UsageReader::Reports::kEachItsOwn : UsageReader::Reports::kRunningTotals);
}

void Allowance::hear(std::string_view bytes) {
  if (!reader_) return;
  reader_->feed(bytes);
  charge(reader_->input() + reader_->output());
}

void Allowance::charge(uint64_t tokens) {
  if (tokens > tokens_) {
    budgets_.add_tokens(quotas_, tokens - std::exchange(tokens_, tokens), wall_now());
  }
}

void Allowance::settle(Trail& trail, bool was_sent, bool is_complete) {
  const uint64_t reported = tokens_;
  const bool may_have_cost = was_sent && counts_tokens_ && status_ < 300 &&
                             status_ != kSwitchingProtocols &&
                             inspect::model::asks_a_model(head_.path());
  if (may_have_cost && (!is_complete || reported == 0)) {
    const bool knows_input = reader_ && reader_->input() > 0;
    const uint64_t input = knows_input ? reader_->input() : trail.bytes_sent / kBytesInAToken;
    uint64_t output = 0;
    if (reader_) {
      output =
          std::max(reader_->output(),
                   reader_->events() > 0 ? reader_->events() : reader_->bytes() / kBytesInAToken);
    }
    charge(input + output);
  }
  trail.tokens = tokens_;
  trail.tokens_are_estimated = tokens_ > reported;
  close();
}

void Allowance::close() {
  if (std::exchange(is_open_, false)) budgets_.close(quotas_);
}

}  // namespace exeat::gateway

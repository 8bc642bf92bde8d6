#include "gateway/exchange/allowance.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "policy/header_name.h"
#include "policy/query_keys.h"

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

bool is_plain_read(const RequestHead& head) {
  for (const Field field : head.fields) {
    if (policy::is_method_override(field.name)) return false;
  }
  return (head.method == "GET" || head.method == "HEAD") && !head.body.follows &&
         head.upgrade.empty() && policy::find_method_overrides(head.query()).empty();
}

}  // namespace

std::vector<policy::QuotasPointer> Allowance::quotas_of(const config::Profile& profile,
                                                        const Target& target,
                                                        const RequestHead& head) {
  std::vector<policy::QuotasPointer> quotas =
      profile.rules.quotas_of(target.scheme, target.authority, target.is_tunnel ? nullptr : &head);
  if (profile.limits.quotas) quotas.push_back(profile.limits.quotas);
  return quotas;
}

void Allowance::hold_to(std::vector<policy::QuotasPointer> quotas, bool has_left, uint16_t status) {
  if (quotas == quotas_) return;
  const bool was_open = is_open_;
  close();
  quotas_ = std::move(quotas);
  is_open_ = was_open || has_left;
  if (is_open_) budgets_.adopt(quotas_);
  paid_ = 0;

  const bool counts = head_.method != "CONNECT" &&
                      std::ranges::any_of(quotas_, [](const policy::QuotasPointer& each) {
                        return std::ranges::count(each->each, policy::Quota::Measure::kTokens,
                                                  &policy::Quota::measure) > 0;
                      });
  needs_tokens_ = counts && !is_plain_read(head_);
  reads_tokens_ = needs_tokens_ || (counts && inspect::model::fetches_an_answer(head_.path()));
  // Unlike a body, which may be compressed, a WebSocket can be read from its middle.
  if (status == kSwitchingProtocols && !reader_) hear(ResponseHead{.status = status});
}

Allowance::Verdict Allowance::open() {
  if (is_open_) return {};
  // A URL or a header carries data out as well as a body does.
  const uint64_t head_bytes = head_.method.size() + head_.authority.size() + head_.target.size() +
                              head_.fields.lines().size();
  const uint64_t declared = head_.body.length.value_or(0);
  opened_ = wall_now();
  EXEAT_TRY(
      verdict_of(budgets_.open(quotas_, head_bytes + unpaid_,
                               declared - std::min(declared, unpaid_), needs_tokens_, opened_)));
  paid_ = head_bytes + unpaid_;
  is_open_ = true;
  return {};
}

Allowance::Verdict Allowance::send(size_t bytes) {
  if (is_open_ && bytes > 0) {
    EXEAT_TRY(verdict_of(budgets_.send(
        quotas_, bytes, status_ == kSwitchingProtocols && needs_tokens_, wall_now())));
  }
  (is_open_ ? paid_ : unpaid_) += bytes;
  return {};
}

void Allowance::hear(const ResponseHead& head) {
  if (head.is_interim()) return;
  status_ = head.status;
  if (!reads_tokens_) return;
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

void Allowance::settle(Trail& trail, bool may_have_left, bool is_complete) {
  if (is_open_ && !may_have_left) budgets_.refund(quotas_, paid_, opened_);
  const uint64_t reported = tokens_;
  const bool may_have_cost = may_have_left && needs_tokens_ && status_ < 300 &&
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

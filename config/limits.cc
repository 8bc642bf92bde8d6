#include "config/limits.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::config {
namespace {

constexpr uint32_t kMaxCount = 1'000'000;
// A request body of up to this size is held whole while it is judged.
constexpr uint64_t kMinBufferBytes = uint64_t{1} << 20U;
constexpr uint64_t kMaxBufferBytes = uint64_t{1} << 40U;

constexpr uint32_t kMaxHeld = 1024;
constexpr uint64_t kMaxAmount = uint64_t{1} << 50U;

using policy::Quota;
using Measure = Quota::Measure;

// 5000, 5,000, 5_000, 5k, 1.5M or 2B.
std::optional<uint64_t> parse_count(std::string text) {
  // Else 1,5M would be read as 15M.
  for (size_t comma = text.find(','); comma != std::string::npos;
       comma = text.find(',', comma + 1)) {
    if (std::min(text.find_first_not_of("0123456789", comma + 1), text.size()) != comma + 4) {
      return std::nullopt;
    }
  }
  std::erase_if(text, [](char c) { return c == ',' || c == '_' || c == ' '; });
  double number = 0;
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  static const std::map<std::string, double, std::less<>> kFactors{
      {"", 1}, {"k", 1e3}, {"m", 1e6}, {"b", 1e9}, {"g", 1e9}};
  const auto factor = kFactors.find(stop);
  if (error != std::errc() || factor == kFactors.end()) return std::nullopt;
  number *= factor->second;
  if (std::isnan(number) || number < 1 || number > static_cast<double>(kMaxAmount)) {
    return std::nullopt;
  }
  if (std::abs(number - std::round(number)) > 1e-3) return std::nullopt;
  return std::llround(number);
}

std::optional<uint64_t> parse_amount(std::string_view text, Measure measure) {
  if (measure != Measure::kBytesSent) return parse_count(std::string(text));
  const Result<uint64_t> size =
      Node{.kind = Node::Kind::kText, .scalar = std::string(text)}.byte_size(1, kMaxAmount);
  return size ? std::optional(*size) : std::nullopt;
}

// "100/m", "100 per minute" or "100/5m".
Result<Quota> read_quota(const Node& node, Measure measure, std::string_view example) {
  const std::string typed = EXEAT_TRY(node.text());
  std::string text = to_lower(typed);
  constexpr std::string_view kPer = " per ";
  if (const size_t at = text.find(kPer); at != std::string::npos) {
    text = fmt::format("{}/{}", text.substr(0, at), text.substr(at + kPer.size()));
  }
  std::string_view period = text;
  const std::optional<uint64_t> amount = parse_amount(trim(take_until(period, '/')), measure);
  period = trim(period);
  const Result<Duration> time = parse_duration(
      fmt::format("{}{}", period.empty() || is_digit(period.front()) ? "" : "1", period));
  const bool has_period = text.find('/') != std::string::npos;
  const bool is_valid =
      has_period ? time && *time > Duration::zero() : measure != Measure::kRequests;
  if (!amount || !is_valid) {
    return node.error(
        "'{}' cannot be '{}'; write it like {}; a period is a second, minute, hour or day, or a "
        "time such as 30d",
        node.key, printable(typed), example);
  }
  return Quota{measure, *amount, has_period ? std::optional(*time) : std::nullopt,
               fmt::format("{}: {}", node.key, typed)};
}

Result<policy::Quotas> read_quotas(const Node& node, const std::string& owner) {
  policy::Quotas quotas{.owner = owner};
  for (const auto& [key, measure, example] :
       {std::tuple{"rate", Measure::kRequests, "100/minute"},
        {"bytes_sent", Measure::kBytesSent, "10MiB/hour, or 1GiB for a sandbox's life"},
        {"tokens", Measure::kTokens, "2M/hour, or 50M for a sandbox's life"}}) {
    for (const Node& item : node.part(key).items()) {
      Quota quota = EXEAT_TRY(read_quota(item, measure, example));
      quota.account =
          fmt::format("{} {} {}", key, quota.period.value_or(Duration()).count(), owner);
      if (std::ranges::count(quotas.each, quota.account, &Quota::account) != 0) {
        return item.error("'{}' has two limits for one period; keep one of them", key);
      }
      quotas.each.push_back(std::move(quota));
    }
    // A limit that was meant and left blank must not mean "none".
    if (node.find(key) != nullptr && node.part(key).items().empty()) {
      return node.part(key).error("'{}' has no value; write it like {}", key, example);
    }
  }
  return quotas;
}

}  // namespace

Result<Limits> read_limits(const Node& node) {
  EXEAT_TRY(node.check_keys({"connections", "requests", "buffer", "held", "held_body",
                             "overhead_percent", "rate", "bytes_sent", "tokens"}));
  Limits limits;
  if (const Node* const connections = node.find("connections")) {
    limits.connections = EXEAT_TRY(connections->number(1, kMaxCount));
    limits.requests = std::max(limits.requests, limits.connections);
  }
  if (const Node* const requests = node.find("requests")) {
    limits.requests = EXEAT_TRY(requests->number(1, kMaxCount));
  }
  if (const Node* const buffer = node.find("buffer")) {
    limits.buffer_bytes = EXEAT_TRY(buffer->byte_size(kMinBufferBytes, kMaxBufferBytes));
  }
  if (const Node* const held = node.find("held")) {
    limits.held = EXEAT_TRY(held->number(1, kMaxHeld));
  }
  if (const Node* const body = node.find("held_body")) {
    limits.held_body = EXEAT_TRY(body->byte_size(0, kMaxBufferBytes));
  }
  if (const Node* const overhead = node.find("overhead_percent")) {
    limits.overhead_percent = EXEAT_TRY(overhead->number(1, 100));
  }
  policy::Quotas quotas = EXEAT_TRY(read_quotas(node, "the profile"));
  if (!quotas.each.empty()) {
    limits.quotas = std::make_shared<const policy::Quotas>(std::move(quotas));
  }
  return limits;
}

Result<policy::QuotasPointer> read_rule_limits(const Node& node, const std::string& owner) {
  EXEAT_TRY(node.check_keys({"rate", "connections", "bytes_sent", "tokens"}));
  if (node.children.empty()) return nullptr;
  policy::Quotas quotas = EXEAT_TRY(read_quotas(node, owner));
  if (const Node* const connections = node.find("connections")) {
    quotas.connections = EXEAT_TRY(connections->number(1, kMaxCount));
  }
  return std::make_shared<const policy::Quotas>(std::move(quotas));
}

}  // namespace exeat::config

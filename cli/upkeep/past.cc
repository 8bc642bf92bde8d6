#include "cli/upkeep/past.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include <array>
#include <utility>

#include "audit/search.h"
#include "audit/since.h"
#include "base/ascii.h"

namespace exeat::cli {
namespace {

using Verdict = PastRequest::Verdict;

std::optional<Verdict> verdict_in(const json::value& record) {
  const std::string_view reason = view_at(record, "reason");
  if (member(record, "approved_by") != nullptr || reason == "not_approved") return Verdict::kAsk;
  if (reason.empty()) {
    return member(record, "would_deny") != nullptr ? Verdict::kObserved : Verdict::kAllow;
  }
  const bool is_by_head =
      member(record, "acts") == nullptr &&
      (reason == "denied_by_rule" || (reason == "no_rule" && view_at(record, "rule").empty()));
  return is_by_head ? std::optional(Verdict::kDeny) : std::nullopt;
}

std::optional<PastRequest> request_in(const json::value& record) {
  const std::optional<Verdict> verdict = verdict_in(record);
  std::optional<Host> host = Host::parse(view_at(record, "host"));
  if (!verdict || !host) return std::nullopt;
  const std::string_view scheme = view_at(record, "scheme");
  PastRequest request{.verdict = *verdict,
                      .lacked_a_rule = view_at(record, "reason") == "no_rule",
                      .id = view_at(record, "id"),
                      .profile = view_at(record, "profile"),
                      .sandbox = view_at(record, "sandbox"),
                      .credential = view_at(record, "credential")};
  if (scheme != "https") request.question.scheme = scheme == "http" ? Scheme::kHttp : Scheme::kTcp;
  request.question.authority = {std::move(*host),
                                static_cast<uint16_t>(integer_at(record, "port").value_or(0))};
  request.question.head.method = view_at(record, "method");
  request.question.head.target = view_at(record, "path");
  return request;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr auto kNames = std::to_array<std::string_view>({"allow", "observed", "ask", "deny"});
  return kNames.at(static_cast<size_t>(verdict));
}

Result<uint64_t> read_past(const Context& context, const PastOptions& options,
                           const PastVisitor& visitor) {
  audit::Query query{
      .sandbox = std::string(trim(options.sandbox)), .types = {"request"}, .parses_itself = true};
  if (!options.since.empty()) {
    const Result<WallTime> since = audit::parse_since(options.since, wall_now());
    if (!since) return fail("--since: {}", since.error().message);
    query.since = *since;
  }
  const std::string first_time = query.since ? format_time(*query.since) : "";
  if (visitor.on_launch) {
    query.types.emplace_back("sandbox");
    query.since.reset();
  }

  uint64_t left_out = 0;
  // Most records fit, and then parsing allocates nothing.
  std::array<unsigned char, 16384> memory{};
  json::parser parser;
  EXEAT_TRY(audit::search(context.home.audit(), query, [&](std::string_view line) -> Result<> {
    json::monotonic_resource arena(memory.data(), memory.size());
    boost::system::error_code error;
    parser.reset(&arena);
    parser.write(line, error);
    const json::value record = error ? json::value() : parser.release();
    parser.reset();
    if (!options.profile.empty() && view_at(record, "profile") != options.profile) return {};
    if (view_at(record, "type") == "sandbox") {
      if (view_at(record, "action") == "launched") visitor.on_launch(record);
    } else if (view_at(record, "time") >= first_time) {
      const std::optional<PastRequest> request = request_in(record);
      if (request) visitor.on_request(*request);
      if (!request) ++left_out;
    }
    return {};
  }));
  return left_out;
}

}  // namespace exeat::cli

#include "audit/find/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "audit/chain.h"
#include "audit/members.h"
#include "base/ascii.h"
#include "base/text.h"

namespace exeat::audit {

namespace {

constexpr size_t kMostOpen = size_t{1} << 20U;

std::string_view value_of(std::string_view key, std::string_view time, std::string_view line) {
  if (key == "day") return time.substr(0, time.find('T'));
  if (key == "hour") return time.substr(0, time.find(':'));
  return stored_at(line, key);
}

// A result has no credential and no decision, so a search that needs results leaves those to this.
bool has_outcome(std::string_view request, const Query& query) {
  if (!query.credential.empty() &&
      stored_at(request, "credential") != as_stored(query.credential)) {
    return false;
  }
  if (query.decision == kObserved) return !stored_at(request, "would_deny").empty();
  return query.decision.empty() || stored_at(request, "decision") == query.decision;
}

}  // namespace

Result<std::vector<std::string>> Groups::parse_keys(std::string_view typed) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"host", "sandbox", "sandbox_name", "user", "profile", "credential", "decision", "reason",
       "rule", "method", "path", "approved_by", "day", "hour"});
  std::vector<std::string> keys;
  while (keys.empty() || !typed.empty()) {
    std::string key = to_lower(trim(take_until(typed, ',')));
    if (std::ranges::count(kKeys, key) == 0) {
      return fail("'{}' is nothing to group by; write one or more of: {}", printable(key),
                  fmt::join(kKeys, ", "));
    }
    if (std::ranges::count(keys, key) == 0) keys.push_back(std::move(key));
  }
  // People know a sandbox by its name, which need not be unique.
  if (std::ranges::count(keys, "sandbox") > std::ranges::count(keys, "sandbox_name")) {
    keys.emplace_back("sandbox_name");
  }
  return keys;
}

void Groups::add_request(std::string_view time, std::string_view line) {
  std::string joined;
  for (const std::string& key : keys_) joined.append(value_of(key, time, line)).push_back('\n');
  if (rows_.size() >= kMostGroups && !rows_.contains(joined)) joined.clear();
  Row& row = rows_[joined];
  if (row.first.empty() || time < row.first) row.first = time;
  if (time > row.last) row.last = time;
  if (stored_at(line, "decision") != "allow") {
    ++row.denied;
    return;
  }
  ++row.allowed;
  if (open_.size() == kMostOpen) open_.clear();
  open_.emplace(stored_at(line, "id"), &row);
}

void Groups::add_result(std::string_view line) {
  const auto request = open_.extract(std::string(stored_at(line, "id")));
  if (!request) return;
  request.mapped()->bytes_sent += number_at(line, "bytes_sent");
  request.mapped()->bytes_received += number_at(line, "bytes_received");
}

std::vector<Groups::Row> Groups::rows() const {
  std::vector<Row> rows;
  for (const auto& [joined, counts] : rows_) {
    Row& row = rows.emplace_back(counts);
    for (std::string_view rest = joined; !rest.empty();) {
      row.keys.push_back(from_stored(take_until(rest, '\n')));
    }
    row.keys.resize(keys_.size(), std::string(kOthers));
  }
  std::ranges::sort(rows, [](const Row& a, const Row& b) {
    return std::forward_as_tuple(b.allowed + b.denied, a.keys) <
           std::forward_as_tuple(a.allowed + a.denied, b.keys);
  });
  return rows;
}

Result<std::vector<Groups::Row>> group(const Logs& logs, const Query& query,
                                       std::vector<std::string> keys) {
  Query wider = query;
  wider.types = {"request", "result"};
  wider.parses_itself = true;
  // Denials have no results, so for them the index can still be asked.
  if (query.decision != "deny") wider.decision = wider.credential = wider.text = "";
  const std::string text = as_stored(query.text);

  Groups groups(std::move(keys));
  EXEAT_TRY(search(logs, wider, [&](std::string_view line) {
    const Envelope envelope = read_envelope(line).value_or(Envelope());
    if (envelope.type == "result") {
      groups.add_result(line);
    } else if (has_outcome(line, query) && find_in(line, text) != std::string_view::npos) {
      groups.add_request(envelope.time, line);
    }
    return Result<>();
  }));
  return groups.rows();
}

}  // namespace exeat::audit

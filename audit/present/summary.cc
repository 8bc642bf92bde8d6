#include "audit/present/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "audit/chain.h"
#include "audit/find/groups.h"
#include "audit/members.h"
#include "base/json.h"

namespace exeat::audit {

namespace {

using Cells = std::vector<std::string>;

constexpr auto kChanges = std::to_array<std::string_view>(
    {"config", "rule", "secret", "api_token", "grant", "vault", "ca"});
constexpr auto kCustody =
    std::to_array<std::string_view>({"log", "gap", "hold", "gateway", "body"});

void add_row(Section& section, Cells cells) {
  if (section.rows.size() < Summary::kMostRows) {
    section.rows.push_back(std::move(cells));
  } else {
    ++section.left_out;
  }
}

// Counts rows that are alike.
class Tally {
 public:
  void add(Cells cells, uint64_t count) {
    if (counts_.size() >= Groups::kMostGroups && !counts_.contains(cells)) {
      std::ranges::fill(cells, Groups::kOthers);
    }
    counts_[std::move(cells)] += count;
  }

  // The most frequent first, each with its count.
  Section into(Section section) const {
    std::vector<std::pair<Cells, uint64_t>> rows(counts_.begin(), counts_.end());
    std::ranges::sort(rows, [](const auto& a, const auto& b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    for (auto& [cells, count] : rows) {
      cells.push_back(std::to_string(count));
      add_row(section, std::move(cells));
    }
    section.figures = 1;
    return section;
  }

 private:
  std::map<Cells, uint64_t> counts_;
};

Cells cells_of(std::string_view line, std::initializer_list<std::string_view> keys) {
  Cells cells;
  for (const std::string_view key : keys) cells.push_back(from_stored(stored_at(line, key)));
  return cells;
}

// The members that have no column of their own.
std::string details_of(const json::value& record) {
  constexpr auto kShown = std::to_array<std::string_view>(
      {"v", "gateway", "seq", "time", "type", "prev", "action", "actor", "key", "sig"});
  std::vector<std::string> parts;
  for (const json::key_value_pair& pair : record.get_object()) {
    const json::value& value = pair.value();
    if (value.is_null() || std::ranges::count(kShown, std::string_view(pair.key())) > 0) continue;
    parts.push_back(
        fmt::format("{}: {}", std::string_view(pair.key()),
                    value.is_string() ? std::string(value.get_string()) : json::serialize(value)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

class Reader {
 public:
  void add(std::string_view line) {
    const Envelope envelope = read_envelope(line).value_or(Envelope());
    if (summary_.records++ == 0) summary_.first_time = envelope.time;
    summary_.last_time = envelope.time;
    if (envelope.type == "request") {
      add_request(envelope.time, line);
    } else if (envelope.type == "result") {
      add_result(line);
    } else if (envelope.type == "connection") {
      denials_.add(cells_of(line, {"reason", "host", "detail", "sandbox_name"}), 1);
    } else if (envelope.type == "denials") {
      summary_.denied += number_at(line, "count");
      denials_.add(
          {"(too many to record singly)", "", "", from_stored(stored_at(line, "sandbox_name"))},
          number_at(line, "count"));
    } else if (envelope.type == "approval" && stored_at(line, "action") != "asked") {
      add_approval(line);
    }
  }

  // Of the gateway as a whole, which no filter but the period narrows.
  void add_history(std::string_view line) {
    const Result<json::value> record = parse_json(line);
    if (!record || !record->is_object()) return;
    const std::string_view type = view_at(*record, "type");
    const std::string_view action = view_at(*record, "action");
    if (type == "body" && action == "captured") return;
    add_row(std::ranges::count(kChanges, type) > 0 ? changes_ : custody_,
            {text_at(*record, "time"), fmt::format("{} {}", type, action),
             text_at(*record, "actor"), details_of(*record)});
  }

  Summary finish() && {
    summary_.sections = {
        destinations(),
        credentials(),
        allowances_.into(
            {"What allowed it",
             "The rule under which requests left, and who approved those that were held.",
             {"Host", "Rule", "Profile", "Approved by", "Requests"}}),
        denials_.into({"Denials",
                       "Requests and connections that exeat refused or cut off.",
                       {"Reason", "Host", "Rule or detail", "Sandbox", "Count"}}),
        findings_.into({"Findings",
                        "What inspection matched. No record holds the matched value.",
                        {"Detector", "Action", "Direction", "Host", "Sandbox", "Matches"}}),
        uninspected_.into({"Not inspected",
                           "Exchanges of which inspection could not read all: tunnels, other "
                           "protocols, unknown codings, sealed archives.",
                           {"Host", "Cause", "Sandbox", "Requests"}}),
        std::move(approvals_),
        std::move(changes_),
        std::move(custody_)};
    return std::move(summary_);
  }

 private:
  void add_request(std::string_view time, std::string_view line) {
    destinations_.add_request(time, line);
    add_findings(line);
    if (stored_at(line, "decision") != "allow") {
      ++summary_.denied;
      return denials_.add(cells_of(line, {"reason", "host", "rule", "sandbox_name"}), 1);
    }
    ++summary_.allowed;
    Cells allowance = cells_of(line, {"host", "rule", "profile", "approved_by"});
    if (!stored_at(line, "would_deny").empty()) allowance[1] = "(none: the profile only observes)";
    allowances_.add(std::move(allowance), 1);
    if (!stored_at(line, "credential").empty()) credentials_.add_request(time, line);
  }

  void add_result(std::string_view line) {
    destinations_.add_result(line);
    credentials_.add_result(line);
    const std::string cause = add_findings(line);
    if (stored_at(line, "decision") == "deny") {
      Cells cells = cells_of(line, {"reason", "host", "end", "sandbox_name"});
      cells[2] += " after a rule had allowed it";
      denials_.add(std::move(cells), 1);
    }
    if (stored_at(line, "inspected") != "false") return;
    ++summary_.uninspected;
    Cells cells = cells_of(line, {"host", "sandbox_name"});
    cells.insert(cells.begin() + 1,
                 cause.empty() ? "a tunnel, an upgrade or an unreadable body" : cause);
    uninspected_.add(std::move(cells), 1);
  }

  // Gives what a finding says was not inspected, if one does.
  std::string add_findings(std::string_view line) {
    constexpr std::string_view kUninspected = "uninspected:";
    if (!stored_at(line, "findings").starts_with("[{")) return {};
    const Result<json::value> record = parse_json(line);
    const json::value* const findings = record ? member(*record, "findings") : nullptr;
    if (findings == nullptr || !findings->is_array()) return {};
    ++summary_.with_findings;
    std::string cause;
    for (const json::value& finding : findings->get_array()) {
      const std::string detector = text_at(finding, "detector");
      if (detector.starts_with(kUninspected)) cause = detector.substr(kUninspected.size());
      findings_.add({detector, text_at(finding, "action"), text_at(finding, "direction"),
                     text_at(*record, "host"), text_at(*record, "sandbox_name")},
                    integer_at(finding, "count").value_or(1));
    }
    return cause;
  }

  void add_approval(std::string_view line) {
    const Result<json::value> record = parse_json(line);
    if (!record) return;
    add_row(approvals_, {text_at(*record, "time"), text_at(*record, "action"),
                         text_at(*record, "actor"), text_at(*record, "sandbox_name"),
                         fmt::format("{} {}{}", view_at(*record, "method"),
                                     view_at(*record, "host"), view_at(*record, "path")),
                         text_at(*record, "id")});
  }

  Section destinations() const {
    Section section{"Destinations",
                    "Every host that a sandbox asked for. Bytes are those of bodies.",
                    {"Host", "First", "Last", "Allowed", "Denied", "Bytes sent", "Bytes received"},
                    4};
    for (const Groups::Row& row : destinations_.rows()) {
      add_row(section, {row.keys[0], row.first, row.last, std::to_string(row.allowed),
                        std::to_string(row.denied), std::to_string(row.bytes_sent),
                        std::to_string(row.bytes_received)});
    }
    return section;
  }

  Section credentials() const {
    Section section{
        "Credential use by user",
        "Requests that left with a credential, by the user whom the sandbox worked for.",
        {"User", "Credential", "Host", "First", "Last", "Requests", "Bytes sent"},
        2};
    for (const Groups::Row& row : credentials_.rows()) {
      add_row(section,
              {row.keys[0].empty() ? "(no user)" : row.keys[0], row.keys[1], row.keys[2], row.first,
               row.last, std::to_string(row.allowed), std::to_string(row.bytes_sent)});
    }
    return section;
  }

  Summary summary_;
  Groups destinations_{Cells{"host"}};
  Groups credentials_{Cells{"user", "credential", "host"}};
  Tally allowances_;
  Tally denials_;
  Tally findings_;
  Tally uninspected_;
  Section approvals_{"Approvals",
                     "How each held request was answered.",
                     {"Time", "Outcome", "By", "Sandbox", "Request", "Id"}};
  Section changes_{"Config changes",
                   "Configs, added rules, grants, secrets, API tokens, the vault and the CA: all "
                   "those of the period, whatever else the report is narrowed to.",
                   {"Time", "Change", "By", "Details"}};
  Section custody_{"Custody of the log",
                   "Starts, stops, crashes, expiry, legal holds, and who read or erased a body: "
                   "all those of the period too.",
                   {"Time", "Event", "By", "Details"}};
};

}  // namespace

Result<Summary> Summary::of(const std::string& folder, Query query) {
  query.parses_itself = query.hides_checkpoints = query.distrusts_index = true;
  Reader reader;
  EXEAT_TRY(search(folder, query, [&reader](std::string_view line) {
    reader.add(line);
    return Result<>();
  }));
  Query history{
      .since = query.since, .until = query.until, .parses_itself = true, .distrusts_index = true};
  history.types.assign(kChanges.begin(), kChanges.end());
  history.types.insert(history.types.end(), kCustody.begin(), kCustody.end());
  EXEAT_TRY(search(folder, history, [&reader](std::string_view line) {
    reader.add_history(line);
    return Result<>();
  }));
  return std::move(reader).finish();
}

}  // namespace exeat::audit

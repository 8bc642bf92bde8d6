#include "audit/present/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/json.h"
#include "base/text.h"

namespace exeat::audit {

namespace {

constexpr auto kColumns = std::to_array<std::string_view>(
    {"time",           "seq",         "type",     "action", "sandbox",    "sandbox_name",
     "user",           "profile",     "id",       "method", "scheme",     "host",
     "port",           "path",        "decision", "reason", "rule",       "credential",
     "secret_version", "approved_by", "actor",    "status", "bytes_sent", "bytes_received",
     "duration_ms",    "inspected",   "findings", "gateway"});

bool begins_formula(std::string_view text) {
  // Spreadsheets for East Asia take the full-width forms too.
  constexpr auto kSigns =
      std::to_array<std::string_view>({"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"});
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \"")));
  return std::ranges::any_of(kSigns,
                             [text](std::string_view sign) { return text.starts_with(sign); });
}

std::string cell_of(const json::value* value) {
  if (value == nullptr || value->is_null() ||
      (value->is_structured() && json::serialize(*value).size() == 2)) {
    return "";
  }
  return csv_cell(value->is_string() ? std::string(value->get_string()) : json::serialize(*value));
}

}  // namespace

std::string csv_cell(std::string_view text) {
  const std::string safe = printable(text);
  std::string cell;
  for (size_t i = 0; i < safe.size(); ++i) {
    // Where the comma is the decimal mark, a spreadsheet cuts at each semicolon, in quotes or not.
    if ((i == 0 || safe[i - 1] == ';') && begins_formula(std::string_view(safe).substr(i))) {
      cell += '\'';
    }
    cell.append(safe[i] == '"' ? 2 : 1, safe[i]);
  }
  return cell.find_first_of(",;\" ") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_heading() { return fmt::format("{},details\r\n", fmt::join(kColumns, ",")); }

std::string csv_row(std::string_view line) {
  Result<json::value> record = parse_json(line);
  if (!record || !record->is_object()) {
    return fmt::format("{}{}\r\n", std::string(kColumns.size(), ','), csv_cell(line));
  }
  std::string row;
  for (const std::string_view column : kColumns) {
    row.append(cell_of(member(*record, column))).push_back(',');
    record->get_object().erase(column);
  }
  record->get_object().erase("v");
  record->get_object().erase("prev");
  return row + cell_of(&*record) + "\r\n";
}

}  // namespace exeat::audit

#include "cli/output.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "base/text.h"

namespace exeat::cli {
namespace {

using Row = std::vector<std::string>;

std::string cell_of(const json::value& row, std::string_view key) {
  const json::value* const value = member(row, key);
  if (value == nullptr || value->is_null()) return "-";
  if (value->is_array()) {
    const std::vector<std::string> texts = texts_at(row, key);
    return texts.empty() ? "-" : printable(fmt::format("{}", fmt::join(texts, ",")));
  }
  return value->is_string() ? printable(value->get_string()) : json::serialize(*value);
}

std::string aligned(const std::vector<Row>& table) {
  std::vector<size_t> widths(table.front().size());
  for (const Row& row : table) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : table) {
    for (size_t i = 0; i + 1 < row.size(); ++i) text += fmt::format("{:<{}}  ", row[i], widths[i]);
    text += row.back() + '\n';
  }
  return text;
}

}  // namespace

Result<int> print(std::string_view text, int status) {
  EXEAT_TRY(write_all(STDOUT_FILENO, text, "standard output"));
  return status;
}

Result<int> print_json(const json::value& value) { return print(json::serialize(value) + '\n'); }

Result<int> print_outcome(const Context& context, const json::value& value, std::string_view line) {
  return context.json ? print_json(value) : print(printable(line) + '\n');
}

Result<int> print_list(const Context& context, const json::value& rows,
                       std::span<const std::string_view> columns) {
  if (context.json || !rows.is_array()) return print_json(rows);
  std::vector<Row> table(1);
  for (const std::string_view column : columns) table.front().push_back(to_upper(column));
  for (const json::value& row : rows.get_array()) {
    Row& cells = table.emplace_back();
    for (const std::string_view column : columns) cells.push_back(cell_of(row, column));
  }
  return print(aligned(table));
}

void pass_on_warning(const json::value& stored) {
  const std::string_view warning = view_at(stored, "warning");
  if (!warning.empty()) report(fmt::format("warning: {}: {}", view_at(stored, "name"), warning));
}

}  // namespace exeat::cli

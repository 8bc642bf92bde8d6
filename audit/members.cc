#include "audit/members.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/ascii.h"
#include "base/json.h"
#include "base/text.h"

namespace exeat::audit {

size_t find_in(std::string_view line, std::string_view text) {
  const void* const found = memmem(line.data(), line.size(), text.data(), text.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - line.data();
}

std::string_view stored_at(std::string_view line, std::string_view key) {
  std::array<char, 40> opening{',', '"'};
  const size_t size = key.copy(&opening[2], opening.size() - 4) + 4;
  opening[size - 2] = '"';
  opening[size - 1] = ':';
  const size_t at = find_in(line, {opening.data(), size});
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + size);
  if (line.starts_with("null")) return {};
  if (!line.starts_with('"')) return line.substr(0, line.find_first_of(",}"));

  size_t end = 1;
  while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
  return line.substr(1, end - 1);
}

uint64_t number_at(std::string_view line, std::string_view key) {
  return parse_decimal(stored_at(line, key)).value_or(0);
}

std::string as_stored(std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  return quoted.substr(1, quoted.size() - 2);
}

std::string from_stored(std::string_view stored) {
  if (stored.find('\\') == std::string_view::npos) return std::string(stored);
  const Result<json::value> text = parse_json(fmt::format("\"{}\"", stored));
  return std::string(text && text->is_string() ? std::string_view(text->get_string()) : stored);
}

}  // namespace exeat::audit

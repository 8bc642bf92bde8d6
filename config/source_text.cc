#include "config/source_text.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "base/ascii.h"

namespace exeat::config {
namespace {

constexpr std::string_view kBom = "\xEF\xBB\xBF";

// Null for UTF-8. Without a BOM, the zero half of the first character gives UTF-16 away.
const char* utf16_kind(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != '\0' && bytes[1] == '\0')) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || (bytes[0] == '\0' && bytes[1] != '\0')) return "UTF-16BE";
  return nullptr;
}

Result<std::string> from_utf16(std::string bytes, const char* kind) {
  iconv_t converter = iconv_open("UTF-8", kind);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return fail("1: this system cannot read UTF-16; save the file as UTF-8");
  }
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  if (in_left == 0) return text;
  return fail("{}: the file's UTF-16 is damaged; save it as UTF-8",
              std::ranges::count(text, '\n') + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

// yaml-cpp takes some of these for the end of the file, and would drop the rules after them.
bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }

}  // namespace

Result<std::string> plain_text(std::string_view bytes) {
  std::string converted;
  if (const char* const kind = utf16_kind(bytes)) {
    converted = EXEAT_TRY(from_utf16(std::string(bytes), kind));
    bytes = converted;
  }
  while (bytes.starts_with(kBom)) bytes.remove_prefix(kBom.size());

  std::string text;
  for (size_t number = 1; !bytes.empty(); ++number) {
    const std::string_view line = take_line(bytes);
    if (std::ranges::any_of(line, is_control)) {
      return fail("{}: the line has a control character; remove it, and save as UTF-8", number);
    }
    text.append(line) += '\n';
  }
  return text;
}

Result<std::string> clean_text(std::string_view bytes) {
  const std::string plain = EXEAT_TRY(plain_text(bytes));
  const bool is_json = trim(plain).starts_with('{');
  std::string text;
  std::string_view rest = plain;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string line(take_line(rest));
    const size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
    if (line.find('\t') < indent) {
      if (!is_json && indent < line.size() && line[indent] != '#') {
        return fail("{}: the line is indented with a tab; YAML takes only spaces there", number);
      }
      line.replace(0, indent, indent, ' ');
    }
    text.append(line) += '\n';
  }
  return text;
}

}  // namespace exeat::config

#include "cli/environment_format.h"

#include <array>

#include "base/ascii.h"
#include "base/text.h"
#include "config/node.h"

namespace exeat::cli {
namespace {

// The longest path on Linux. Docker's own limit is 64 KiB for a line.
constexpr size_t kMaxValueBytes = 4095;

bool is_utf8(std::string_view text) {
  return static_cast<bool>(parse_json(json::serialize(json::value(text))));
}

std::string line_for(EnvironmentFormat format, std::string_view name, std::string_view value) {
  if (format == EnvironmentFormat::kDocker) return fmt::format("{}={}\n", name, value);
  return fmt::format("export {}={};\n", name, shell_quoted(value));
}

}  // namespace

std::map<std::string, std::string> variables_in(const json::value& sandbox) {
  std::map<std::string, std::string> variables;
  const json::value* const env = member(sandbox, "env");
  if (env == nullptr || !env->is_object()) return variables;
  for (const auto& entry : env->get_object()) {
    const std::string_view name = entry.key();
    variables.emplace(name, text_at(*env, name));
  }
  return variables;
}

Result<EnvironmentFormat> parse_environment_format(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"json", "shell", "docker"});
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (equals_ignoring_case(trim(name), kNames[i])) return static_cast<EnvironmentFormat>(i);
  }
  return fail("--format cannot be '{}'; {}", printable(name), config::suggest(name, kNames));
}

Result<> check_value(EnvironmentFormat format, std::string_view value) {
  if (value.size() > kMaxValueBytes) return fail("is over {} bytes long", kMaxValueBytes);
  if (!is_utf8(value)) return fail("is not UTF-8");
  // Docker takes the rest of a line as it stands, and so has no way to escape anything.
  if (format == EnvironmentFormat::kDocker && value.find_first_of("\r\n") != std::string::npos) {
    return fail("has a line break, which docker's --env-file cannot hold");
  }
  return {};
}

std::string format_environment(EnvironmentFormat format, const json::value& sandbox) {
  if (format == EnvironmentFormat::kJson) return json::serialize(sandbox) + '\n';
  std::string text;
  for (const auto& [name, value] : variables_in(sandbox)) {
    text += line_for(format, name, value);
  }
  if (member(sandbox, "id") == nullptr) return text;
  // Last, and after a semicolon, since `eval $(...)` without quotes makes one line of it all.
  return text + fmt::format("# exeat sandbox {} ({})\n", printable(text_at(sandbox, "name")),
                            printable(text_at(sandbox, "id")));
}

}  // namespace exeat::cli

#include "cli/launch/facts.h"

#include <cstdlib>

#include "base/ascii.h"
#include "base/encoding.h"
#include "sandbox-launcher/channel/layout.h"

namespace exeat::cli {
namespace {

// A value may be any bytes, and JSON must be UTF-8.
json::object encoded(const Variables& variables) {
  json::object object;
  for (const auto& [name, value] : variables) object[percent_encode(name)] = percent_encode(value);
  return object;
}

Variables decoded(const json::value& stored, std::string_view key) {
  Variables variables;
  for (const auto& [name, value] : variables_at(stored, key)) {
    variables[percent_decode(name)] = percent_decode(value);
  }
  return variables;
}

}  // namespace

json::object Facts::to_json() const {
  return {{"settings", encoded(settings)},
          {"monitor", monitor},
          {"accelerator", accelerator},
          {"image_folder", percent_encode(image_folder)},
          {"kernel", kernel},
          {"variables", encoded(variables)},
          {"placeholders", encoded(placeholders)},
          {"has_workspace", has_workspace},
          {"workspace", percent_encode(workspace)},
          {"authorities", authorities},
          {"private_paths", exeat::to_json(private_paths)}};
}

Facts Facts::from(const json::value& stored) {
  return {decoded(stored, "settings"),
          text_at(stored, "monitor"),
          text_at(stored, "accelerator"),
          percent_decode(view_at(stored, "image_folder")),
          text_at(stored, "kernel"),
          decoded(stored, "variables"),
          decoded(stored, "placeholders"),
          flag_at(stored, "has_workspace"),
          percent_decode(view_at(stored, "workspace")),
          text_at(stored, "authorities"),
          texts_at(stored, "private_paths")};
}

std::string Facts::folder() const {
  return has_workspace ? launcher::kWorkspace : launcher::kRootHome;
}

Variables variables_at(const json::value& object, std::string_view key) {
  Variables variables;
  const json::value* const members = member(object, key);
  if (members == nullptr || !members->is_object()) return variables;
  for (const json::key_value_pair& pair : members->get_object()) {
    variables[pair.key()] = text_at(*members, pair.key());
  }
  return variables;
}

Result<Variables> named_variables(const std::vector<std::string>& options) {
  Variables variables;
  for (std::string_view rest : options) {
    const bool has_value = rest.find('=') != std::string_view::npos;
    const std::string name(trim(take_until(rest, '=')));
    const char* const own = secure_getenv(name.c_str());
    if (name.empty()) {
      return fail("--env has no name; write NAME=VALUE, or NAME for your own value");
    }
    if (!has_value && own == nullptr) {
      return fail("--env {0} has no value; export {0}, or write {0}=VALUE", name);
    }
    variables[name] = has_value ? rest : own;
  }
  return variables;
}

json::array names_of(const Variables& variables) {
  json::array names;
  for (const auto& [name, value] : variables) names.push_back(as_text(name));
  return names;
}

config::SandboxTexts overlay(config::SandboxTexts texts, const config::SandboxTexts& flags) {
  for (const auto& [key, text] : flags) {
    if (!text.empty()) texts[key] = text;
  }
  return texts;
}

}  // namespace exeat::cli

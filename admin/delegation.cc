#include "admin/delegation.h"

#include <algorithm>

#include "base/ascii.h"

namespace exeat::admin {
namespace {

std::string text_of(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
}

bool is_no_name(const json::key_value_pair& pair) {
  return pair.key().empty() || pair.key().contains('=');
}

std::vector<std::string> values_of(const json::value& value) {
  std::vector<std::string> values;
  if (value.is_array()) {
    for (const json::value& item : value.get_array()) values.push_back(text_of(item));
  } else if (value.is_object()) {
    for (const json::key_value_pair& pair : value.get_object()) {
      values.push_back(fmt::format("{}={}", std::string_view(pair.key()), text_of(pair.value())));
    }
  } else {
    values.push_back(text_of(value));
  }
  return values;
}

}  // namespace

Delegation& Delegation::with(const json::value& body,
                             std::initializer_list<std::string_view> members) {
  for (std::string_view renamed : members) {
    const std::string field(take_until(renamed, ':'));
    std::string flag = fmt::format("--{}", renamed.empty() ? field : renamed);
    std::ranges::replace(flag, '_', '-');
    const json::value* const value = member(body, field);
    if (value == nullptr) continue;
    fields[flag] = field;
    if (value->is_object() && std::ranges::any_of(value->get_object(), is_no_name)) {
      unfit_field = field;
    }
    if (value->is_bool()) {
      if (value->get_bool()) arguments.push_back(flag);
      continue;
    }
    for (const std::string& text : values_of(*value)) {
      // A flag with nothing after its = would take the next word.
      if (text.empty() || text.find('\0') != std::string::npos) unfit_field = field;
      arguments.push_back(fmt::format("{}={}", flag, text));
      values[text] = field;
    }
  }
  return *this;
}

Delegation& Delegation::with_word(const json::value& body, std::string_view field) {
  const std::string& word = arguments.emplace_back(text_at(body, field));
  if (word.empty() || word.starts_with('-') || word.find('\0') != std::string::npos) {
    unfit_field = field;
  }
  return *this;
}

std::string Delegation::field_in(std::string_view message) const {
  const auto says = [message](const std::string& text) {
    return message.find(text) != std::string_view::npos;
  };
  // What follows the semicolon is the cure, and may name any flag.
  const std::string_view cause = message.substr(0, message.find(';'));
  for (const auto& [flag, field] : fields) {
    if (cause.starts_with(flag)) return field;
  }
  for (const auto& [text, field] : values) {
    if (says(fmt::format("'{}'", text))) return field;
  }
  for (const auto& [flag, field] : fields) {
    // As "presets" is to "an unknown preset".
    if (cause.find(field.substr(0, field.size() - (field.ends_with('s') ? 1 : 0))) !=
            std::string_view::npos ||
        says(flag)) {
      return field;
    }
  }
  return likely_field;
}

Delegation execution_of(const std::string& sandbox, const json::value& body) {
  Delegation exec{{"sandbox", "exec", sandbox, "--report"}, Delegation::Output::kCommand};
  exec.with(body, {"env", "workdir", "grants:grant", "timeout", "output"})
      .arguments.emplace_back("--");
  for (std::string& word : texts_at(body, "command")) {
    if (word.find('\0') != std::string::npos) exec.unfit_field = "command";
    exec.arguments.push_back(std::move(word));
  }
  return exec;
}

// The guest opens the file and follows its links, so nothing of it touches the host's disk.
Delegation reading_of(const std::string& sandbox, const std::string& path) {
  Delegation read{{"sandbox", "exec", sandbox, "--", "cat"}, Delegation::Output::kBytes};
  read.with_word(json::object{{"path", path.starts_with('-') ? "./" + path : path}}, "path")
      .likely_field = "path";
  return read;
}

Delegation writing_of(const std::string& sandbox, const std::string& path, Secret bytes) {
  Delegation write{{"sandbox", "cp", "--json", "-"}, Delegation::Output::kJson, std::move(bytes)};
  write.with_word(json::object{{"path", path.empty() ? "" : sandbox + ':' + path}}, "path")
      .likely_field = "path";
  return write;
}

}  // namespace exeat::admin

#include "admin/description.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "admin/embedded_files.h"
#include "base/ascii.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/url.h"

namespace exeat::admin {
namespace {

using Checked = Result<void, Fault>;

const json::value& description() {
  static const json::value kParsed = parse_json(description_text()).take();
  return kParsed;
}

const json::value& resolved(const json::value& part) {
  const std::string_view reference = view_at(part, "$ref");
  return reference.empty() ? part : description().at_pointer(reference.substr(1));
}

Fault fault(const std::string& field, std::string_view complaint) {
  return {field, fmt::format("{} {}", field.empty() ? "the body" : '`' + printable(field) + '`',
                             complaint)};
}

Checked check(const json::value& value, const json::value& reference, const std::string& field);

Checked check_text(const json::value& value, const json::value& schema, const std::string& field) {
  if (!value.is_string()) return fault(field, "must be a string");
  const std::string_view text = value.get_string();
  if (text.empty() && integer_at(schema, "minLength") > 0) {
    return fault(field, "is empty; give it a value");
  }
  if (const std::optional<int64_t> most = integer_at(schema, "maxLength");
      most && std::ssize(text) > *most) {
    return fault(field, fmt::format("is over the limit of {} bytes", *most));
  }
  if (const std::vector<std::string> words = texts_at(schema, "enum");
      !words.empty() && std::ranges::count(words, text) == 0) {
    return fault(field, fmt::format("must be one of: {}", fmt::join(words, ", ")));
  }
  if (view_at(schema, "format") != "time-span") return {};
  const Result<Duration> time = parse_duration(text);
  if (time) return {};
  return Fault{field, fmt::format("`{}`: {}", field, time.error().message)};
}

Checked check_integer(const json::value& value, const json::value& schema,
                      const std::string& field) {
  if (!value.is_int64()) return fault(field, "must be a whole number");
  const int64_t least = integer_at(schema, "minimum").value_or(INT64_MIN);
  const int64_t most = integer_at(schema, "maximum").value_or(INT64_MAX);
  if (value.get_int64() < least) return fault(field, fmt::format("must be at least {}", least));
  if (value.get_int64() > most) return fault(field, fmt::format("must be at most {}", most));
  return {};
}

Checked check_list(const json::value& value, const json::value& schema, const std::string& field) {
  if (!value.is_array()) return fault(field, "must be a list");
  const json::array& items = value.get_array();
  if (items.empty() && integer_at(schema, "minItems") > 0) {
    return fault(field, "is empty; give it an item");
  }
  for (size_t i = 0; i < items.size(); ++i) {
    EXEAT_TRY(check(items[i], schema.at("items"), fmt::format("{}[{}]", field, i)));
  }
  return {};
}

Fault unknown(const std::string& field, std::string_view key, const json::object& known) {
  std::vector<std::string_view> names;
  for (const json::key_value_pair& pair : known) names.emplace_back(pair.key());
  const std::string_view nearest = nearest_spelling(key, names);
  if (!nearest.empty()) {
    return fault(field, fmt::format("is not known here; did you mean `{}`?", nearest));
  }
  return fault(field, names.empty()
                          ? "is not known here; this call takes nothing"
                          : fmt::format("is not known here; use: {}", fmt::join(names, ", ")));
}

Checked check_object(const json::value& value, const json::value& schema,
                     const std::string& field) {
  if (!value.is_object()) return fault(field, "must be an object");
  const auto below = [&field](std::string_view key) {
    return fmt::format("{}{}{}", field, field.empty() ? "" : ".", key);
  };
  static const json::value kNone = json::object();
  const json::value* const listed = member(schema, "properties");
  const json::value& known = listed != nullptr ? *listed : kNone;
  const json::value* const others = member(schema, "additionalProperties");
  for (const json::key_value_pair& pair : value.get_object()) {
    const json::value* const own = member(known, pair.key());
    const json::value* const fitting = own != nullptr ? own : others;
    if (fitting == nullptr) continue;
    if (fitting->is_bool()) return unknown(below(pair.key()), pair.key(), known.get_object());
    EXEAT_TRY(check(pair.value(), *fitting, below(pair.key())));
  }
  for (const std::string& key : texts_at(schema, "required")) {
    if (member(value, key) == nullptr) return fault(below(key), "is missing; add it");
  }
  return {};
}

Checked check(const json::value& value, const json::value& reference, const std::string& field) {
  const json::value& schema = resolved(reference);
  const std::string_view type = view_at(schema, "type");
  if (type == "string") return check_text(value, schema, field);
  if (type == "integer") return check_integer(value, schema, field);
  if (type == "array") return check_list(value, schema, field);
  if (type == "object") return check_object(value, schema, field);
  return value.is_bool() ? Checked() : fault(field, "must be true or false");
}

// The schema of the body, with the query's parameters among its members.
json::object schema_of(const json::value& operation) {
  boost::system::error_code absent;
  const json::value* const own =
      operation.find_pointer("/requestBody/content/application~1json/schema", absent);
  json::object schema = own != nullptr
                            ? resolved(*own).get_object()
                            : json::object{{"type", "object"}, {"additionalProperties", false}};
  schema.emplace("properties", json::object());
  schema.emplace("required", json::array());
  const json::value* const parameters = member(operation, "parameters");
  for (const json::value& each : parameters != nullptr ? parameters->get_array() : json::array()) {
    const json::value& parameter = resolved(each);
    if (view_at(parameter, "in") != "query") continue;
    schema["properties"].get_object()[view_at(parameter, "name")] = parameter.at("schema");
    if (flag_at(parameter, "required")) {
      schema["required"].get_array().push_back(parameter.at("name"));
    }
  }
  return schema;
}

// What cannot be read as its type stays a text, for check() to refuse.
Checked add_parameter(std::string_view pair, const json::value& known, json::object& arguments) {
  const std::string name = form_decode(take_until(pair, '='));
  const std::string text = form_decode(pair);
  const json::value* const schema = member(known, name);
  const std::string_view type = schema != nullptr ? view_at(resolved(*schema), "type") : "";
  if (type == "array") {
    json::value& list = arguments[name];
    (list.is_array() ? list.get_array() : list.emplace_array()).emplace_back(text);
    return {};
  }
  Result<json::value> value =
      type == "integer" || type == "boolean" ? parse_json(to_lower(text)) : Error();
  if (!arguments.emplace(name, value ? *value : json::value(text)).second) {
    return fault(name, "is given twice; keep one");
  }
  return {};
}

}  // namespace

std::string_view description_text() { return description_files().front().text; }

Checked check_value(const json::value& value, const json::value& schema) {
  return check(value, schema, "");
}

Result<json::value, Fault> read_arguments(std::string_view method, std::string_view path,
                                          std::string_view query, std::string_view body) {
  const json::value& operation = description().at("paths").at(path).at(to_lower(method));
  boost::system::error_code absent;
  const bool takes_bytes =
      operation.find_pointer("/requestBody/content/application~1octet-stream", absent) != nullptr;
  body = without_bom(body);
  Result<json::value> arguments = parse_json(takes_bytes || trim(body).empty() ? "null" : body);
  if (!arguments) return fault("", "is " + arguments.error().message);
  if (arguments->is_null()) arguments->emplace_object();

  const json::object schema = schema_of(operation);
  while (arguments->is_object() && !query.empty()) {
    const std::string_view pair = take_until(query, '&');
    if (!pair.empty()) {
      EXEAT_TRY(add_parameter(pair, schema.at("properties"), arguments->get_object()));
    }
  }
  EXEAT_TRY(check(*arguments, schema, ""));
  return std::move(*arguments);
}

}  // namespace exeat::admin

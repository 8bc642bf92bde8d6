#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// JSON off the data path. Boost.JSON is slow to compile, so include this only where it is needed.
namespace exeat {

namespace json = boost::json;

Result<json::value> parse_json(std::string_view text);
// The value wipes its memory when it goes. It is null unless `text` is JSON.
json::value parse_secret_json(std::string_view text);

// Each gives nothing when `value` is no object, lacks the key, or has another type there.
const json::value* member(const json::value& value, std::string_view key);
// Points into `value`.
std::string_view view_at(const json::value& value, std::string_view key);
std::string text_at(const json::value& value, std::string_view key);
std::vector<std::string> texts_at(const json::value& value, std::string_view key);
std::optional<int64_t> integer_at(const json::value& value, std::string_view key);
// Also takes a fraction, or digits in a string, as some servers write a count of seconds.
std::optional<int64_t> seconds_at(const json::value& value, std::string_view key);
bool flag_at(const json::value& value, std::string_view key);

json::array to_json(const std::vector<std::string>& texts);

// JSON must be UTF-8, so in these any other byte becomes U+FFFD.
json::value as_text(std::string_view bytes);
json::array as_texts(const std::vector<std::string>& items);

}  // namespace exeat

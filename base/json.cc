#include "base/json.h"

#include <boost/json/parse.hpp>

#include <algorithm>

#include "base/ascii.h"
#include "base/secret.h"
#include "base/text.h"

namespace exeat {
namespace {

class WipedMemory final : public json::memory_resource {
  void* do_allocate(size_t size, size_t /*alignment*/) override { return ::operator new(size); }
  void do_deallocate(void* block, size_t size, size_t /*alignment*/) override {
    wipe({static_cast<char*>(block), size});
    ::operator delete(block);
  }
  bool do_is_equal(const json::memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace

Result<json::value> parse_json(std::string_view text) {
  boost::system::error_code error;
  json::value value = json::parse(text, error);
  if (error) return fail("not valid JSON: {}", error.message());
  return value;
}

json::value parse_secret_json(std::string_view text) {
  static WipedMemory memory;
  boost::system::error_code error;
  return json::parse(text, error, &memory);
}

const json::value* member(const json::value& value, std::string_view key) {
  return value.is_object() ? value.get_object().if_contains(key) : nullptr;
}

std::string_view view_at(const json::value& value, std::string_view key) {
  const json::value* const found = member(value, key);
  if (found == nullptr || !found->is_string()) return {};
  return found->get_string();
}

std::string text_at(const json::value& value, std::string_view key) {
  return std::string(view_at(value, key));
}

std::vector<std::string> texts_at(const json::value& value, std::string_view key) {
  std::vector<std::string> texts;
  const json::value* const found = member(value, key);
  if (found == nullptr || !found->is_array()) return texts;
  for (const json::value& item : found->get_array()) {
    if (item.is_string()) texts.emplace_back(item.get_string());
  }
  return texts;
}

std::optional<int64_t> integer_at(const json::value& value, std::string_view key) {
  const json::value* const found = member(value, key);
  if (found != nullptr && found->is_int64()) return found->get_int64();
  // A value that was built, and not parsed, keeps its unsigned type.
  if (found == nullptr || !found->is_uint64() || found->get_uint64() > INT64_MAX) {
    return std::nullopt;
  }
  return static_cast<int64_t>(found->get_uint64());
}

std::optional<int64_t> seconds_at(const json::value& value, std::string_view key) {
  constexpr double kMost = 1e12;  // Far from any overflow, in milliseconds too.
  const json::value* const found = member(value, key);
  double seconds = 0;
  if (found != nullptr && found->is_number()) {
    seconds = found->to_number<double>();
  } else if (const std::optional<uint64_t> digits = parse_decimal(view_at(value, key))) {
    seconds = static_cast<double>(*digits);
  } else {
    return std::nullopt;
  }
  return static_cast<int64_t>(std::clamp(seconds, -kMost, kMost));
}

bool flag_at(const json::value& value, std::string_view key) {
  const json::value* const found = member(value, key);
  return found != nullptr && found->is_bool() && found->get_bool();
}

json::array to_json(const std::vector<std::string>& texts) {
  json::array array;
  for (const std::string& text : texts) array.emplace_back(text);
  return array;
}

json::value as_text(std::string_view bytes) {
  std::string quoted;
  append_json_string(quoted, bytes);
  return parse_json(quoted).take();
}

json::array as_texts(const std::vector<std::string>& items) {
  json::array texts;
  for (const std::string& item : items) texts.push_back(as_text(item));
  return texts;
}

}  // namespace exeat

#include "base/http_message.h"

#include <algorithm>

#include "base/ascii.h"

namespace exeat {
namespace {

// Most heads fit without growing.
constexpr size_t kUsualFieldBytes = 512;
constexpr size_t kUsualFieldCount = 16;

}  // namespace

std::string_view scheme_name(Scheme scheme) {
  switch (scheme) {
    case Scheme::kHttps: return "https";
    case Scheme::kHttp: return "http";
    case Scheme::kTcp: return "tcp";
  }
  return {};
}

uint16_t default_port(Scheme scheme) {
  switch (scheme) {
    case Scheme::kHttps: return 443;
    case Scheme::kHttp: return 80;
    case Scheme::kTcp: return 0;
  }
  return 0;
}

std::optional<std::string_view> Fields::find(std::string_view name) const {
  for (const Field field : *this) {
    if (equals_ignoring_case(field.name, name)) return field.value;
  }
  return std::nullopt;
}

size_t Fields::count(std::string_view name) const {
  size_t found = 0;
  for (const Field field : *this) {
    if (equals_ignoring_case(field.name, name)) ++found;
  }
  return found;
}

std::string Fields::joined(std::string_view name, std::string_view separator) const {
  std::string list;
  for (const Field field : *this) {
    if (!equals_ignoring_case(field.name, name)) continue;
    if (!list.empty()) list += separator;
    list += field.value;
  }
  return list;
}

bool Fields::lists(std::string_view name, std::string_view member) const {
  for (Field field : *this) {
    if (!equals_ignoring_case(field.name, name)) continue;
    while (!field.value.empty()) {
      if (equals_ignoring_case(trim(take_until(field.value, ',')), member)) return true;
    }
  }
  return false;
}

void Fields::add(std::string_view name, std::string_view value) {
  if (entries_.empty()) {
    text_.reserve(kUsualFieldBytes);
    entries_.reserve(kUsualFieldCount);
  }
  entries_.push_back({static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(name.size()),
                      static_cast<uint32_t>(value.size())});
  text_.append(name).append(": ").append(value).append("\r\n");
}

void Fields::set(std::string_view name, std::string_view value) {
  remove(name);
  add(name, value);
}

void Fields::remove(std::string_view name) {
  for (size_t i = size(); i-- > 0;) {
    if (equals_ignoring_case((*this)[i].name, name)) remove_at(i);
  }
}

void Fields::remove_at(size_t index) {
  const Entry gone = entries_[index];
  const auto length = static_cast<uint32_t>(gone.name_size + gone.value_size + 2 * kGap);
  text_.erase(gone.offset, length);
  auto later = entries_.erase(entries_.begin() + static_cast<ptrdiff_t>(index));
  for (; later != entries_.end(); ++later) later->offset -= length;
}

std::string_view RequestHead::query() const {
  return std::string_view(target).substr(std::min(target.size(), path().size() + 1));
}

bool expects_body(std::string_view method) {
  return method == "POST" || method == "PUT" || method == "PATCH";
}

bool is_token(std::string_view text) {
  const auto allowed = [](char c) {
    return is_alnum(c) || c == '-' ||
           std::string_view("!#$%&'*+.^_`|~").find(c) != std::string_view::npos;
  };
  return !text.empty() && std::all_of(text.begin(), text.end(), allowed);
}

bool is_field_value(std::string_view text) {
  const auto is_control = [](char c) {
    return (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == '\x7F';
  };
  return trim(text).size() == text.size() && std::none_of(text.begin(), text.end(), is_control);
}

}  // namespace exeat

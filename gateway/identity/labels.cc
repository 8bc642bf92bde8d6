#include "gateway/identity/labels.h"

#include "base/text.h"
#include "config/names.h"

namespace exeat::gateway {
namespace {

constexpr size_t kMaxLabels = 64;
constexpr size_t kMaxLabelBytes = 256;

}  // namespace

Result<> check_labels(const Labels& labels) {
  if (labels.size() > kMaxLabels) {
    return fail("a sandbox has up to {} labels; give fewer", kMaxLabels);
  }
  for (const auto& [name, value] : labels) {
    EXEAT_TRY(config::check_name(name));
    if (value.size() > kMaxLabelBytes || printable(value) != value) {
      return fail("the label {} must be up to {} bytes of printable text", name, kMaxLabelBytes);
    }
  }
  return {};
}

std::string encode_labels(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    text += text.empty() ? '{' : ',';
    append_json_string(text, name);
    text += ':';
    append_json_string(text, value);
  }
  return text.empty() ? text : text + '}';
}

}  // namespace exeat::gateway

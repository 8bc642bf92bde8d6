#include "cli/option_checks.h"

#include "base/ascii.h"
#include "base/clock.h"
#include "base/text.h"
#include "policy/marks.h"

namespace exeat::cli {

std::string duration_fault(const std::string& text) {
  const Result<Duration> duration = parse_duration(text);
  return duration ? "" : duration.error().message;
}

// A bare number is seconds. Whoever means days would cut off every sandbox, with no way back.
std::string overlap_fault(const std::string& text) {
  const std::string_view typed = trim(text);
  if (typed.empty() || typed == "0" || !is_digit(typed.back())) return duration_fault(text);
  return "the overlap needs a unit; write it like 7d or 12h, or 0 for none";
}

std::string mark_fault(const std::string& list) {
  const Result<policy::Marks> marks = policy::Marks::parse({&list, 1});
  return marks ? "" : marks.error().message;
}

std::string label_fault(const std::string& text) {
  const bool is_label = text.find('=') != std::string::npos && printable(text) == text;
  return is_label ? "" : "a label is NAME=VALUE, in printable text";
}

}  // namespace exeat::cli

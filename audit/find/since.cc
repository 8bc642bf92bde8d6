#include "audit/find/since.h"

#include <algorithm>
#include <climits>
#include <ctime>
#include <optional>
#include <string>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::audit {
namespace {

using std::chrono::days;
using std::chrono::sys_days;
using std::chrono::system_clock;

// The moment when the local clock shows what a clock in UTC shows at `reading`.
WallTime from_local(WallTime reading) {
  const auto second = std::chrono::floor<std::chrono::seconds>(reading);
  const std::time_t count = second.time_since_epoch().count();
  std::tm parts{};
  if (gmtime_r(&count, &parts) == nullptr) return reading;
  parts.tm_isdst = -1;
  return WallTime(std::chrono::seconds(std::mktime(&parts))) + (reading - second);
}

sys_days local_day(WallTime now) {
  const std::time_t count = system_clock::to_time_t(now);
  std::tm parts{};
  tzset();
  const bool has_zone = localtime_r(&count, &parts) != nullptr;
  return std::chrono::floor<days>(now + std::chrono::seconds(has_zone ? parts.tm_gmtoff : 0));
}

// Reads a whole word or more in `format` off the front of `text`.
bool take_in_format(std::string& text, const char* format, std::tm& parts) {
  const char* const rest = strptime(text.c_str(), format, &parts);
  if (rest == nullptr || (*rest != '\0' && *rest != ' ')) return false;
  text = std::string(trim(rest));
  return true;
}

// A weekday, or a date with no year, is the latest that has been.
std::optional<sys_days> take_day(std::string& text, sys_days today) {
  std::tm parts{};
  if (take_in_format(text, "today", parts)) return today;
  if (take_in_format(text, "yesterday", parts)) return today - days(1);
  const auto latest_before = [&](sys_days day) {
    return day - (std::chrono::weekday(day) - std::chrono::weekday(parts.tm_wday));
  };
  if (take_in_format(text, "last %a", parts)) return latest_before(today - days(1));
  // As in "Tue 29 Dec", where the date decides.
  const bool has_weekday = take_in_format(text, "%a,", parts) || take_in_format(text, "%a", parts);
  const std::optional<sys_days> weekday =
      has_weekday ? std::optional(latest_before(today)) : std::nullopt;

  for (const char* const format :
       {"%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%b %d, %Y", "%b %d %Y", "%d %b", "%b %d"}) {
    std::string rest = text;
    parts = {.tm_year = INT_MIN};
    // A year of two digits would be one in the first century, or is an hour.
    if (!take_in_format(rest, format, parts) || (parts.tm_year != INT_MIN && parts.tm_year < 0)) {
      continue;
    }
    const bool has_year = parts.tm_year != INT_MIN;
    const std::chrono::year year = has_year ? std::chrono::year(parts.tm_year + 1900)
                                            : std::chrono::year_month_day(today).year();
    std::chrono::year_month_day date = year / (parts.tm_mon + 1) / parts.tm_mday;
    if (!has_year && sys_days(date) > today) date -= std::chrono::years(1);
    if (!date.ok()) return std::nullopt;
    text = rest;
    return sys_days(date);
  }
  return weekday;
}

std::optional<WallTime> parse_dated(std::string text) {
  if (text.ends_with(" utc") || text.ends_with(" gmt")) text.replace(text.rfind(' '), 4, "z");
  // A year of two digits would be read as one in the first century.
  if (text.find('-') != 4) return std::nullopt;
  // Only a time that has no zone can take one.
  if (const std::optional<WallTime> reading = parse_time(text + 'Z')) return from_local(*reading);
  return parse_time(text);
}

std::optional<WallTime> at_time_of_day(sys_days day, std::string text) {
  if (text.starts_with("at ")) text.erase(0, 3);
  if (text == "noon") text = "12:00";
  for (const char* const format : {"%I:%M %p", "%I %p"}) {
    std::tm parts{};
    if (std::string rest = text; take_in_format(rest, format, parts) && rest.empty()) {
      text = fmt::format("{:02}:{:02}", parts.tm_hour, parts.tm_min);
    }
  }
  const std::string midnight = format_time(day);
  return parse_dated(fmt::format("{} {}", midnight.substr(0, midnight.find('T')), text));
}

// Months and years are the calendar's. A day that the earlier month lacks becomes its last.
std::optional<WallTime> months_before(WallTime now, std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<uint64_t> count = parse_decimal(text.substr(0, digits));
  const std::string_view unit = trim(text.substr(digits));
  const bool is_in_years = unit == "y" || unit == "year" || unit == "years";
  if (!count || *count > 1200 ||
      (!is_in_years && unit != "mo" && unit != "month" && unit != "months")) {
    return std::nullopt;
  }
  const sys_days today = std::chrono::floor<days>(now);
  std::chrono::year_month_day date(today);
  date -= std::chrono::months(*count * (is_in_years ? 12 : 1));
  if (!date.ok()) date = date.year() / date.month() / std::chrono::last;
  return sys_days(date) + (now - today);
}

std::optional<WallTime> parse_age(std::string text, WallTime now) {
  if (text.starts_with('-')) text.erase(0, 1);
  if (text.ends_with("ago")) text = std::string(trim(text.substr(0, text.rfind("ago"))));
  for (const std::string_view one : {"last ", "a ", "an "}) {
    if (text.starts_with(one)) text.replace(0, one.size(), is_digit(text[one.size()]) ? "" : "1");
  }
  // A bare number could be seconds, minutes, a year or a date.
  if (text.empty() || !is_lower(text.back())) return std::nullopt;
  const Result<Duration> age = parse_duration(text);
  return age ? now - *age : months_before(now, text);
}

}  // namespace

Result<WallTime> parse_since(std::string_view text, WallTime now) {
  std::string typed = to_lower(trim(text));
  if (typed == "now") return now;
  if (const std::optional<WallTime> then = parse_age(typed, now)) return *then;
  if (const std::optional<WallTime> dated = parse_dated(typed)) return *dated;
  const std::optional<sys_days> day = take_day(typed, local_day(now));
  if (day && typed.empty()) return from_local(*day);
  const std::optional<WallTime> moment =
      typed.empty() ? std::nullopt : at_time_of_day(day.value_or(local_day(now)), typed);
  if (moment) return *moment;
  return fail(
      "'{}' is not a time; write it like 15m, '2h ago', 09:30, yesterday, 'last Tuesday', "
      "2026-01-31 or 2026-01-31T09:30:00Z",
      printable(text));
}

Result<WallTime> parse_until(std::string_view text, WallTime now) {
  const Result<std::pair<WallTime, WallTime>> day = parse_day(text, now);
  return day ? day->second : parse_since(text, now);
}

Result<std::pair<WallTime, WallTime>> parse_day(std::string_view text, WallTime now) {
  std::string typed = to_lower(trim(text));
  const std::optional<sys_days> day = take_day(typed, local_day(now));
  if (day && typed.empty()) return std::pair(from_local(*day), from_local(*day + days(1)));
  return fail("'{}' is not a day; write it like yesterday, 'last Tuesday', '31 Jan' or 2026-01-31",
              printable(text));
}

}  // namespace exeat::audit

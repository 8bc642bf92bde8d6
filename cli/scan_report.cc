#include "cli/scan_report.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/output.h"

namespace exeat::cli {
namespace {

constexpr std::string_view kJsonStart = R"({"results":[)";

}  // namespace

struct ScanReport::Entry {
  std::string_view detector;
  inspect::Action action = inspect::Action::kBlock;
  size_t line = 0;
  size_t count = 1;
  bool is_packed = false;
  std::string_view cause;
};

Result<> ScanReport::add(std::string_view path, const inspect::Survey::Hit& hit) {
  return write(path, {hit.detector->name, hit.action, hit.line, hit.count, hit.line == 0});
}

Result<> ScanReport::add(std::string_view path, const inspect::Finding& unread) {
  return write(path, {.detector = unread.detector,
                      .action = unread.action,
                      .count = unread.count,
                      .cause = unread.cause});
}

Result<> ScanReport::add_unreadable(std::string_view path, std::string_view cause) {
  return write(path, {.detector = "unreadable", .cause = cause});
}

Result<> ScanReport::write(std::string_view path, const Entry& entry) {
  if (entry.action != inspect::Action::kLog) ++stops_;
  const bool is_first = results_++ == 0;
  std::string text;
  if (json_) {
    const json::object result{
        {"path", printable(path)},
        {"line", entry.line > 0 ? json::value(entry.line) : json::value()},
        {"detector", entry.detector},
        {"action", name_of(entry.action)},
        {"count", entry.count},
        {"in_archive", entry.is_packed},
        {"cause", entry.cause.empty() ? json::value() : json::value(entry.cause)}};
    text = std::string(is_first ? kJsonStart : ",") + json::serialize(result);
  } else {
    text = printable(path);
    if (entry.line > 0) text += fmt::format(":{}", entry.line);
    text += fmt::format(": {} ({})", entry.detector, name_of(entry.action));
    if (entry.is_packed) text += fmt::format(": {} in an archive", entry.count);
    if (!entry.cause.empty()) text += fmt::format(": {}", entry.cause);
    text += '\n';
  }
  EXEAT_TRY(print(text));
  return {};
}

Result<int> ScanReport::finish() const {
  const int status = stops_ > 0 ? kFailure : kSuccess;
  if (json_) {
    return print(fmt::format("{}],\"files\":{},\"bytes\":{}}}\n", results_ == 0 ? kJsonStart : "",
                             files_, bytes_),
                 status);
  }
  return print(fmt::format("{} file{}, {} bytes: {} to block or redact, {} to log\n", files_,
                           files_ == 1 ? "" : "s", bytes_, stops_, results_ - stops_),
               status);
}

}  // namespace exeat::cli

#include "audit/find/describe.h"

#include <algorithm>
#include <array>

#include "base/json.h"
#include "base/text.h"

namespace exeat::audit {
namespace {

// Members that stand in the first columns, or are of use only to programs.
constexpr auto kCommonKeys = std::to_array<std::string_view>(
    {"v", "gateway", "seq", "time", "type", "prev", "sandbox", "sandbox_name"});

// Text with a space is quoted, so that a sandbox cannot make one value look like several.
std::string word(const json::value& value) {
  if (!value.is_string()) return json::serialize(value);
  const std::string_view text = value.get_string();
  const bool bare = !text.empty() && text.find_first_of(" \"") == std::string_view::npos;
  return bare ? std::string(text) : json::serialize(value);
}

class Description {
 public:
  explicit Description(const json::value& record) : record_(record) {}

  std::string str() && {
    std::string label = word_at("type");
    if (label == "request") {
      label = member(record_, "would_deny") != nullptr ? "observed" : word_at("decision");
      add_request();
    } else if (label == "result") {
      add_result();
    } else {
      add_every_member();
    }
    std::string sandbox = word_at("sandbox_name");
    if (sandbox.empty()) sandbox = word_at("sandbox");
    return fmt::format("{}  {:<10} {:<16}{}", word_at("time"), label,
                       sandbox.empty() ? "-" : sandbox, details_);
  }

 private:
  // Empty for a member that is absent or null.
  std::string word_at(std::string_view key) const { return word_in(record_, key); }

  static std::string word_in(const json::value& object, std::string_view key) {
    const json::value* const value = member(object, key);
    return value == nullptr || value->is_null() ? "" : word(*value);
  }

  void add(std::string_view text) {
    if (!text.empty()) details_ += fmt::format(" {}", text);
  }

  void add_named(std::string_view key) {
    const std::string value = word_at(key);
    if (!value.empty()) add(fmt::format("{}={}", key, value));
  }

  // In the form of a rule: HTTPS and its port go without saying.
  std::string target() const {
    const std::string scheme = text_at(record_, "scheme");
    const int64_t usual_port = scheme == "http" ? 80 : 443;
    const int64_t port = integer_at(record_, "port").value_or(0);
    std::string text = text_at(record_, "host");
    if (text.find(':') != std::string::npos) text = fmt::format("[{}]", text);
    if (!scheme.empty() && scheme != "https") text = fmt::format("{}://{}", scheme, text);
    if (port != 0 && (port != usual_port || scheme == "tcp")) text += fmt::format(":{}", port);
    text += text_at(record_, "path");
    return text.empty() ? "" : word(json::value(text));
  }

  void add_request() {
    add(word_at("method"));
    add(target());
    add_named("reason");
    if (text_at(record_, "decision") != "allow") add_named("rule");
    add_named("credential");
    add_named("upgrade");
    add_named("approved_by");
    add_findings();
    add_named("id");
  }

  void add_result() {
    if (integer_at(record_, "status").value_or(0) != 0) add(word_at("status"));
    add(word_at("host"));
    add(fmt::format("sent={}B received={}B took={}ms",
                    integer_at(record_, "bytes_sent").value_or(0),
                    integer_at(record_, "bytes_received").value_or(0),
                    integer_at(record_, "duration_ms").value_or(0)));
    add_named("tokens");
    if (text_at(record_, "end") != "complete") add_named("end");
    add_named("reason");
    if (!flag_at(record_, "inspected")) add_named("inspected");
    add_findings();
    add_named("id");
  }

  void add_findings() {
    const json::value* const findings = member(record_, "findings");
    if (findings == nullptr || !findings->is_array()) return;
    for (const json::value& finding : findings->get_array()) {
      const int64_t count = integer_at(finding, "count").value_or(1);
      add(fmt::format("[{} {} in {} {}{}]", word_in(finding, "action"),
                      word_in(finding, "detector"), word_in(finding, "direction"),
                      word_in(finding, "part"), count > 1 ? fmt::format(" x{}", count) : ""));
    }
  }

  void add_every_member() {
    add(word_at("action"));
    for (const json::key_value_pair& pair : record_.get_object()) {
      const std::string_view key = pair.key();
      if (key != "action" && std::ranges::count(kCommonKeys, key) == 0) add_named(key);
    }
  }

  const json::value& record_;
  std::string details_;
};

}  // namespace

std::string describe(std::string_view line) {
  const Result<json::value> record = parse_json(line);
  if (!record || !record->is_object()) return printable(line);
  return printable(Description(*record).str());
}

}  // namespace exeat::audit

#include "audit/filter.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/ascii.h"
#include "base/host.h"
#include "base/json.h"
#include "base/text.h"

namespace exeat::audit {
namespace {

constexpr std::string_view kHostKey = R"("host":)";

std::string as_stored(std::string_view before, std::string_view value) {
  std::string text(before);
  append_json_string(text, value);
  return text;
}

// Far faster than string_view::find, which stops at every quote.
size_t find(std::string_view line, std::string_view text) {
  const void* const found = memmem(line.data(), line.size(), text.data(), text.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - line.data();
}

}  // namespace

Filter::Filter(Query query) : query_(std::move(query)) {
  if (const std::optional<Host> host = Host::parse(query_.host)) query_.host = host->text();
  if (!query_.host.empty()) host_text_ = as_stored(kHostKey, query_.host);
  if (!query_.sandbox.empty()) pieces_.push_back(as_stored(":", query_.sandbox));
  if (!query_.id.empty()) pieces_.push_back(as_stored(R"("id":)", query_.id));
  if (query_.decision == kObserved) {
    pieces_.emplace_back(R"("would_deny":)");
  } else if (!query_.decision.empty()) {
    pieces_.push_back(as_stored(R"("decision":)", query_.decision));
  }
  if (!query_.text.empty()) {
    const std::string quoted = as_stored("", query_.text);
    pieces_.push_back(quoted.substr(1, quoted.size() - 2));
  }
  if (query_.since) since_ = format_time(*query_.since);
}

Result<bool> Filter::matches(const Envelope& envelope, std::string_view line) const {
  const auto is_there = [line](const std::string& piece) {
    return find(line, piece) != std::string_view::npos;
  };
  if (is_too_old(envelope) ||
      (!query_.types.empty() && std::ranges::count(query_.types, envelope.type) == 0)) {
    return false;
  }
  if (!std::ranges::all_of(pieces_, is_there) || !may_have_host(line)) return false;
  if (query_.parses_itself && pieces_.empty() && host_text_.empty()) return true;

  const json::value record = EXEAT_TRY(parse_json(line));
  const auto has = [&](std::string_view key, const std::string& wanted) {
    return wanted.empty() || view_at(record, key) == wanted;
  };
  return (has("sandbox", query_.sandbox) || has("sandbox_name", query_.sandbox)) &&
         has("id", query_.id) &&
         (query_.decision == kObserved ? member(record, "would_deny") != nullptr
                                       : has("decision", query_.decision)) &&
         (query_.host.empty() || equals_ignoring_case(view_at(record, "host"), query_.host));
}

bool Filter::may_have_host(std::string_view line) const {
  if (host_text_.empty()) return true;
  for (size_t at = find(line, kHostKey); at != std::string_view::npos; at = find(line, kHostKey)) {
    if (starts_with_ignoring_case(line.substr(at), host_text_)) return true;
    line.remove_prefix(at + kHostKey.size());
  }
  return false;
}

}  // namespace exeat::audit

#include "audit/find/filter.h"

#include <algorithm>

#include "audit/members.h"
#include "audit/signature.h"
#include "base/ascii.h"
#include "base/host.h"

namespace exeat::audit {

namespace {

constexpr std::string_view kHostKey = R"("host":)";

std::string piece_of(std::string_view before, std::string_view value) {
  return fmt::format("{}\"{}\"", before, as_stored(value));
}

Term term_for(std::string_view key, std::string_view value) {
  return term_of(key, as_stored(value));
}

bool has_label(const json::value& record, const Label& label) {
  const json::value* const labels = member(record, "labels");
  if (labels == nullptr || member(*labels, label.name) == nullptr) return false;
  return !label.value || view_at(*labels, label.name) == *label.value;
}

}  // namespace

Filter::Filter(Query query) : query_(std::move(query)) {
  if (const std::optional<Host> host = Host::parse(query_.host)) query_.host = host->text();
  if (!query_.host.empty()) host_text_ = piece_of(kHostKey, query_.host);
  if (!query_.user.empty()) user_text_ = piece_of(R"("user":)", query_.user);
  if (!query_.sandbox.empty()) pieces_.push_back(piece_of(":", query_.sandbox));
  if (!query_.id.empty()) pieces_.push_back(piece_of(R"("id":)", query_.id));
  if (!query_.credential.empty()) {
    pieces_.push_back(piece_of(R"("credential":)", query_.credential));
  }
  if (query_.decision == kObserved) {
    pieces_.emplace_back(R"("would_deny":)");
  } else if (!query_.decision.empty()) {
    pieces_.push_back(piece_of(R"("decision":)", query_.decision));
  }
  if (!query_.text.empty()) pieces_.push_back(as_stored(query_.text));
  if (query_.since) since_ = format_time(*query_.since);
  if (query_.until) until_ = format_time(*query_.until);
}

Result<Filter> Filter::prepare(const Logs& logs, Query query) {
  Filter filter(std::move(query));
  if (!filter.asks_whose()) return filter;
  // A sandbox may have begun long before the period.
  const Query sandboxes{
      .types = {"sandbox"}, .parses_itself = true, .distrusts_index = !filter.trusts_index()};
  EXEAT_TRY(search(logs, sandboxes, [&filter](std::string_view line) {
    filter.note_sandbox(line);
    return Result<>();
  }));
  return filter;
}

void Filter::note_sandbox(std::string_view line) {
  if (find_in(line, query_.labels.empty() ? user_text_ : R"("labels":)") ==
      std::string_view::npos) {
    return;
  }
  const Result<json::value> record = parse_json(line);
  if (!record || (!query_.user.empty() && view_at(*record, "user") != query_.user)) return;
  if (std::ranges::all_of(query_.labels,
                          [&](const Label& label) { return has_label(*record, label); })) {
    sandboxes_.insert(text_at(*record, "sandbox"));
  }
}

Conditions Filter::conditions() const {
  Conditions all;
  if (!query_.sandbox.empty()) {
    all.push_back({term_for("sandbox", query_.sandbox), term_for("sandbox_name", query_.sandbox)});
  }
  if (!query_.host.empty()) all.push_back({term_for("host", query_.host)});
  if (!query_.credential.empty()) all.push_back({term_for("credential", query_.credential)});
  if (query_.decision == kObserved) {
    all.push_back({term_for("would_deny", "no_rule")});
  } else if (!query_.decision.empty()) {
    all.push_back({term_for("decision", query_.decision)});
  }
  if (!query_.types.empty()) all.emplace_back();
  for (const std::string& type : query_.types) all.back().push_back(term_for("type", type));
  if (asks_whose()) all.push_back({term_for("user", query_.user)});
  for (const std::string& id : sandboxes_) all.back().push_back(term_for("sandbox", id));
  for (std::vector<Term>& terms : all) std::ranges::sort(terms);
  return all;
}

Result<bool> Filter::matches(const Envelope& envelope, std::string_view line) {
  const auto is_there = [line](const std::string& piece) {
    return find_in(line, piece) != std::string_view::npos;
  };
  if (asks_whose() && envelope.type == "sandbox") note_sandbox(line);
  if (is_too_old(envelope.time) || is_too_new(envelope.time) || !has_type(envelope.type)) {
    return false;
  }
  if (!std::ranges::all_of(pieces_, is_there) || !may_have_host(line) || !may_be_theirs(line)) {
    return false;
  }
  if (query_.parses_itself && pieces_.empty() && host_text_.empty() && !asks_whose()) return true;
  return has_members(EXEAT_TRY(parse_json(line)));
}

bool Filter::has_type(std::string_view type) const {
  if (query_.types.empty()) return !query_.hides_checkpoints || type != kCheckpoint;
  return std::ranges::count(query_.types, type) > 0;
}

bool Filter::has_members(const json::value& record) const {
  const auto has = [&](std::string_view key, const std::string& wanted) {
    return wanted.empty() || view_at(record, key) == wanted;
  };
  const bool is_theirs = !asks_whose() || sandboxes_.contains(view_at(record, "sandbox")) ||
                         (query_.labels.empty() && has("user", query_.user));
  return is_theirs && (has("sandbox", query_.sandbox) || has("sandbox_name", query_.sandbox)) &&
         has("id", query_.id) && has("credential", query_.credential) &&
         (query_.decision == kObserved ? member(record, "would_deny") != nullptr
                                       : has("decision", query_.decision)) &&
         (query_.host.empty() || equals_ignoring_case(view_at(record, "host"), query_.host));
}

bool Filter::may_be_theirs(std::string_view line) const {
  return !asks_whose() || sandboxes_.contains(stored_at(line, "sandbox")) ||
         (query_.labels.empty() && find_in(line, user_text_) != std::string_view::npos);
}

bool Filter::may_have_host(std::string_view line) const {
  if (host_text_.empty()) return true;
  for (size_t at = find_in(line, kHostKey); at != std::string_view::npos;
       at = find_in(line, kHostKey)) {
    if (starts_with_ignoring_case(line.substr(at), host_text_)) return true;
    line.remove_prefix(at + kHostKey.size());
  }
  return false;
}

}  // namespace exeat::audit

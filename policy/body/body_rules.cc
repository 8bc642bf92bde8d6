#include "policy/body/body_rules.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/encoding.h"
#include "policy/body/request_parts.h"
#include "policy/path_readings.h"

namespace exeat::policy {
namespace {

using Outcome = Decision::Outcome;

constexpr std::string_view kService = "/git-receive-pack";

bool mentions_service(std::string_view text) {
  return matches_glob("*git-receive-pack*", percent_decode(text), LetterCase::kAny);
}

// Whatever could change a ref. Writes in git's dumb protocol count, and are then found unreadable.
bool may_be_push(const RequestHead& head, std::string_view path) {
  static const Globs kPaths{"*/git-receive-pack*", "*/refs/*", "*/packed-refs*"};
  if (only_reads(head) && !head.body.follows) return false;
  return matches_any(kPaths, path, LetterCase::kAny) || mentions_service(head.query()) ||
         mentions_service(head.fields.joined("content-type")) || head.fields.find("destination");
}

// "acme/app" for /acme/app.git/git-receive-pack. Servers take ".git" or leave it.
std::string_view repository_in(std::string_view path) {
  const auto drop = [&path](std::string_view suffix) {
    const size_t kept = path.size() - std::min(suffix.size(), path.size());
    if (equals_ignoring_case(path.substr(kept), suffix)) path = path.substr(0, kept);
  };
  for (const std::string_view suffix : {"/", "/git-receive-pack", "/", ".git", "/", ".git"}) {
    drop(suffix);
  }
  return path.substr(path.starts_with('/') ? 1 : 0);
}

bool covers_path(const Rule& rule, const std::string& path) {
  const auto covers = [&rule](const std::string& spelling) {
    return rule.pattern.path.matches_widely({spelling, spelling});
  };
  if (covers(path)) return true;
  if (rule.pattern.body->format != BodyFormat::kGit) return false;
  const std::string repository = fmt::format("/{}", repository_in(path));
  // People also write a `deny` for the repository's own URL, with nothing after it.
  return std::ranges::any_of(std::array{repository, repository + ".git"},
                             [&](const std::string& base) {
                               return covers(base + std::string(kService)) || covers(base);
                             });
}

bool covers_site(const Rule& rule, const Request& request) {
  const Site& site = rule.pattern.site;
  const uint16_t port = request.authority.port;
  return site.host.matches(request.authority.host) && site.port.value_or(port) == port;
}

LetterCase letters_for(const Rule& rule) {
  return rule.effect == Effect::kAllow ? LetterCase::kExact : LetterCase::kAny;
}

}  // namespace

Result<BodyRules> BodyRules::select(const RuleSet& rules, const Request& request,
                                    const Rule& allowed_by) {
  BodyRules selected;
  if (!rules.reads_bodies_on(request.authority.host)) return selected;
  const Readings readings = readings_of(request.head.path());
  selected.entries_ = entries_for(rules, request, allowed_by, normal_form(readings.paths.front()));
  const auto agrees = [&](const std::string& path) {
    return entries_for(rules, request, allowed_by, normal_form(path)) == selected.entries_;
  };
  if (!readings.complete ||
      !std::all_of(readings.paths.begin() + 1, readings.paths.end(), agrees)) {
    return fail(
        "servers read its path in different ways, which other rules on bodies cover; send it "
        "without dot segments, doubled or escaped slashes, or semicolons");
  }
  for (const Entry& entry : selected.entries_) {
    if (share_a_format(*entry.rule, selected.first())) continue;
    return fail("the rules `{}` and `{}` read its body in different formats",
                quote(selected.first()), quote(*entry.rule));
  }
  return selected;
}

std::vector<BodyRules::Entry> BodyRules::entries_for(const RuleSet& rules, const Request& request,
                                                     const Rule& allowed_by,
                                                     const std::string& path) {
  std::vector<Entry> entries;
  for (const Rule& rule : rules.rules()) {
    const BodyPattern* const body = rule.pattern.body.get();
    if (body == nullptr || !covers_site(rule, request) || !covers_path(rule, path)) continue;
    if (body->format == BodyFormat::kGit && !may_be_push(request.head, path)) continue;
    const bool can_match = applies(rule, request) &&
                           matches_any(body->repositories, repository_in(path), letters_for(rule));
    if (rule.effect == Effect::kAllow) {
      // An act must not leave with the options of a rule that is about other acts.
      const bool fits = !share_a_format(rule, allowed_by) || rule.has_options_of(allowed_by);
      entries.push_back({&rule, can_match && fits});
    } else if (can_match) {
      entries.push_back({&rule, true});
    }
  }
  return entries;
}

const Rule* BodyRules::find(Effect effect, const Act& act) const {
  for (const auto& [rule, can_match] : entries_) {
    if (rule->effect != effect || !can_match) continue;
    if (rule->pattern.body->matches(act, letters_for(*rule))) return rule;
  }
  return nullptr;
}

BodyDecision BodyRules::decide(const Acts& acts) const {
  const auto limit = std::ranges::find(entries_, Effect::kAllow,
                                       [](const Entry& entry) { return entry.rule->effect; });
  for (const Act& act : acts) {
    if (const Rule* const deny = find(Effect::kDeny, act)) {
      return {Outcome::kDeniedByRule, &act, deny};
    }
  }
  for (const Act& act : acts) {
    if (limit != entries_.end() && find(Effect::kAllow, act) == nullptr) {
      return {Outcome::kNoRule, &act, limit->rule};
    }
  }
  for (const Act& act : acts) {
    if (const Rule* const ask = find(Effect::kAsk, act)) return {Outcome::kAsk, &act, ask};
  }
  return {};
}

bool precedes_ruled_push(const RuleSet& rules, const Request& request) {
  constexpr std::string_view kRefs = "/info/refs";
  const std::string_view path = request.head.path();
  if (request.head.query() != "service=git-receive-pack" || !path.ends_with(kRefs)) return false;
  const std::string push = normal_form(path.substr(0, path.size() - kRefs.size())).append(kService);
  return std::ranges::any_of(rules.rules(), [&](const Rule& rule) {
    return rule.pattern.body && rule.pattern.body->format == BodyFormat::kGit &&
           covers_site(rule, request) && covers_path(rule, push);
  });
}

std::string note_on_body(const RuleSet& rules, const Request& request, const Rule& allowed_by) {
  const Result<BodyRules> selected = BodyRules::select(rules, request, allowed_by);
  if (!selected) return "the gateway refuses the request, because " + selected.error().message;
  if (selected->empty()) return {};
  return fmt::format("it also depends on the body, which '{}' ({}) reads", quote(selected->first()),
                     selected->first().source);
}

bool covers_repository(const Rule& rule, std::string_view repository) {
  return covers_path(rule, normal_form(fmt::format("/{}{}", repository, kService)));
}

bool share_a_format(const Rule& a, const Rule& b) {
  return a.pattern.body && b.pattern.body && a.pattern.body->format == b.pattern.body->format;
}

}  // namespace exeat::policy

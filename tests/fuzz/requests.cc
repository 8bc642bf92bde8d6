// What policy reads: rules, paths, and the bodies that rules look into.
#include <array>

#include "base/ascii.h"
#include "config/names.h"
#include "gateway/exchange/aws_chunks.h"
#include "policy/body/graphql_request.h"
#include "policy/body/json_rpc.h"
#include "policy/body/provider_reach.h"
#include "policy/path_readings.h"
#include "tests/fuzz/target.h"
#include "tests/policy/naive_rules.h"

namespace exeat::fuzz {
namespace {

// A line each, which starts with a byte for its effect.
policy::RuleSet rule_set_of(std::string_view lines) {
  std::vector<policy::Rule> listed;
  while (!lines.empty()) {
    Input line(take_until(lines, '\n'));
    const auto effect = static_cast<policy::Effect>(line.choose(3));
    Result<policy::Rule> rule = policy::Rule::parse(effect, line.rest(), config::to_ascii);
    if (rule) listed.push_back(std::move(rule).take());
  }
  return policy::RuleSet(std::move(listed));
}

// "METHOD authority target"
void judge(const policy::RuleSet& set, Scheme scheme, std::string_view line) {
  RequestHead head{.method = std::string(take_until(line, ' '))};
  const std::optional<Authority> authority =
      Authority::parse(take_until(line, ' '), default_port(scheme));
  head.target = line;
  if (!authority || !line.starts_with('/')) return;
  const policy::Request request{scheme, *authority, head};
  const policy::Decision decision = set.decide(request);
  set.decide_tunnel(scheme, *authority);
  set.asks_of(request);
  if (policy::is_plain_path(head.path())) {
    require(decision == policy::decide_naively(set.rules(), request), line);
    require(policy::normal_form(head.path()) == head.path(), line);
  }
}

std::optional<std::string> unchunked(std::string_view body, uint64_t length, size_t fragment) {
  gateway::AwsChunkReader reader(length);
  std::optional<std::string> data = "";
  in_pieces(body, fragment, [&](std::string_view piece) {
    while (data && !piece.empty()) {
      const Result<std::string_view> next = reader.next(piece);
      data = next ? std::optional(*data + std::string(*next)) : std::nullopt;
    }
    return data.has_value();
  });
  return data && reader.end() ? data : std::nullopt;
}

}  // namespace

void rules(Input input) {
  const std::vector<Input> parts = input.parts();
  const policy::RuleSet set = rule_set_of(parts.front().rest());
  for (const policy::Rule& rule : set.rules()) {
    if (rule.effect == policy::Effect::kAllow) set.hider_of(rule);
  }
  for (Input part : std::span(parts).subspan(1)) {
    const Scheme scheme = part.flag() ? Scheme::kHttp : Scheme::kHttps;
    judge(set, scheme, part.rest());
  }
}

// The parts are a target, a content type and a body.
void bodies(Input input) {
  constexpr auto kProviders = std::to_array<std::string_view>(
      {"api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com"});
  const size_t length = input.choose(256);
  const std::vector<Input> parts = input.parts();
  if (parts.size() != 3 || !is_field_value(parts[1].rest())) return;
  const std::string_view body = parts[2].rest();
  RequestHead head{.method = body.empty() ? "GET" : "POST",
                   .target = '/' + std::string(parts[0].rest()),
                   .body = {!body.empty(), body.size()}};
  head.fields.add("Content-Type", parts[1].rest());

  static_cast<void>(policy::read_graphql(head, body));
  static_cast<void>(policy::read_json_rpc(head, body));
  policy::RpcCallers(body).refusal(1, "no_rule", "It is not allowed.");
  const policy::Provider& provider =
      *policy::provider_at(must(Host::parse(kProviders.at(length % kProviders.size()))));
  if (const Result<bool> reads = policy::check_provider_head(provider, head); reads && *reads) {
    static_cast<void>(policy::check_provider_body(provider, head, body));
  }
  const std::optional<std::string> data = unchunked(body, length, SIZE_MAX);
  require(data == unchunked(body, length, 1) && (!data || data->size() == length));
}

}  // namespace exeat::fuzz

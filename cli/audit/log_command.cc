#include "audit/find/describe.h"
#include "audit/find/groups.h"
#include "audit/keep/keeper.h"
#include "base/diagnostics.h"
#include "cli/audit/commands.h"
#include "cli/audit/home_logs.h"
#include "cli/audit/stream_output.h"
#include "cli/output.h"

namespace exeat::cli {

namespace {

Result<int> show_groups(const Context& context, const audit::Logs& logs, const audit::Query& query,
                        const std::string& by) {
  const Result<std::vector<std::string>> keys = audit::Groups::parse_keys(by);
  if (!keys) {
    report("--by: " + keys.error().message);
    return kBadUsage;
  }
  const std::vector<audit::Groups::Row> groups = EXEAT_TRY(audit::group(logs, query, *keys));
  json::array rows;
  for (const audit::Groups::Row& group : groups) {
    json::object row;
    for (size_t i = 0; i < keys->size(); ++i) {
      row[(*keys)[i]] = group.keys[i].empty() ? json::value() : as_text(group.keys[i]);
    }
    row.insert({{"requests", group.allowed + group.denied},
                {"allowed", group.allowed},
                {"denied", group.denied},
                {"bytes_sent", group.bytes_sent},
                {"bytes_received", group.bytes_received},
                {"first", as_text(group.first)},
                {"last", as_text(group.last)}});
    rows.push_back(std::move(row));
  }
  std::vector<std::string_view> columns(keys->begin(), keys->end());
  columns.insert(columns.end(),
                 {"requests", "allowed", "denied", "bytes_sent", "bytes_received", "last"});
  return print_list(context, rows, columns);
}

}  // namespace

std::optional<audit::Query> query_of(const audit::QueryText& typed) {
  Result<audit::Query, audit::BadCondition> query = audit::parse_query(typed, wall_now());
  if (query) return std::move(query).take();
  report(fmt::format("--{}: {}", query.error().name, query.error().error.message));
  return std::nullopt;
}

Result<int> search_log(const Context& context, const LogOptions& options) {
  std::optional<audit::Query> query = query_of(options.query);
  if (!query) return kBadUsage;
  const HomeLogs logs = EXEAT_TRY(HomeLogs::open(context, options.is_local));
  EXEAT_TRY(logs.warn_of_missing_gateways());
  if (!options.by.empty()) return show_groups(context, logs.all(), *query, options.by);
  // A program may need every link of the chain.
  query->hides_checkpoints = !context.json;

  StreamOutput output;
  const audit::Visitor show = [&](std::string_view line) {
    return context.json ? output.line(line) : output.line(audit::describe(line));
  };
  const Result<> searched =
      options.follow ? audit::follow(logs.all(), *query, show, [&] { return output.wait(); })
                     : audit::search(logs.all(), *query, show);
  EXEAT_TRY(output.finish(searched));
  return kSuccess;
}

Result<int> audit_reindex(const Context& context) {
  const uint64_t count = EXEAT_TRY(audit::rebuild_index(context.home.audit()));
  return print_outcome(context, json::object{{"segments", count}},
                       fmt::format("Indexed {}.", counted(count, "sealed segment")));
}

}  // namespace exeat::cli

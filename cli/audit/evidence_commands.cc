// What is handed to an auditor: exports and the report.

#include <unistd.h>

#include <filesystem>
#include <thread>

#include "audit/present/csv.h"
#include "audit/present/report.h"
#include "audit/proof/bundle.h"
#include "audit/segment_reader.h"
#include "audit/ship/ocsf.h"
#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "cli/audit/commands.h"
#include "cli/audit/home_logs.h"
#include "cli/audit/stream_output.h"
#include "cli/output.h"

namespace exeat::cli {

namespace {

bool is_to_a_file(const EvidenceOptions& options) {
  return !options.output.empty() && options.output != "-";
}

Result<> direct(StreamOutput& output, const Context& context, const EvidenceOptions& options) {
  if (!is_to_a_file(options)) return {};
  if (canonical_path(options.output).starts_with(canonical_path(context.home.audit()) + '/')) {
    return fail("{} is inside the log's own folder; write it elsewhere", options.output);
  }
  return output.open(options.output);
}

Result<int> announce(const Context& context, const EvidenceOptions& options, uint64_t records) {
  if (!is_to_a_file(options)) return kSuccess;
  return print_outcome(context,
                       json::object{{"file", as_text(options.output)}, {"records", records}},
                       fmt::format("Wrote {}, of {}.", options.output, counted(records, "record")));
}

Result<> check(const Context& context, const std::string& path) {
  const audit::Trust trust = EXEAT_TRY(trust_in_home(context, {}));
  const audit::Verdict verdict = EXEAT_TRY(audit::verify(path, trust));
  if (!verdict.fault) return {};
  return fail("the export is written, but does not verify: {}", describe(*verdict.fault));
}

Result<> warn_of_expiry(const std::string& folder, const audit::Query& query) {
  const std::vector<audit::Segment> segments = EXEAT_TRY(audit::list_folder(folder)).segments;
  if (!query.since && !query.until) return {};
  if (segments.empty() || segments.front().first_seq == 1) return {};
  const std::optional<WallTime> first = EXEAT_TRY(audit::first_time_in(segments.front().path));
  if (first && query.since < first) {
    report(
        fmt::format("warning: the records before {} are no longer in the log, so this does not "
                    "cover the whole period",
                    format_time(*first)));
  }
  return {};
}

// A bundle and a report each prove one chain.
void warn_of_other_gateways(const Context& context) {
  const Result<HomeLogs> logs = HomeLogs::open(context);
  if (logs && logs->fleet() == nullptr) return;
  if (const auto members = logs ? logs->fleet()->members() : logs.error();
      members && members->size() == 1) {
    return;
  }
  report("warning: this covers one gateway of the fleet; run it in each home, or use --format csv");
}

Result<audit::BundleTitle> plan(const std::string& folder, const audit::Period& period) {
  audit::BundlePlan plan = EXEAT_TRY(audit::plan_bundle(folder, period));
  if (plan.unsigned_records > 0) {
    // A running gateway signs them within a second.
    const audit::Period so_far{period.since,
                               std::min(period.until.value_or(WallTime::max()), wall_now())};
    std::this_thread::sleep_for(std::chrono::milliseconds(1300));
    plan = EXEAT_TRY(audit::plan_bundle(folder, so_far));
  }
  if (plan.title.end.last.seq < plan.title.first_seq) {
    return fail(
        "no checkpoint follows the start of the period; `exeat audit status` has the log signed up "
        "to its end");
  }
  if (plan.unsigned_records > 0) {
    report(
        fmt::format("warning: no checkpoint follows the last {} yet, so the bundle ends before "
                    "that; `exeat audit status` has the log signed up to its end",
                    counted(plan.unsigned_records, "record")));
  }
  return plan.title;
}

Result<int> export_bundle(const Context& context, const EvidenceOptions& options,
                          const audit::Query& query) {
  const audit::QueryText& typed = options.query;
  if (!(typed.sandbox + typed.user + typed.host + typed.credential + typed.decision + typed.type +
        typed.id + typed.text)
           .empty() ||
      !typed.labels.empty()) {
    report(
        "a bundle holds every record of its period, or it could not prove that none is missing; "
        "keep only --since, --until or --on, or add --format csv");
    return kBadUsage;
  }
  warn_of_other_gateways(context);
  const std::string folder = context.home.audit();
  const audit::BundleTitle title = EXEAT_TRY(plan(folder, {query.since, query.until}));
  StreamOutput output;
  EXEAT_TRY(direct(output, context, options));
  EXEAT_TRY(output.finish(audit::write_bundle(
      folder, title, [&](std::string_view line) { return output.line(line); })));

  std::error_code unused;
  const bool can_be_read =
      is_to_a_file(options) && std::filesystem::is_regular_file(options.output, unused);
  EXEAT_TRY(check(context, can_be_read ? options.output : folder));
  return announce(context, options, title.end.last.seq + 1 - title.first_seq);
}

}  // namespace

Result<int> audit_export(const Context& context, const EvidenceOptions& options) {
  std::optional<audit::Query> query = query_of(options.query);
  if (!query) return kBadUsage;
  EXEAT_TRY(warn_of_expiry(context.home.audit(), *query));
  const bool is_csv = options.format == "csv" ||
                      (options.format.empty() && to_lower(options.output).ends_with(".csv"));
  if (!is_csv && options.format != "ocsf") return export_bundle(context, options, *query);

  const HomeLogs logs = EXEAT_TRY(HomeLogs::open(context));
  EXEAT_TRY(logs.warn_of_missing_gateways());
  query->distrusts_index = true;
  query->hides_checkpoints = is_csv;
  StreamOutput output;
  EXEAT_TRY(direct(output, context, options));
  if (is_csv) EXEAT_TRY(output.write(audit::csv_heading()));
  uint64_t records = 0;
  EXEAT_TRY(output.finish(audit::search(logs.all(), *query, [&](std::string_view line) {
    ++records;
    return is_csv ? output.write(audit::csv_row(line)) : output.line(audit::as_ocsf(line));
  })));
  EXEAT_TRY(check(context, context.home.audit()));
  return announce(context, options, records);
}

Result<int> audit_report(const Context& context, const EvidenceOptions& options) {
  const std::optional<audit::Query> query = query_of(options.query);
  if (!query) return kBadUsage;
  if (options.output.empty() && isatty(STDOUT_FILENO) == 1) {
    report("the report is a page for a browser; name a file, as in `--output report.html`");
    return kBadUsage;
  }
  EXEAT_TRY(warn_of_expiry(context.home.audit(), *query));
  warn_of_other_gateways(context);
  const audit::Trust trust = EXEAT_TRY(trust_in_home(context, options.trust));
  const audit::Verdict verdict = EXEAT_TRY(audit::verify(context.home.audit(), trust));
  // Where the log is damaged, a page that says so is worth more than an error.
  Result<audit::Summary> summary = audit::Summary::of(context.home.audit(), *query);
  if (!summary && (!verdict.fault || verdict.fault->kind == audit::Fault::Kind::kNoLog)) {
    return summary.error();
  }
  if (!summary) summary = audit::Summary();

  StreamOutput output;
  EXEAT_TRY(direct(output, context, options));
  EXEAT_TRY(output.finish(output.write(audit::report_page(*query, *summary, verdict, wall_now()))));
  if (verdict.fault) {
    return fail("the report is written, and says that the log does not verify: {}",
                describe(*verdict.fault));
  }
  return announce(context, options, summary->records);
}

}  // namespace exeat::cli

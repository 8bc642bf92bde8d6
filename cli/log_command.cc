#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "audit/describe.h"
#include "audit/query_text.h"
#include "audit/search.h"
#include "audit/since.h"
#include "audit/verify.h"
#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace exeat::cli {
namespace {

constexpr int kFollowPauseMs = 100;

// Standard output, for a reader that may leave early, as `head` does.
class Output {
 public:
  Result<> line(std::string_view text) {
    const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() &&
                         std::fputc('\n', stdout) != EOF;
    return written ? Result<>() : failed();
  }

  Result<> flush() { return std::fflush(stdout) == 0 ? Result<>() : failed(); }

  // Pauses. False once there is no point in writing more.
  bool wait() {
    pollfd hangup{.fd = STDOUT_FILENO, .events = 0};
    return flush() && poll(&hangup, 1, kFollowPauseMs) <= 0;
  }

  // The outcome of the whole command, given that of the search.
  Result<> finish(const Result<>& searched) {
    static_cast<void>(flush());  // Its failure is kept in `error_`.
    if (error_ == EPIPE) return {};
    return error_ != 0 ? failure() : searched;
  }

 private:
  Error failure() const {
    return fail("cannot write the output: {}; check where it goes", errno_text(error_));
  }

  Error failed() {
    error_ = errno;
    return failure();
  }

  int error_ = 0;
};

template <typename T>
Result<T> for_flag(std::string_view flag, Result<T> result) {
  return result ? std::move(result) : fail("{}: {}", flag, result.error().message);
}

Result<audit::Query> parse_query(const LogOptions& options) {
  audit::Query query;
  query.sandbox = trim(options.sandbox);
  query.id = to_upper(trim(options.id));
  query.text = options.text;
  query.host = EXEAT_TRY(for_flag("--host", audit::parse_host(options.host)));
  query.decision = EXEAT_TRY(for_flag("--decision", audit::parse_decision(options.decision)));
  query.types = EXEAT_TRY(for_flag("--type", audit::parse_types(options.types)));
  if (!options.since.empty()) {
    query.since = EXEAT_TRY(for_flag("--since", audit::parse_since(options.since, wall_now())));
  }
  return query;
}

json::value number_or_null(uint64_t number) {
  return number == 0 ? json::value() : json::value(number);
}

json::object to_json(const audit::Verdict& verdict) {
  json::object object;
  object["ok"] = !verdict.fault;
  if (const std::optional<audit::Fault>& fault = verdict.fault) {
    object["fault"] = {{"kind", audit::fault_name(fault->kind)},
                       {"file", printable(fault->file)},
                       {"line", number_or_null(fault->line)},
                       {"seq", number_or_null(fault->seq)},
                       {"detail", printable(fault->detail)}};
    return object;
  }
  object["gateway"] = printable(verdict.gateway);
  object["records"] = verdict.last.seq;
  object["segments"] = verdict.segments;
  object["last_hash"] = verdict.last.hash.view();
  object["head_seq"] = verdict.head_seq ? json::value(*verdict.head_seq) : json::value();
  object["unfinished_bytes"] = verdict.unfinished_bytes;
  return object;
}

std::string describe_fault(const audit::Fault& fault) {
  using Kind = audit::Fault::Kind;
  if (fault.kind == Kind::kNoLog || fault.kind == Kind::kBadHead) return fault.detail;
  if (fault.line == 0) return fmt::format("{}: {}", fault.file, fault.detail);
  return fmt::format("{}:{}: {}; keep the folder as evidence, and compare it with a backup",
                     fault.file, fault.line, fault.detail);
}

std::string describe_success(const audit::Verdict& verdict) {
  std::string text =
      fmt::format("ok: {} in {}, chain intact\nlast hash: {}", counted(verdict.last.seq, "record"),
                  counted(verdict.segments, "segment"), verdict.last.hash.view());
  if (!verdict.head_seq) {
    text += "\nnote: head.json is missing, so a changed last record or a cut end would not show";
  } else if (*verdict.head_seq < verdict.last.seq) {
    text += fmt::format(
        "\nnote: head.json is {} behind, as it is while a gateway writes or after "
        "a crash",
        counted(verdict.last.seq - *verdict.head_seq, "record"));
  }
  if (verdict.unfinished_bytes > 0) {
    text += fmt::format(
        "\nnote: an unfinished line of {} follows: a write in progress, or one torn "
        "by a crash, which the next start sets aside",
        counted(verdict.unfinished_bytes, "byte"));
  }
  return text;
}

}  // namespace

Result<int> search_log(const Context& context, const LogOptions& options) {
  const Result<audit::Query> query = parse_query(options);
  if (!query) {
    report(query.error().message);
    return kBadUsage;
  }
  Output output;
  const audit::Visitor show = [&](std::string_view line) {
    return context.json ? output.line(line) : output.line(audit::describe(line));
  };
  const std::string folder = context.home.audit();
  const Result<> searched = options.follow
                                ? audit::follow(folder, *query, show, [&] { return output.wait(); })
                                : audit::search(folder, *query, show);
  EXEAT_TRY(output.finish(searched));
  return kSuccess;
}

Result<int> audit_verify(const Context& context) {
  const audit::Verdict verdict = EXEAT_TRY(audit::verify(context.home.audit()));
  if (verdict.fault && !context.json) return Error{describe_fault(*verdict.fault)};
  Output output;
  const std::string text =
      context.json ? json::serialize(to_json(verdict)) : describe_success(verdict);
  EXEAT_TRY(output.finish(output.line(text)));
  return verdict.fault ? kFailure : kSuccess;
}

}  // namespace exeat::cli

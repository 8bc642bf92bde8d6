#include "admin/metrics.h"

#include <fmt/format.h>

#include <chrono>

#include "base/version.h"

namespace exeat::admin {
namespace {

using gateway::Counters;

// Longer than any turn of a loop that is merely busy.
constexpr std::chrono::seconds kLongestStall{10};

class Exposition {
 public:
  Exposition& family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = fmt::format("exeat_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
    return *this;
  }

  // `rest` is a suffix, labels in braces, or both.
  template <typename Number>
  Exposition& sample(Number value, std::string_view rest = {}) {
    text_ += fmt::format("{}{} {}\n", name_, rest, value);
    return *this;
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string name_;
};

double seconds_in(int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

void add_by_reason(Exposition& out, std::span<const uint64_t> counts, std::string_view more = {}) {
  for (size_t i = 0; i < gateway::kReasonCount; ++i) {
    out.sample(counts[i],
               fmt::format(R"({{{}reason="{}"}})", more, name_of(static_cast<gateway::Reason>(i))));
  }
}

void add_decisions(Exposition& out, std::span<const uint64_t> totals) {
  out.family("requests_total", "counter",
             "Requests, by how they were decided before anything was sent.")
      .sample(totals[Counters::kAllowed], R"({decision="allow",reason="rule"})")
      .sample(totals[Counters::kApproved], R"({decision="allow",reason="approved"})")
      .sample(totals[Counters::kObserved], R"({decision="allow",reason="observed"})");
  add_by_reason(out, totals.subspan(Counters::kDenied), R"(decision="deny",)");
  add_by_reason(out.family("requests_stopped_total", "counter",
                           "Allowed requests that were then stopped, or failed."),
                totals.subspan(Counters::kStopped));
  add_by_reason(out.family("connections_refused_total", "counter",
                           "Connections that were refused before they had a request."),
                totals.subspan(Counters::kTurnedAway));
  out.family("findings_total", "counter", "What inspection has found, by what it did.");
  for (const auto action :
       {inspect::Action::kLog, inspect::Action::kRedact, inspect::Action::kBlock}) {
    out.sample(totals[Counters::kFindings + static_cast<size_t>(action)],
               fmt::format(R"({{action="{}"}})", name_of(action)));
  }
}

void add_results(Exposition& out, std::span<const uint64_t> totals) {
  out.family("responses_total", "counter",
             "Allowed requests that have ended, by the class of the status that the sandbox got.");
  for (size_t digit = 0; digit <= 5; ++digit) {
    out.sample(totals[Counters::kAnswers + digit],
               digit == 0 ? R"({class="none"})" : fmt::format(R"({{class="{}xx"}})", digit));
  }
  out.family("sent_bytes_total", "counter",
             "Bytes of bodies sent to origins, counted when a request ends.")
      .sample(totals[Counters::kBytesSent]);
  out.family("received_bytes_total", "counter",
             "Bytes of bodies passed to sandboxes, counted when a request ends.")
      .sample(totals[Counters::kBytesReceived]);
  out.family("model_tokens_total", "counter",
             "Model tokens of the requests that are under a limit on them.")
      .sample(totals[Counters::kTokens]);
  out.family("request_duration_seconds", "histogram",
             "From the head of an allowed request to its end.");
  uint64_t count = 0;
  for (size_t i = 0; i <= Counters::kBounds.size(); ++i) {
    count += totals[Counters::kDurations + i];
    const std::string bound =
        i < Counters::kBounds.size() ? fmt::to_string(seconds_in(Counters::kBounds[i])) : "+Inf";
    out.sample(count, fmt::format(R"(_bucket{{le="{}"}})", bound));
  }
  out.sample(seconds_in(static_cast<int64_t>(totals[Counters::kMilliseconds])), "_sum")
      .sample(count, "_count");
}

// Their names are the config's, so they are bounded.
void add_sinks(Exposition& out, gateway::Gateway& gateway) {
  const std::vector<gateway::SinkStatus> sinks =
      gateway.custody().status_of(gateway.config().audit.sinks);
  if (sinks.empty()) return;
  const auto add = [&](const auto& value_of) {
    for (const gateway::SinkStatus& sink : sinks) {
      out.sample(value_of(sink), fmt::format(R"({{sink="{}"}})", sink.name));
    }
  };
  out.family("audit_sink_behind_records", "gauge",
             "Records on disk that a sink has yet to deliver.");
  add([synced = gateway.log().synced_seq()](const gateway::SinkStatus& sink) {
    return synced - sink.position;
  });
  out.family("audit_sink_failures_total", "counter",
             "Deliveries that failed, and will be tried again.");
  add(std::mem_fn(&gateway::SinkStatus::failures));
  out.family("audit_sink_rejected_records_total", "counter",
             "Records that a receiver has refused for good.");
  add(std::mem_fn(&gateway::SinkStatus::rejected));
}

void add_state(Exposition& out, gateway::Gateway& gateway) {
  const Census census = census_of(gateway);
  const auto gauge = [&out](std::string_view name, std::string_view help, uint64_t value) {
    out.family(name, "gauge", help).sample(value);
  };
  gauge("sandboxes", "Active sandboxes.", census.active);
  gauge("sandboxes_with_both_marks", "Active sandboxes that are marked both private and untrusted.",
        census.confined);
  gauge("connections", "Open connections from sandboxes.", census.connections);
  gauge("requests_in_flight", "Requests and tunnels that have not ended.", census.requests);
  gauge("approvals_pending", "Requests that wait for an answer.", gateway.approvals().held_here());
  if (const gateway::Follower* const follower = gateway.follower()) {
    gauge("store_reachable", "1 unless the last round with the database failed.",
          follower->trouble().empty() ? 1 : 0);
    gauge("fleet_gateways", "Live gateways, this one included.", follower->others() + 1);
  }
  gauge("added_rules", "Rules and standing approvals that are not in the config.",
        gateway.rulebook().rows().size());
  gauge("ready", "1 if /readyz says so.", why_not_ready(gateway).empty() ? 1 : 0);
  gauge("audit_writable", "1 unless the last write to the audit log failed.",
        gateway.log().healthy() ? 1 : 0);
  gauge("config_last_reload_successful", "1 unless the last reload was refused.",
        gateway.last_reload_failed() ? 0 : 1);
  gauge("ca_expiry_timestamp_seconds", "When the CA that signs expires.",
        std::chrono::floor<std::chrono::seconds>(gateway.authorities().signer->expires())
            .time_since_epoch()
            .count());
  out.family("webhook_failures_total", "counter", "Held requests that could not be announced.")
      .sample(gateway.webhook().failures());
  out.family("info", "gauge", "The release, and the revision of the config.")
      .sample(1, fmt::format(R"({{version="{}",revision="{}"}})", version(),
                             gateway.config().revision));
}

}  // namespace

Census census_of(gateway::Gateway& gateway) {
  const gateway::orders::Inquire::Answer use = gateway.workers().inquire(nullptr);
  Census census;
  census.connections = use.connections;
  census.requests = use.requests;
  const WallTime now = wall_now();
  for (const gateway::Registry::Entry* const entry : gateway.registry().entries()) {
    if (!entry->end_reason_at(now).empty()) continue;
    ++census.active;
    if (entry->terms.marks.has_both()) ++census.confined;
  }
  return census;
}

std::vector<std::string> why_unhealthy(gateway::Gateway& gateway) {
  if (gateway.workers().longest_stall() < kLongestStall) return {};
  return {fmt::format("a worker has been stuck for over {} s", kLongestStall.count())};
}

std::vector<std::string> why_not_ready(gateway::Gateway& gateway) {
  std::vector<std::string> reasons = why_unhealthy(gateway);
  if (gateway.is_draining()) reasons.emplace_back("the gateway is shutting down");
  if (!gateway.log().healthy()) {
    reasons.emplace_back("the audit log cannot be written, so traffic is stopped");
  }
  if (gateway.seat().fleet != nullptr) {
    // Within the grace it stays ready, or a balancer would stop what the grace is for.
    if (!gateway.workers().gate().is_open()) {
      reasons.emplace_back(
          "the database has been away for longer than store.grace, so traffic is stopped");
    }
  } else if (!path_exists(gateway.home().vault()) || !gateway.store().master_key()) {
    reasons.emplace_back("the vault cannot be read");
  }
  if (gateway.authorities().signer->expires() <= wall_now()) {
    reasons.emplace_back("the CA has expired");
  }
  return reasons;
}

std::string metrics_text(gateway::Gateway& gateway) {
  const Counters::Totals totals = gateway.workers().totals();
  Exposition out;
  add_decisions(out, totals);
  add_results(out, totals);
  add_state(out, gateway);
  add_sinks(out, gateway);
  return out.text();
}

}  // namespace exeat::admin

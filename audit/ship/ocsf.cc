#include "audit/ship/ocsf.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "audit/batch.h"
#include "audit/ship/severity.h"
#include "base/ascii.h"
#include "base/clock.h"
#include "base/host.h"
#include "base/json.h"
#include "base/text.h"
#include "base/version.h"

namespace exeat::audit {

namespace {

struct EventClass {
  int64_t uid;
  std::string_view name;
  std::string_view category;
};

constexpr EventClass kProcessActivity{1007, "Process Activity", "System Activity"};
constexpr EventClass kNetworkActivity{4001, "Network Activity", "Network Activity"};
constexpr EventClass kHttpActivity{4002, "HTTP Activity", "Network Activity"};
constexpr EventClass kApiActivity{6003, "API Activity", "Application Activity"};

struct Activity {
  int64_t id;
  std::string_view name;
};

constexpr int64_t kOther = 99;

class Event {
 public:
  Event(const json::value& record, std::string_view line) : record_(record), line_(line) {}

  json::object build() && {
    const std::string_view type = text("type");
    if (type == "request" && !text("method").empty() && !text("path").empty()) {
      add_http_request();
    } else if (type == "request" || type == "result" || type == "connection" || type == "denials") {
      add_network_activity(type);
    } else if (type == "command" || type == "command_result") {
      add_process(type == "command");
    } else {
      add_api_call(type);
    }
    add_common();
    return std::move(event_);
  }

 private:
  std::string_view text(std::string_view key) const { return view_at(record_, key); }

  // Leaves out what the record lacks, since the schema has no nulls.
  void copy(json::object& to, std::string_view name, std::string_view key) const {
    const json::value* const value = member(record_, key);
    if (value != nullptr && !value->is_null()) to[name] = *value;
  }

  void classify(const EventClass& kind, const Activity& activity) {
    event_["class_uid"] = kind.uid;
    event_["class_name"] = kind.name;
    event_["category_uid"] = kind.uid / 1000;
    event_["category_name"] = kind.category;
    event_["activity_id"] = activity.id;
    event_["activity_name"] = activity.name;
    event_["type_uid"] = (kind.uid * 100) + activity.id;
  }

  json::object sandbox() const {
    json::object endpoint{{"uid", text(text("sandbox").empty() ? "gateway" : "sandbox")}};
    copy(endpoint, "name", "sandbox_name");
    return endpoint;
  }

  void add_endpoints() {
    event_["src_endpoint"] = sandbox();
    if (text("host").empty()) return;
    // A name that was masked, or has an underscore, is no `hostname` to the schema.
    const std::optional<Host> host = Host::parse(text("host"));
    const bool is_plain = host && text("host").find('_') == std::string_view::npos;
    json::object& origin = event_["dst_endpoint"].emplace_object();
    origin["name"] = text("host");
    if (is_plain) origin[host->is_address() ? "ip" : "hostname"] = text("host");
    copy(origin, "port", "port");
  }

  void add_decision(bool is_allowed) {
    event_["action_id"] = is_allowed ? 1 : 2;
    event_["action"] = is_allowed ? "Allowed" : "Denied";
    event_["disposition_id"] = is_allowed ? 1 : 2;
    event_["disposition"] = is_allowed ? "Allowed" : "Blocked";
    if (!text("rule").empty()) event_["firewall_rule"] = json::object{{"name", text("rule")}};
    copy(event_, "status_detail", "reason");
    copy(event_, "message", "message");
  }

  void add_http_request() {
    constexpr auto kMethods = std::to_array<std::string_view>(
        {"Connect", "Delete", "Get", "Head", "Options", "Post", "Put", "Trace", "Patch"});
    const auto* const known = std::ranges::find(kMethods, text("method"), to_upper);
    classify(kHttpActivity, known != kMethods.end() ? Activity{known - kMethods.begin() + 1, *known}
                                                    : Activity{kOther, text("method")});
    add_endpoints();
    add_decision(text("decision") == "allow");
    json::object url;
    for (const std::string_view key : {"scheme", "port", "path"}) copy(url, key, key);
    if (const json::value* const origin = event_.if_contains("dst_endpoint");
        origin != nullptr && member(*origin, "hostname") != nullptr) {
      url["hostname"] = text("host");
    }
    json::object request{{"uid", text("id")}, {"url", std::move(url)}};
    if (known != kMethods.end()) request["http_method"] = text("method");
    event_["http_request"] = std::move(request);
  }

  void add_network_activity(std::string_view type) {
    const bool is_denied = type == "denials" || text("decision") == "deny";
    if (type == "result") {
      classify(kNetworkActivity, {6, "Traffic"});
      json::object traffic;
      copy(traffic, "bytes_out", "bytes_sent");
      copy(traffic, "bytes_in", "bytes_received");
      event_["traffic"] = std::move(traffic);
      copy(event_, "duration", "duration_ms");
      event_["status_id"] = text("end") == "complete" ? 1 : 2;
      if (const auto status = integer_at(record_, "status")) {
        event_["status_code"] = std::to_string(*status);
      }
    } else {
      classify(kNetworkActivity, is_denied ? Activity{5, "Refuse"} : Activity{1, "Open"});
    }
    add_endpoints();
    add_decision(!is_denied);
    copy(event_, "count", "count");
  }

  void add_process(bool starts) {
    constexpr int kVirtualDevice = 6;
    classify(kProcessActivity, starts ? Activity{1, "Launch"} : Activity{2, "Terminate"});
    json::object device = sandbox();
    device["type_id"] = kVirtualDevice;
    event_["device"] = std::move(device);
    json::object process{{"uid", text("id")}};
    std::vector<std::string> words = texts_at(record_, "argv");
    for (std::string& word : words) word = shell_word(word);
    if (starts) process["cmd_line"] = fmt::to_string(fmt::join(words, " "));
    event_["process"] = std::move(process);
    copy(event_, "exit_code", "exit_status");
    copy(event_, "status_detail", "reason");
  }

  void add_api_call(std::string_view type) {
    const std::string_view action = text("action");
    const auto is = [action](std::initializer_list<std::string_view> actions) {
      return std::ranges::count(actions, action) > 0;
    };
    Activity activity{3, "Update"};
    if (action.empty()) activity = {kOther, type};
    if (is({"registered", "launched", "added", "created", "opened", "placed", "minted", "captured",
            "asked"})) {
      activity = {1, "Create"};
    }
    if (is({"read", "fetched", "backed_up"})) activity = {2, "Read"};
    if (is({"removed", "revoked", "expired", "erased", "released", "closed", "forgotten"})) {
      activity = {4, "Delete"};
    }
    classify(kApiActivity, activity);
    event_["api"] = json::object{
        {"operation", action.empty() ? std::string(type) : fmt::format("{}.{}", type, action)}};
    event_["src_endpoint"] = sandbox();
    if (!text("name").empty()) {
      event_["resources"] = json::array{json::object{{"type", type}, {"name", text("name")}}};
    }
  }

  void add_common() {
    constexpr auto kSeverities =
        std::to_array<Activity>({{1, "Informational"}, {2, "Low"}, {4, "High"}});
    const Activity& severity = kSeverities[static_cast<size_t>(severity_of(line_))];
    event_["severity_id"] = severity.id;
    event_["severity"] = severity.name;
    event_["time"] = parse_time(text("time")).value_or(WallTime()).time_since_epoch().count();

    json::object actor{{"app_name", "exeat"}};
    const std::string_view who = text(text("actor").empty() ? "user" : "actor");
    if (!who.empty()) actor["user"] = json::object{{"name", who}};
    event_["actor"] = std::move(actor);

    const int64_t seq = integer_at(record_, "seq").value_or(0);
    json::object metadata{
        {"version", "1.8.0"},
        {"product",
         json::object{{"name", "exeat"}, {"vendor_name", "exeat"}, {"version", version()}}},
        {"profiles", json::array{"host", "security_control"}},
        {"uid", fmt::format("{}-{}", text("gateway"), seq)},
        {"sequence", seq},
        {"event_code", text("type")}};
    copy(metadata, "correlation_uid", "id");
    event_["metadata"] = std::move(metadata);

    json::object unmapped;
    for (const std::string_view key : {"credential", "profile", "approved_by", "would_deny",
                                       "findings", "inspected", "labels"}) {
      copy(unmapped, key, key);
    }
    if (!unmapped.empty()) event_["unmapped"] = std::move(unmapped);
    event_["raw_data"] = as_text(line_);
  }

  const json::value& record_;
  std::string_view line_;
  json::object event_;
};

}  // namespace

std::string as_ocsf(std::string_view line) {
  const Result<json::value> record = parse_json(line);
  const json::value nothing;
  return as_ascii(json::serialize(Event(record ? *record : nothing, line).build()));
}

}  // namespace exeat::audit

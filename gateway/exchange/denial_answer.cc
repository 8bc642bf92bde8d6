#include "gateway/exchange/denial_answer.h"

#include <fmt/core.h>

#include "base/encoding.h"
#include "base/text.h"
#include "inspect/websocket_frame.h"

namespace exeat::gateway {
namespace {

struct Document {
  std::string_view type;
  std::string text;
};

Document make_document(std::string_view user_agent, Reason reason, const std::string& message) {
  // git prints a plain-text body, and npm an `error` that is a string. Both hide anything else.
  if (user_agent.starts_with("git/")) {
    return {"text/plain; charset=utf-8",
            fmt::format("exeat: {}: {}\n", name_of(reason), printable(message))};
  }
  std::string quoted;
  append_json_string(quoted, message);
  if (user_agent.starts_with("npm/")) {
    return {"application/json", fmt::format("{{\"error\":{}}}\n", quoted)};
  }
  return {"application/json", fmt::format("{{\"error\":{{\"type\":\"{}\",\"message\":{}}}}}\n",
                                          name_of(reason), quoted)};
}

// gRPC clients show these two, and no body.
void add_grpc_status(Fields& fields, std::string_view subject, const Denial& denial) {
  constexpr std::string_view kPermissionDenied = "7";
  constexpr std::string_view kResourceExhausted = "8";
  constexpr std::string_view kUnavailable = "14";
  std::string_view code = denial.is_decision() ? kPermissionDenied : kUnavailable;
  if (denial.reason == Reason::kRateLimited) code = kResourceExhausted;
  fields.add("grpc-status", code);
  fields.add("grpc-message", percent_encode(fmt::format("exeat: {}: {}", name_of(denial.reason),
                                                        whole_message(subject, denial))));
}

inspect::websocket::CloseCode close_code_for(const Denial& denial) {
  using inspect::websocket::CloseCode;
  if (denial.reason == Reason::kBadRequest) return CloseCode::kProtocolError;
  if (denial.reason == Reason::kShuttingDown) return CloseCode::kGoingAway;
  return denial.is_decision() ? CloseCode::kPolicyViolation : CloseCode::kInternalError;
}

class ClientSink final : public inspect::ByteSink {
 public:
  explicit ClientSink(ClientStream& client) : client_(client) {}
  void write(std::string_view bytes) override { client_.send_data(bytes); }

 private:
  ClientStream& client_;
};

}  // namespace

Denial denial_for(const Violation& violation) {
  Denial denial = malformed_request(violation.detail);
  if (violation.status == 421) denial.reason = Reason::kHostMismatch;
  denial.special_status = violation.status;
  return denial;
}

std::string whole_message(std::string_view subject, const Denial& denial) {
  return fmt::format("{} {}", subject.empty() ? "The request" : subject, denial.message);
}

ResponseHead denial_head(uint16_t status, std::string_view request_id, const Denial& denial) {
  ResponseHead head{.status = status, .reason = fmt::format("exeat: {}", name_of(denial.reason))};
  head.fields.add("Exeat-Reason", name_of(denial.reason));
  head.fields.add("Exeat-Request-Id", request_id);
  if (denial.reason == Reason::kUnknownSandbox) {
    head.fields.add("Proxy-Authenticate", "Basic realm=\"exeat\"");
  }
  if (denial.reason == Reason::kRateLimited) {
    head.fields.add(
        "Retry-After",
        std::to_string(std::chrono::ceil<std::chrono::seconds>(denial.retry_after).count()));
  }
  return head;
}

void send_denial(ClientStream& client, const RequestHead& request, std::string_view subject,
                 std::string_view request_id, const Denial& denial,
                 const policy::RpcCallers* callers) {
  ResponseHead head = denial_head(denial.status(), request_id, denial);
  if (callers != nullptr) {
    // In the range that JSON-RPC leaves to servers.
    constexpr int kRefused = -32003;
    return send_document(
        client, request, std::move(head), "application/json",
        callers->refusal(kRefused, name_of(denial.reason), whole_message(subject, denial)));
  }
  if (is_grpc(request.fields)) {
    add_grpc_status(head.fields, subject, denial);
    return send_document(client, request, std::move(head), "application/grpc", {});
  }
  const Document document = make_document(request.fields.find("user-agent").value_or(""),
                                          denial.reason, whole_message(subject, denial));
  send_document(client, request, std::move(head), document.type, document.text);
}

void send_document(ClientStream& client, const RequestHead& request, ResponseHead head,
                   std::string_view type, std::string_view text) {
  head.body = {request.method != "HEAD" && !text.empty(), text.size()};
  head.fields.add("Content-Type", type);
  head.fields.add("X-Content-Type-Options", "nosniff");
  head.fields.add("Cache-Control", "no-store");
  client.send_response(head);
  if (!head.body.follows) return;
  client.send_data(text);
  client.send_end({});
}

void send_last_words(ClientStream& client, Cargo cargo, std::string_view subject,
                     const Denial& denial) {
  Fields trailers;
  if (cargo == Cargo::kGrpc) {
    add_grpc_status(trailers, subject, denial);
  } else if (cargo == Cargo::kWebSocket && denial.reason != Reason::kOriginUnreachable) {
    // An origin that breaks off must look as it would with no gateway between.
    ClientSink sink(client);
    inspect::websocket::write_close(
        close_code_for(denial),
        fmt::format("exeat: {}: {}", name_of(denial.reason), denial.message), sink);
  } else {
    return;
  }
  client.send_end(trailers);
}

}  // namespace exeat::gateway

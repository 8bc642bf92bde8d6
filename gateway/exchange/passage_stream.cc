// The judgements on all that follows the request's head.

#include <utility>

#include "gateway/exchange/denial_answer.h"
#include "gateway/exchange/passage.h"
#include "inspect/body_scanner.h"
#include "inspect/grpc_scanner.h"
#include "inspect/websocket_scanner.h"
#include "policy/placement.h"
#include "policy/upgrade.h"

namespace exeat::gateway {
namespace {

using inspect::Direction;

class TrimmingSink final : public inspect::ByteSink {
 public:
  TrimmingSink(RangeWindow& window, inspect::ByteSink& next) : window_(window), next_(next) {}
  void write(std::string_view bytes) override { next_.write(window_.trim(bytes)); }

 private:
  RangeWindow& window_;
  inspect::ByteSink& next_;
};

}  // namespace

Passage::Verdict Passage::request_data(std::string_view bytes, inspect::ByteSink& sink) {
  if (!resigning_) return take_request_data(bytes, sink);
  while (!bytes.empty()) {
    const std::string_view plain = EXEAT_TRY(resigning_->unwrap(bytes));
    if (!plain.empty()) EXEAT_TRY(take_request_data(plain, resigning_->into(sink)));
  }
  return {};
}

Passage::Verdict Passage::take_request_data(std::string_view bytes, inspect::ByteSink& sink) {
  if (!whole_body_) return pass_request(bytes, false, sink);
  whole_body_->append(bytes);
  return {};
}

Passage::Verdict Passage::request_end(RequestHead& head, Fields& trailers,
                                      inspect::ByteSink& sink) {
  policy::drop_judged_fields(*rule_, trailers);
  if (!trailers.empty()) EXEAT_TRY(judge(inspector_.trailers(Direction::kRequest, trailers)));
  if (!resigning_) return end_request_body(head, sink);
  Fields checksums = EXEAT_TRY(resigning_->end_input());
  if (!checksums.empty()) EXEAT_TRY(judge(inspector_.trailers(Direction::kRequest, checksums)));
  EXEAT_TRY(end_request_body(head, resigning_->into(sink)));
  resigning_->end_output(checksums);
  return {};
}

Passage::Verdict Passage::end_request_body(RequestHead& head, inspect::ByteSink& sink) {
  if (!whole_body_) return pass_request({}, true, sink);
  const ByteQueue body = std::exchange(whole_body_, {}).value_or(ByteQueue());
  return pass_whole_request(head, body.view(), sink);
}

Passage::Verdict Passage::response_head(ResponseHead& head) {
  if (target_.is_tunnel) return {};
  injection_ = {};  // From here on the request is not sent again.
  lender_.reset();
  head.fields.remove("alt-svc");  // It would lure the client to HTTP/3, which cannot leave.
  if (head.status == kSwitchingProtocols) return switch_protocols(head);
  if (range_ && range_->narrow(head) == RangeWindow::Fit::kUnreadable) {
    return judge(inspect::Verdict::kUninspectable,
                 "the answer is not the range that was asked for");
  }
  // An answer that echoes both a secret and a guess compresses better the closer the guess is.
  if (head.body.length != 0 && inspect::is_coded(head.fields.joined("content-encoding")) &&
      is_host_of_a_credential()) {
    head.body.length.reset();
  }
  prepare_advertisement(head);
  if (head.body.follows) {
    const bool is_slice = head.status == 206;
    EXEAT_TRY(begin_body(Direction::kResponse, head.fields, is_slice));
  }
  return judge(inspector_.response_head(head));
}

Passage::Verdict Passage::switch_protocols(ResponseHead& head) {
  if (!equals_ignoring_case(head.upgrade, trail_.upgrade)) {
    return malformed_answer("it switches to another protocol than was asked for");
  }
  range_.reset();
  if (trail_.upgrade != policy::kWebSocket) {
    cargo_ = Cargo::kBytes;
    trail_.inspected = false;
  } else if (head.fields.find("sec-websocket-extensions")) {
    return malformed_answer("it has a WebSocket extension that was not offered");
  } else {
    cargo_ = Cargo::kWebSocket;
    for (const Direction direction : {Direction::kRequest, Direction::kResponse}) {
      scanner(direction) = std::make_unique<inspect::WebSocketScanner>(inspector_, direction);
    }
  }
  return judge(inspector_.response_head(head));
}

Passage::Verdict Passage::response_data(std::string_view bytes, inspect::ByteSink& sink) {
  return pass_response(bytes, false, sink);
}

Passage::Verdict Passage::response_end(Fields& trailers, inspect::ByteSink& sink) {
  if (!trailers.empty()) EXEAT_TRY(judge(inspector_.trailers(Direction::kResponse, trailers)));
  EXEAT_TRY(pass_response({}, true, sink));
  if (!range_ || !range_->is_short()) return {};
  return Denial{Reason::kOriginUnreachable,
                "failed: the origin sent less than the range it named."};
}

std::string Passage::error_event(const Denial& denial) const {
  // An origin that breaks off must look as it would with no gateway between.
  if (!response_scanner_ || range_ || denial.reason == Reason::kOriginUnreachable) return {};
  return response_scanner_->error_event(
      {denial.status(), name_of(denial.reason), whole_message(trail_.subject(), denial)});
}

Passage::Verdict Passage::begin_body(Direction direction, const Fields& fields, bool is_slice) {
  const std::string coding =
      EXEAT_TRY(readable_coding(fields.joined("content-encoding"), is_slice));
  // An answer is gRPC only if its request was.
  if (!has_grpc_messages_ || !has_grpc_messages(fields) || !coding.empty()) {
    const auto events =
        direction == Direction::kResponse
            ? inspect::model::prospect_of(trail_.path, fields.find("content-type").value_or(""))
            : std::nullopt;
    scanner(direction) =
        std::make_unique<inspect::BodyScanner>(inspector_, direction, coding, events);
    return {};
  }
  if (direction == Direction::kResponse && takes_grpc_trailers_) cargo_ = Cargo::kGrpc;
  const std::string encoding = EXEAT_TRY(readable_coding(fields.joined("grpc-encoding"), false));
  scanner(direction) = std::make_unique<inspect::GrpcScanner>(inspector_, direction, encoding);
  return {};
}

// The coding to look through. With none, the raw bytes are still worth a look.
Result<std::string, Denial> Passage::readable_coding(std::string coding, bool is_slice) {
  if (!inspect::is_coded(coding)) return "";
  if (!is_slice && inspect::can_decode(coding)) return coding;
  trail_.inspected = false;
  passed_unreadable_body_ = true;
  if (inspector_.detectors().uninspectable() == inspect::Uninspectable::kLog) return "";
  return judge(inspect::Verdict::kUninspectable,
               is_slice ? "the answer is a range of a compressed body"
                        : "a body has a coding other than gzip, deflate, br or zstd")
      .error();
}

Passage::Verdict Passage::feed(Direction direction, std::string_view bytes, bool last,
                               inspect::ByteSink& sink) {
  if (cargo_ == Cargo::kBytes) {
    sink.write(bytes);
    return {};
  }
  inspect::Scanner& body = *scanner(direction);
  inspect::Verdict verdict{};
  if (range_ && direction == Direction::kResponse) {
    TrimmingSink trimmed(*range_, sink);
    verdict = body.feed(bytes, last, trimmed);
  } else {
    verdict = body.feed(bytes, last, sink);
  }
  if (body.has_skipped()) trail_.inspected = false;
  if (verdict == inspect::Verdict::kMalformed) {
    return (direction == Direction::kRequest ? malformed_request
                                             : malformed_answer)(body.failure());
  }
  if (verdict != inspect::Verdict::kPass) return judge(verdict, body.failure());
  if (last) scanner(direction).reset();
  return {};
}

Passage::Verdict Passage::judge(inspect::Verdict verdict, std::string_view failure) const {
  if (verdict == inspect::Verdict::kPass) return {};
  const inspect::Finding* const blocking = inspect::last_blocking(trail_.findings);
  if (verdict == inspect::Verdict::kUninspectable || blocking == nullptr) {
    trail_.inspected = false;
    if (failure.empty()) failure = blocking != nullptr ? blocking->cause : "the scanner failed";
    return Denial{Reason::kUninspectable, fmt::format("cannot be inspected: {}.", failure)};
  }
  return Denial{
      Reason::kSensitiveData,
      fmt::format("was blocked: {} was found in the {}'s {}. Retrying will not help.",
                  blocking->detector, name_of(blocking->direction), name_of(blocking->part))};
}

std::unique_ptr<inspect::Scanner>& Passage::scanner(Direction direction) {
  return direction == Direction::kRequest ? request_scanner_ : response_scanner_;
}

void Passage::scan_with(std::shared_ptr<const inspect::Detectors> detectors) {
  if (detectors.get() == &inspector_.detectors()) return;
  inspector_ = {*detectors, secrets_, trail_.findings};
  successors_.push_back(std::move(detectors));
  switch_scanners();
}

void Passage::scan_with(std::shared_ptr<const Keyring> keyring) {
  keyring_ = std::move(keyring);
  secrets_ = keyring_->secret_set();
  switch_scanners();
}

void Passage::switch_scanners() {
  if (request_scanner_) request_scanner_->switch_to(inspector_);
  if (response_scanner_) response_scanner_->switch_to(inspector_);
}

size_t Passage::footprint() const {
  return (whole_body_ ? whole_body_->size() : 0) + (gate_ ? gate_->footprint() : 0) +
         (request_scanner_ ? request_scanner_->footprint() : 0) +
         (response_scanner_ ? response_scanner_->footprint() : 0);
}

}  // namespace exeat::gateway

#include "gateway/origin/trip.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/version.h"

namespace exeat::gateway {
namespace {

constexpr size_t kMaxAnswerBytes = size_t{1} << 20U;
// Room for any token, since growing would leave a copy behind.
constexpr size_t kUsualAnswerBytes = size_t{64} << 10U;

// An operator has named the place, so it may be private.
Route route_of(const Call& call) {
  return {.sandbox = std::make_shared<const Sandbox>(),
          .scheme = call.url.scheme,
          .authority = call.url.authority,
          .private_addresses = true,
          .skips_proxy = call.asks_metadata || call.url.is_loopback(),
          .opens_metadata = call.asks_metadata};
}

RequestHead head_of(const Call& call) {
  RequestHead head{.method = call.method,
                   .scheme = call.url.scheme,
                   .authority = call.url.authority.to_string(default_port(call.url.scheme)),
                   .target = call.url.target,
                   .fields = call.fields};
  head.fields.add("User-Agent", fmt::format("exeat/{}", version()));
  if (expects_body(call.method)) head.body = {!call.body.empty(), call.body.size()};
  return head;
}

}  // namespace

Trip::Trip(std::shared_ptr<Network> network, OwnedSet<Trip>& trips, const Call& call, Reply reply)
    : network_(std::move(network)),
      trips_(trips),
      call_(call),
      patience_(call.has_own_deadline
                    ? call.patience
                    : std::max(network_->config->timeouts.provider, call.patience)),
      reply_(std::move(reply)),
      route_(route_of(call)),
      connection_(*network_, route_, std::make_shared<tls::Resumption>(), *this),
      deadline_(network_->loop, [this] {
        give_up(fmt::format("had no answer after {}{}", format_duration(patience_),
                            call_.has_own_deadline ? "" : " (timeouts.provider)"));
      }) {
  body_.reserve(kUsualAnswerBytes);
  deadline_.start(patience_);
}

void Trip::on_ready(OriginConnection& connection) {
  std::vector<SecretField> secrets;
  for (const auto& [name, value] : call_.secret_fields) {
    if (!is_field_value(value.reveal())) {
      return give_up(fmt::format("was not made: no header can hold the secret for its {}", name));
    }
    secrets.push_back({name, Secret(value.reveal())});
  }
  const RequestHead head = head_of(call_);
  stream_ = &connection.send_own(head, secrets, *this);
  if (!head.body.follows) return;
  stream_->send_data(call_.body.reveal());
  stream_->send_end({});
}

void Trip::on_dial_failed(OriginConnection& /*connection*/, const Denial& denial) {
  std::string_view cause = denial.message;
  if (cause.ends_with('.')) cause.remove_suffix(1);
  give_up(cause);
}

void Trip::on_response(ResponseHead& head) {
  if (head.is_interim()) return;
  answer_.status = head.status;
  answer_.fields = head.fields;
  if (!head.body.follows) end_answer();
}

void Trip::on_data(std::string_view bytes) {
  if (body_.size() + bytes.size() > kMaxAnswerBytes) {
    return give_up("failed: the answer is over the limit of 1 MiB");
  }
  body_.append(bytes);
}

void Trip::end_answer() {
  answer_.body = Secret::take(std::move(body_));
  finish(std::move(answer_));
  connection_.shut_down();
}

void Trip::on_violation(const Violation& violation) {
  give_up(fmt::format("failed: the answer is malformed: {}", violation.detail));
}

void Trip::on_reset(Reset /*reset*/) {
  stream_ = nullptr;
  give_up("failed: the server broke off before it had answered");
}

void Trip::give_up(std::string_view cause) {
  finish(fail("the call to {} {}", route_.authority.host.text(), cause));
  retire();
}

void Trip::finish(Result<CallAnswer> outcome) {
  if (Stream* const stream = std::exchange(stream_, nullptr)) stream->release();
  if (const Reply reply = std::exchange(reply_, nullptr)) reply(std::move(outcome));
}

void Trip::retire() {
  deadline_.stop();
  connection_.abandon();
  trips_.retire(*this);
}

}  // namespace exeat::gateway

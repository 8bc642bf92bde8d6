#include "gateway/relay/splice.h"

namespace exeat::gateway {

Splice::Splice(std::shared_ptr<const WayToCentral> way, UniqueFd guest,
               const Authority& destination, const Secret& token, Done done)
    : way_(std::move(way)),
      route_(WayToCentral::route_to(way_->central().proxy)),
      request_(Secret::join(
          {fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", destination.to_string(0)),
           "Proxy-Authorization: Bearer ", token.reveal(), "\r\n\r\n"})),
      done_(std::move(done)),
      answer_(std::make_unique<Http1Parser>(Http1Parser::Kind::kResponses)),
      deadline_(way_->network->loop, [this] { give_up(answer_ ? "no answer in time" : ""); }) {
  Network& network = *way_->network;
  guest_.transport.emplace(network.loop, std::move(guest), guest_);
  dialer_ = std::make_unique<Dialer>(
      network, route_, [this](Result<UniqueFd, Denial> socket) { on_dialled(std::move(socket)); });
  // A gateway answers for a tunnel only when it has reached the origin, or somebody has approved.
  deadline_.start(network.config->timeouts.connect);
}

void Splice::on_dialled(Result<UniqueFd, Denial> socket) {
  if (!socket) return give_up(socket.error().message);
  Result<std::unique_ptr<tls::Session>> session = way_->session_for(way_->central().proxy);
  if (!session) return give_up(session.error().message);
  Transport& central =
      central_.transport.emplace(way_->network->loop, std::move(*socket), central_);
  *session ? central.connect_tls(std::move(*session)) : ask();
}

void Splice::ask() {
  Transport& central = central_.transport.value();
  central.write(std::exchange(request_, {}).reveal());
  central.set_reading(true);
  deadline_.start(way_->network->config->timeouts.silence);
}

void Splice::read_answer(std::string_view& bytes) {
  const Http1Parser::Event event = answer_->next(bytes);
  if (event == Http1Parser::Event::kNeedsInput) return;
  if (event != Http1Parser::Event::kHead) return give_up("the answer is not HTTP");
  // A refusal is the sandbox's business, and the gateway has recorded it.
  if (answer_->take_head().status != 200) return give_up("");
  answer_.reset();
  deadline_.stop();
  guest_.transport.value().set_reading(true);
}

void Splice::carry(Side& from, std::string_view bytes) {
  if (answer_) read_answer(bytes);
  if (answer_) return;
  Transport& to = other_than(from).transport.value();
  to.write(bytes);
  if (to.backlog() >= kBacklogLimit) from.transport.value().set_reading(false);
  if (central_.has_ended) deadline_.start(way_->network->config->timeouts.half_closed);
}

void Splice::resume(Side& drained) {
  if (answer_) return;
  if (drained.transport.value().has_left_unnoticed()) return abort();
  other_than(drained).transport.value().set_reading(true);
}

void Splice::end_input(Side& from) {
  if (answer_) return give_up("it hung up");
  from.has_ended = true;
  Side& other = other_than(from);
  if (other.has_ended) {
    other.transport.value().close();
    return from.transport.value().close();
  }
  other.transport.value().end_output();
  // The other way round, it is the gateway that keeps time.
  if (&from == &central_) deadline_.start(way_->network->config->timeouts.half_closed);
}

// A break stays a break, so that a body that was cut never looks whole.
void Splice::close(Side& side, const Transport::Closure& closure) {
  side.is_closed = true;
  if (answer_ && &side == &central_ && trouble_.empty()) trouble_ = closure.detail;
  Side& other = other_than(side);
  if (other.transport && !other.is_closed) {
    return side.has_ended && !answer_ ? other.transport->close() : other.transport->abort();
  }
  dialer_.reset();
  deadline_.stop();
  done_(*this, trouble_);
}

void Splice::give_up(std::string trouble) {
  if (trouble_.empty()) trouble_ = std::move(trouble);
  abort();
}

void Splice::abort() {
  dialer_.reset();
  for (Side* const side : {&guest_, &central_}) {
    if (side->transport) side->transport->abort();
  }
}

}  // namespace exeat::gateway

#pragma once

#include <future>
#include <utility>
#include <variant>

#include "base/result.h"
#include "gateway/channel/channel.h"
#include "gateway/channel/codec.h"
#include "gateway/channel/orders.h"
#include "gateway/channel/requests.h"

// Orders and requests, as calls on a channel.
namespace exeat::gateway {

template <typename Message>
struct Outcome {
  using Type = Result<>;
};
template <typename Message>
  requires requires { typename Message::Answer; }
struct Outcome<Message> {
  using Type = Result<typename Message::Answer>;
};
template <typename Message>
using OutcomeOf = Outcome<Message>::Type;
template <typename Message>
using ReplyTo = std::function<void(OutcomeOf<Message>)>;

// Its place in its table.
template <typename Message, typename... All>
constexpr std::optional<size_t> place_in(const std::variant<All...>* /*table*/) {
  size_t place = 0;
  return ((!std::is_same_v<Message, All> && ++place > 0) && ...) ? std::nullopt
                                                                 : std::optional(place);
}
template <typename Message>
constexpr size_t kKindOf = place_in<Message>(static_cast<orders::Table*>(nullptr))
                               ? *place_in<Message>(static_cast<orders::Table*>(nullptr))
                               : *place_in<Message>(static_cast<requests::Table*>(nullptr));

template <typename T>
Parcel wrap_outcome(const Result<T>& outcome) {
  if (!outcome) return wrap(false, outcome.error());
  if constexpr (std::is_void_v<T>) {
    return wrap(true);
  } else {
    return wrap(true, *outcome);
  }
}

// False if the bytes make no sense. There is a reply even so.
template <typename T>
bool reply_from(Opener* in, const std::function<void(Result<T>)>& reply) {
  Result<T> outcome = Error{"the gateway is shutting down"};
  if (in != nullptr && in->number(1) == 0) {
    if (std::optional<Error> error = unwrap<Error>(*in)) outcome = std::move(*error);
  } else if constexpr (std::is_void_v<T>) {
    if (in != nullptr && in->is_done()) outcome = {};
  } else if (std::optional<T> value = in != nullptr ? unwrap<T>(*in) : std::nullopt) {
    outcome = std::move(*value);
  }
  reply(std::move(outcome));
  return in == nullptr || in->is_done();
}

// For one whose outcome does not matter.
template <typename Message>
void tell(Channel& channel, const Message& message) {
  channel.ask(kKindOf<Message>, wrap(message), {});
}

// `reply` is called once, as a rule on the channel's thread.
template <typename Message>
void ask(Channel& channel, const Message& message, ReplyTo<Message> reply) {
  channel.ask(kKindOf<Message>, wrap(message),
              [reply = std::move(reply)](Opener* in) { return reply_from(in, reply); });
}

// Blocks, and so is not for the channel's thread or for a worker.
template <typename Message>
OutcomeOf<Message> call(Channel& channel, const Message& message) {
  const auto promise = std::make_shared<std::promise<OutcomeOf<Message>>>();
  ask(channel, message,
      [promise](OutcomeOf<Message> outcome) { promise->set_value(std::move(outcome)); });
  return promise->get_future().get();
}

// Gives a question to `serve(message, reply)`. False unless it is one of the table's, and whole.
template <typename Table, size_t kPlace = 0, typename Serve>
bool dispatch(uint64_t kind, Opener& question, Channel::Answer&& answer, const Serve& serve) {
  if constexpr (kPlace == std::variant_size_v<Table>) {
    return false;
  } else if (kind != kPlace) {
    return dispatch<Table, kPlace + 1>(kind, question, std::move(answer), serve);
  } else {
    using Message = std::variant_alternative_t<kPlace, Table>;
    std::optional<Message> message = unwrap<Message>(question);
    if (!message) return false;
    serve(std::move(*message),
          ReplyTo<Message>([answer = std::move(answer)](const OutcomeOf<Message>& outcome) {
            answer(wrap_outcome(outcome));
          }));
    return true;
  }
}

}  // namespace exeat::gateway

#include "gateway/traffic/process.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/diagnostics.h"
#include "base/random.h"
#include "config/names.h"
#include "gateway/channel/calls.h"
#include "gateway/confine/confine.h"
#include "gateway/net/tuning.h"
#include "gateway/traffic/crew.h"

namespace exeat::gateway {
namespace {

template <typename Message>
constexpr bool kIsAnsweredAtOnce =
    std::is_same_v<Message, orders::OpenGate> || std::is_same_v<Message, orders::ReadGauges> ||
    std::is_same_v<Message, orders::Inquire>;

// c-ares 1.18 draws the key for its query ids from /dev/urandom, and without that from rand().
void give_rand_a_secret_state() {
  alignas(int32_t) static std::array<char, 256> state;
  initstate(1, state.data(), state.size());
  fill_random(std::span(state).subspan(sizeof(int32_t)));  // The first word says how long it is.
}

Channel::Events events_for(Crew& crew, EventLoop& loop) {
  const auto serve = [&crew, &loop]<typename Message>(Message&& order,
                                                      const ReplyTo<Message>& reply) {
    if constexpr (kIsAnsweredAtOnce<Message>) {
      reply(crew.obey(std::forward<Message>(order)));
    } else {
      loop.post([&crew, order = std::make_shared<Message>(std::forward<Message>(order)), reply] {
        reply(crew.obey(std::move(*order)));
      });
    }
  };
  return {.on_question =
              [serve](uint64_t kind, Opener& question, Channel::Answer answer) {
                return dispatch<orders::Table>(kind, question, std::move(answer), serve);
              },
          .on_broken =
              [&crew, &loop] {
                // With no key holder nothing can be recorded or revoked, so nothing may go on.
                if (!crew.has_halted()) _exit(EXIT_FAILURE);
                loop.stop();
              }};
}

Result<> carry_traffic() {
  prctl(PR_SET_NAME, std::string(kTrafficProcessName).c_str());
  tune_process();
  // These read files, or have OpenSSL do so.
  const std::unique_ptr<tls::Interceptor> interceptor = EXEAT_TRY(tls::Interceptor::create());
  config::read_public_suffixes();
  give_rand_a_secret_state();
  EXEAT_TRY(confine_traffic_process());

  EventLoop loop;
  Channel channel{UniqueFd(kChannelDescriptor), FrameReader::Descriptors::kTake};
  Crew crew(loop, channel, *interceptor);
  channel.open(events_for(crew, loop));
  loop.run();
  channel.close();
  return {};
}

}  // namespace

int run_traffic_process() {
  const Result<> done = carry_traffic();
  if (!done) report(done.error().message);
  return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace exeat::gateway

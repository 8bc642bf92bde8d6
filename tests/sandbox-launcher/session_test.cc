#include "sandbox-launcher/command/session.h"

#include <doctest/doctest.h>

#include <csignal>

#include "tests/support/scratch.h"

namespace exeat::launcher {
namespace {

using testing::must;

std::string frame(FrameType type, std::string_view payload = {}) {
  ByteQueue queue;
  put_frame(queue, type, payload);
  return std::string(queue.view());
}

Result<> hear(Session& session, std::string_view bytes) {
  session.from_agent().append(bytes);
  return session.advance();
}

Session started_session(uint64_t most_output = UINT64_MAX) {
  Session session(Command{.arguments = {"true"}}, most_output);
  session.to_agent().clear();
  must(hear(session, frame(FrameType::kStarted)));
  return session;
}

// Takes all output that is ready, a byte at a time, with errors in brackets.
std::string drain(Session& session) {
  std::string seen;
  while (const std::optional<Session::Output> output = session.output()) {
    const char byte = output->bytes.front();
    seen +=
        output->stream == Session::Stream::kOutput ? std::string{byte} : fmt::format("[{}]", byte);
    session.consume_output(1);
    must(session.advance());
  }
  return seen;
}

template <typename Message>
Message read_message(ByteQueue& queue) {
  Message message;
  while (!must(message.read(must(take_frame(queue)).value()))) {
  }
  return message;
}

TEST_CASE("the agent reads back the settings and the command") {
  const Settings settings{.clock = WallTime(Duration(1'700'000'000'123)),
                          .entropy = std::string("\0\xff\n", 3),
                          .hostname = "brisk-otter",
                          .files = {{"/etc/a", std::string("\0b", 2)}, {"/etc/c", "", true}}};
  const Command command{.arguments = {"sh", "", "a b\n", std::string(131'071, 'x')},
                        .environment = {"A=1", "B="},
                        .folder = "/workspace",
                        .terminal = WindowSize{.rows = 65535, .columns = 80},
                        .errors_on_terminal = true};
  Session session(command);
  ByteQueue queue;
  settings.put(queue);

  const auto read_settings = read_message<Settings>(queue);
  CHECK(read_settings.clock == settings.clock);
  CHECK(read_settings.entropy == settings.entropy);
  CHECK(read_settings.hostname == settings.hostname);
  CHECK(read_settings.files == settings.files);
  const auto read_command = read_message<Command>(session.to_agent());
  CHECK(read_command.arguments == command.arguments);
  CHECK(read_command.environment == command.environment);
  CHECK(read_command.folder == command.folder);
  CHECK(read_command.terminal == command.terminal);
  CHECK(read_command.errors_on_terminal);
  CHECK(session.to_agent().empty());
}

TEST_CASE("output keeps its order and its stream at any fragment size") {
  const std::string transcript = frame(FrameType::kOutput, "ab") + frame(FrameType::kErrors, "c") +
                                 frame(FrameType::kOutput, "d") + frame(FrameType::kExit, "7") +
                                 frame(FrameType::kOutput, "late");
  for (size_t size = 1; size <= transcript.size(); ++size) {
    Session session = started_session();
    std::string seen;
    for (size_t at = 0; at < transcript.size() && session.wants_bytes(); at += size) {
      must(hear(session, std::string_view(transcript).substr(at, size)));
      seen += drain(session);
    }
    CHECK(seen == "ab[c]d");
    CHECK(session.exit_status() == 7);
  }
}

TEST_CASE("nothing more is read, not even the exit, until the output is written") {
  Session session = started_session();
  must(hear(session, frame(FrameType::kOutput, "a") + frame(FrameType::kExit, "0")));
  CHECK_FALSE(session.wants_bytes());
  CHECK_FALSE(session.exit_status());
  CHECK(drain(session) == "a");
  CHECK(session.exit_status() == 0);
}

TEST_CASE("a closed stream is reported once, and its output dropped") {
  Session session = started_session();
  must(hear(session, frame(FrameType::kOutput, "a") + frame(FrameType::kOutput, "b") +
                         frame(FrameType::kErrors, "c")));
  session.close_output();
  must(session.advance());
  CHECK(drain(session) == "[c]");
  CHECK(session.to_agent().view() == frame(FrameType::kOutputClosed));
}

TEST_CASE("input stops at the window, and a signal still goes") {
  Session session = started_session();
  size_t sent = 0;
  while (const size_t room = session.input_room()) {
    session.send_input(std::string(room, 'x'));
    session.to_agent().clear();
    sent += room;
  }
  CHECK(sent == kInputWindow);
  session.send_signal(SIGTERM);
  CHECK(session.to_agent().view() == frame(FrameType::kSignal, "15"));

  must(hear(session, frame(FrameType::kInputTaken, "10")));
  CHECK(session.input_room() == 10);
  session.end_input();
  CHECK(session.input_room() == 0);
}

TEST_CASE("an agent that grants room but never reads cannot make the queue grow") {
  Session session = started_session();
  session.send_input(std::string(kChunkSize, 'x'));
  must(hear(session, frame(FrameType::kInputTaken, std::to_string(kChunkSize))));
  CHECK(session.input_room() == 0);
}

TEST_CASE("output is cut at its limit, and what came is counted and hashed") {
  Session session = started_session(4);
  must(hear(session, frame(FrameType::kOutput, "abc") + frame(FrameType::kErrors, "def")));
  CHECK_FALSE(session.has_overflowed());
  CHECK(drain(session) == "abc[d]");
  CHECK(session.has_overflowed());
  CHECK(session.tally(Session::Stream::kErrors).bytes == 1);
  CHECK(session.tally(Session::Stream::kOutput).digest.digest().hex() == sha256("abc").hex());
}

TEST_CASE("an agent that breaks the rules is an error") {
  for (const std::string& bytes : {
           std::string("\x11\xff\xff\xff\xff"),
           frame(static_cast<FrameType>(200)),
           frame(FrameType::kSignal, "9"),
           frame(FrameType::kInputTaken, "1"),
           frame(FrameType::kExit, "256"),
           frame(FrameType::kExit, "-1"),
           frame(FrameType::kExit),
           frame(FrameType::kOutput),
           frame(FrameType::kStarted),
           frame(FrameType::kInputTaken, "0"),
           frame(FrameType::kLimit, "\x1b[2J"),
       }) {
    Session session = started_session();
    CHECK_FALSE(hear(session, bytes).ok());
    CHECK_FALSE(session.exit_status());
  }
}

}  // namespace
}  // namespace exeat::launcher

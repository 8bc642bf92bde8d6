#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_queue.h"
#include "base/clock.h"
#include "base/result.h"

// The channel between the host and the guest agent. A frame is one byte of type, four of length
// (least significant first) and the payload. Numbers in a payload are decimal text, and fields are
// set apart by zero bytes. A snapshot holds a running agent, so no frame may ever change its number
// or meaning.
namespace exeat::launcher {

enum class FrameType : uint8_t {
  // To the agent: the members of Settings, then the word to apply them.
  kClock = 1,
  kEntropy = 2,
  kHostname = 3,
  kWriteFile = 4,
  kAppendToFile = 5,
  kApplySettings = 6,

  // To the agent: the members of Command, then the word to start it.
  kArgument = 10,
  kVariable = 11,
  kFolder = 12,
  kTerminal = 13,
  kErrorsOnTerminal = 14,
  kStart = 15,

  // To the agent, while the command runs. Closing the channel kills it.
  kInput = 20,
  kInputEnd = 21,
  kSignal = 22,
  kResize = 23,
  kOutputClosed = 24,
  kErrorsClosed = 25,

  // To the host, of a command.
  kStarted = 30,
  kInputTaken = 31,
  kOutput = 32,
  kErrors = 33,
  kLimit = 34,
  kExit = 35,

  // To the agent. Entries follow kReceive, and answer kList; data answers kSend.
  kKillAll = 40,
  kReceive = 41,
  kList = 42,
  kSend = 43,

  // Either way. A file's data follows its entry. One of the last two ends every answer.
  kEntry = 50,
  kData = 51,
  kDone = 52,
  kFailed = 53,
};

// Twice the longest argument that Linux allows.
constexpr size_t kMaxFramePayload = size_t{256} * 1024;
// What one read of a stream takes.
constexpr size_t kChunkSize = size_t{64} * 1024;
// Input that may be on its way before the agent says kInputTaken. The agent can hold it all, so
// a signal never waits behind input that the command does not read.
constexpr size_t kInputWindow = size_t{1024} * 1024;
// What seeds a guest's randomness.
constexpr size_t kEntropySize = 64;

// As in a shell, a command that a signal ends has this status plus the signal's number.
constexpr int kSignalStatusBase = 128;
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

struct Frame {
  FrameType type = FrameType::kFailed;
  std::string payload;
};

void put_frame(ByteQueue& queue, FrameType type, std::string_view payload = {});
void put_number(ByteQueue& queue, FrameType type, uint64_t number);
// Absent until a whole frame is there. The type may be one that FrameType does not name.
Result<std::optional<Frame>> take_frame(ByteQueue& queue);
Result<uint64_t> number_in(const Frame& frame, uint64_t most);

struct WindowSize {
  uint16_t rows = 0;
  uint16_t columns = 0;

  bool operator==(const WindowSize&) const = default;
};

void put_size(ByteQueue& queue, FrameType type, WindowSize size);
Result<WindowSize> size_in(const Frame& frame);

// What makes a guest this sandbox and no other. What is left out stays as it is.
struct Settings {
  struct File {
    std::string path;
    std::string bytes;
    bool is_appended = false;

    bool operator==(const File&) const = default;
  };

  std::optional<WallTime> clock;
  std::string entropy;
  // A guest that gets one is a new sandbox, and lets go of the channels that it had.
  std::string hostname;
  std::vector<File> files;

  void put(ByteQueue& queue) const;
  // Takes in one of the frames that put() makes; true for the last.
  Result<bool> read(const Frame& frame);
};

struct Command {
  std::vector<std::string> arguments;
  // NAME=value.
  std::vector<std::string> environment;
  // Where it starts.
  std::string folder;
  // Present when standard input and output are to be a terminal.
  std::optional<WindowSize> terminal;
  bool errors_on_terminal = false;

  void put(ByteQueue& queue) const;
  // Takes in one of the frames that put() makes; true for the last.
  Result<bool> read(const Frame& frame);
};

Error unexpected(const Frame& frame);

}  // namespace exeat::launcher

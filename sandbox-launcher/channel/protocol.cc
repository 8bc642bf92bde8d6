#include "sandbox-launcher/channel/protocol.h"

#include <array>
#include <climits>

#include "base/ascii.h"

namespace exeat::launcher {
namespace {

constexpr size_t kLengthSize = 4;
constexpr size_t kHeadSize = 1 + kLengthSize;
constexpr unsigned kRowsShift = 16;

}  // namespace

void put_frame(ByteQueue& queue, FrameType type, std::string_view payload) {
  std::array<char, kHeadSize> head{static_cast<char>(type)};
  for (size_t i = 0; i < kLengthSize; ++i) {
    head[1 + i] = static_cast<char>(payload.size() >> (i * CHAR_BIT));
  }
  queue.reserve(head.size() + payload.size());
  queue.append({head.data(), head.size()});
  queue.append(payload);
}

void put_number(ByteQueue& queue, FrameType type, uint64_t number) {
  put_frame(queue, type, std::to_string(number));
}

Result<std::optional<Frame>> take_frame(ByteQueue& queue) {
  const std::string_view bytes = queue.view();
  if (bytes.size() < kHeadSize) return std::nullopt;
  size_t length = 0;
  for (size_t i = 0; i < kLengthSize; ++i) {
    length |= size_t{static_cast<uint8_t>(bytes[1 + i])} << (i * CHAR_BIT);
  }
  if (length > kMaxFramePayload) return fail("a frame of {} bytes is too long", length);
  if (bytes.size() < kHeadSize + length) return std::nullopt;
  Frame frame{static_cast<FrameType>(bytes[0]), std::string(bytes.substr(kHeadSize, length))};
  queue.consume(kHeadSize + length);
  return frame;
}

Result<uint64_t> number_in(const Frame& frame, uint64_t most) {
  const std::optional<uint64_t> number = parse_decimal(frame.payload);
  if (number && *number <= most) return *number;
  return fail("a frame of type {} holds no number up to {}", static_cast<int>(frame.type), most);
}

void put_size(ByteQueue& queue, FrameType type, WindowSize size) {
  put_number(queue, type, (uint64_t{size.rows} << kRowsShift) | size.columns);
}

Result<WindowSize> size_in(const Frame& frame) {
  const uint64_t both = EXEAT_TRY(number_in(frame, UINT32_MAX));
  return WindowSize{static_cast<uint16_t>(both >> kRowsShift), static_cast<uint16_t>(both)};
}

void Settings::put(ByteQueue& queue) const {
  if (clock) put_number(queue, FrameType::kClock, clock->time_since_epoch().count());
  put_frame(queue, FrameType::kEntropy, entropy);
  put_frame(queue, FrameType::kHostname, hostname);
  for (const File& file : files) {
    for (size_t at = 0; at == 0 || at < file.bytes.size(); at += kChunkSize) {
      const bool appends = file.is_appended || at > 0;
      put_frame(queue, appends ? FrameType::kAppendToFile : FrameType::kWriteFile,
                file.path + '\0' + file.bytes.substr(at, kChunkSize));
    }
  }
  put_frame(queue, FrameType::kApplySettings);
}

Result<bool> Settings::read(const Frame& frame) {
  switch (frame.type) {
    case FrameType::kClock:
      clock = WallTime(Duration(EXEAT_TRY(number_in(frame, INT64_MAX))));
      break;
    case FrameType::kEntropy: entropy = frame.payload; break;
    case FrameType::kHostname: hostname = frame.payload; break;
    case FrameType::kWriteFile:
    case FrameType::kAppendToFile: {
      std::string_view fields = frame.payload;
      const std::string path(take_until(fields, '\0'));
      files.push_back({path, std::string(fields), frame.type == FrameType::kAppendToFile});
      break;
    }
    case FrameType::kApplySettings: return true;
    default: return unexpected(frame);
  }
  return false;
}

void Command::put(ByteQueue& queue) const {
  for (const std::string& argument : arguments) put_frame(queue, FrameType::kArgument, argument);
  for (const std::string& variable : environment) put_frame(queue, FrameType::kVariable, variable);
  put_frame(queue, FrameType::kFolder, folder);
  if (terminal) put_size(queue, FrameType::kTerminal, *terminal);
  if (errors_on_terminal) put_frame(queue, FrameType::kErrorsOnTerminal);
  put_frame(queue, FrameType::kStart);
}

Result<bool> Command::read(const Frame& frame) {
  switch (frame.type) {
    case FrameType::kArgument: arguments.push_back(frame.payload); break;
    case FrameType::kVariable: environment.push_back(frame.payload); break;
    case FrameType::kFolder: folder = frame.payload; break;
    case FrameType::kTerminal: terminal = EXEAT_TRY(size_in(frame)); break;
    case FrameType::kErrorsOnTerminal: errors_on_terminal = true; break;
    case FrameType::kStart: return true;
    default: return unexpected(frame);
  }
  return false;
}

Error unexpected(const Frame& frame) {
  return fail("a frame of type {} is out of place", static_cast<int>(frame.type));
}

}  // namespace exeat::launcher

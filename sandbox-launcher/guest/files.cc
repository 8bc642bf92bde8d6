#include "sandbox-launcher/guest/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/ascii.h"
#include "base/file.h"
#include "sandbox-launcher/channel/entry.h"
#include "sandbox-launcher/guest/system.h"

namespace exeat::launcher::guest {
namespace {

// Puts entries in place as they come.
class Receiver {
 public:
  // `request` is where the top goes, and the name that it takes if a folder is there already.
  explicit Receiver(std::string_view request) : top_(take_until(request, '\0')) {
    std::error_code error;
    if (top_.ends_with('/') || std::filesystem::is_directory(top_, error)) {
      top_ = below(top_, request);
    }
  }

  Result<> take(const Frame& frame) {
    if (frame.type == FrameType::kData) return write_all(file_.get(), frame.payload, path_);
    if (file_) {
      const std::array<timespec, 2> times{modified_, modified_};
      futimens(std::exchange(file_, {}).get(), times.data());
    }
    if (frame.type == FrameType::kDone) return {};
    return make(EXEAT_TRY(Entry::decode(frame.payload)));
  }

 private:
  Result<> make(const Entry& entry) {
    path_ = below(top_, entry.path);
    if (entry.kind == Entry::Kind::kFolder) {
      if (mkdir(path_.c_str(), entry.mode | S_IRWXU) != 0) return make_folders(path_);
    } else if (entry.kind == Entry::Kind::kLink) {
      unlink(path_.c_str());
      EXEAT_TRY(checked(symlink(entry.target.c_str(), path_.c_str()), "make " + path_));
    } else {
      file_ = EXEAT_TRY(create(path_));
      fchmod(file_.get(), entry.mode);
      modified_ = {.tv_sec = static_cast<time_t>(entry.modified)};
    }
    return {};
  }

  std::string top_;
  std::string path_;
  UniqueFd file_;
  timespec modified_{};
};

// After a failure it reads on, since the host listens only when it has sent all.
Result<> receive_tree(Channel& channel, std::string_view request) {
  Receiver receiver(request);
  Result<> outcome;
  while (true) {
    const Frame frame = EXEAT_TRY(channel.receive());
    if (outcome) outcome = receiver.take(frame);
    if (frame.type == FrameType::kDone) return outcome;
  }
}

Result<> list_tree(Channel& channel, const std::string& top) {
  return walk(top, [&](Entry entry) -> Result<bool> {
    // What it holds may have no path, and must not keep the rest from being listed.
    const bool is_too_deep = top.size() + entry.path.size() + NAME_MAX + 2 >= PATH_MAX;
    if (is_too_deep && entry.kind == Entry::Kind::kFolder) entry.kind = Entry::Kind::kOther;
    EXEAT_TRY(channel.send(FrameType::kEntry, entry.encode()));
    return !is_too_deep;
  });
}

// `request` is its path, and the most bytes to send.
Result<> send_file(Channel& channel, std::string_view request) {
  const std::string path(take_until(request, '\0'));
  const UniqueFd file(EXEAT_TRY(checked(open(path.c_str(), O_RDONLY | O_NONBLOCK), "read it")));
  return read_pieces(file.get(), 0, parse_decimal(request).value_or(0),
                     [&](std::string_view piece) { return channel.send(FrameType::kData, piece); });
}

Result<> answer(Channel& channel, const Frame& request) {
  switch (request.type) {
    case FrameType::kReceive: return receive_tree(channel, request.payload);
    case FrameType::kList: return list_tree(channel, request.payload);
    case FrameType::kSend: return send_file(channel, request.payload);
    default: return unexpected(request);
  }
}

}  // namespace

Result<> serve_files(Channel& channel, Frame first) {
  Frame request = std::move(first);
  while (true) {
    const Result<> answered = answer(channel, request);
    EXEAT_TRY(answered ? channel.send(FrameType::kDone)
                       : channel.send(FrameType::kFailed, answered.error().message));
    request = EXEAT_TRY(channel.receive());
  }
}

}  // namespace exeat::launcher::guest

// What comes from a process that may have been broken into: a guest, or the traffic process.
#include <sys/socket.h>

#include "base/ascii.h"
#include "base/json.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "gateway/channel/calls.h"
#include "gateway/channel/journal.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/files/manifest.h"
#include "tests/fuzz/target.h"

namespace exeat::fuzz {
namespace {

void require_stays_below(const std::string& path) {
  const std::string fenced = '/' + path + '/';
  require(!contains(fenced, "/../") && !contains(fenced, {"\0", 1}) && !path.starts_with('/'),
          path);
}

void read_every_way(const launcher::Frame& frame, launcher::Settings& settings,
                    launcher::Command& command) {
  static_cast<void>(launcher::number_in(frame, UINT32_MAX));
  static_cast<void>(launcher::size_in(frame));
  static_cast<void>(settings.read(frame));
  static_cast<void>(command.read(frame));
  const std::string words = launcher::words_in(frame);
  require(words.find_first_of("\x1b\r\n") == std::string::npos, words);
  if (const Result<launcher::Entry> entry = launcher::Entry::decode(frame.payload)) {
    require_stays_below(entry->path);
    require(must(launcher::Entry::decode(entry->encode())).encode() == entry->encode());
  }
}

// The far end has sent `bytes`, and will send no more.
std::pair<UniqueFd, UniqueFd> socket_that_gives(std::string_view bytes) {
  auto ends = must(unix_pair());
  send(ends.second.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  shutdown(ends.second.get(), SHUT_WR);
  return ends;
}

}  // namespace

// Raw, or a part for each frame, which starts with its type.
void guest_channel(Input input) {
  ByteQueue frames;
  if (input.flag()) {
    frames.append(input.rest());
  } else {
    for (Input part : input.parts()) {
      const auto type = static_cast<launcher::FrameType>(part.choose(256));
      launcher::put_frame(frames, type, part.rest());
    }
  }
  auto [near, far] = socket_that_gives(frames.view());
  launcher::Channel channel(std::move(near), std::nullopt);
  if (const Result<launcher::Manifest> listing = launcher::list_in_guest(channel, "/work")) {
    for (const auto& [path, entry] : *listing) require_stays_below(path);
  }
  launcher::Settings settings;
  launcher::Command command;
  for (auto frame = launcher::take_frame(frames); frame && *frame;
       frame = launcher::take_frame(frames)) {
    read_every_way(**frame, settings, command);
  }
}

void key_holder_channel(Input input) {
  using gateway::requests::Table;
  const size_t kind = input.choose(std::variant_size_v<Table> + 1);
  gateway::Opener question(input.rest());
  gateway::dispatch<Table>(kind, question, {},
                           []<typename Message>(const Message& request, const auto&) {
                             const gateway::Parcel parcel = gateway::wrap(request);
                             gateway::Opener again(parcel.bytes.reveal());
                             require(gateway::unwrap<Message>(again).has_value());
                           });

  audit::Batch batch;
  if (!gateway::read_records(input.rest(), batch)) return;
  for (size_t i = 0; i < batch.size(); ++i) {
    const std::string line =
        fmt::format(R"({{"seq":7,"type":"{}"{}}})", batch[i].type, batch[i].members);
    const json::value record = must(parse_json(line));
    require(view_at(record, "type") == batch[i].type && record.at("seq") == 7, line);
  }
}

}  // namespace exeat::fuzz

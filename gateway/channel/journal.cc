#include "gateway/channel/journal.h"

#include <algorithm>
#include <array>

#include "audit/foreign_members.h"
#include "base/ascii.h"
#include "gateway/channel/calls.h"

namespace exeat::gateway {
namespace {

constexpr auto kTypesOfTraffic =
    std::to_array<std::string_view>({"request", "result", "connection", "denials", "token", "gap"});

}  // namespace

RemoteJournal::RemoteJournal(UniqueFd socket, Channel& channel)
    : socket_(std::move(socket)),
      reader_(socket_.get(), FrameReader::Descriptors::kDrop),
      channel_(channel) {}

Result<> RemoteJournal::append(const audit::Batch& batch) {
  frame_.clear();
  for (size_t i = 0; i < batch.size(); ++i) {
    frame_.append(batch[i].type).append(1, '\n').append(batch[i].members).push_back('\n');
  }
  const std::optional<std::string_view> answer =
      send_frame(socket_.get(), frame_) ? reader_.next() : std::nullopt;
  if (!answer) return fail("the key holder has gone");
  return answer->empty() ? Result<>() : Error{std::string(*answer)};
}

void RemoteJournal::when_synced(std::function<void(bool synced)> reply) {
  ask(channel_, requests::AwaitSync{},
      [reply = std::move(reply)](const Result<>& synced) { reply(synced.ok()); });
}

bool read_records(std::string_view frame, audit::Batch& batch) {
  while (!frame.empty()) {
    const std::string_view type = take_until(frame, '\n');
    const std::string_view members = take_until(frame, '\n');
    if (std::ranges::find(kTypesOfTraffic, type) == kTypesOfTraffic.end() ||
        !audit::are_fit_members(members)) {
      return false;
    }
    batch.add_entry({type, members});
  }
  return true;
}

}  // namespace exeat::gateway

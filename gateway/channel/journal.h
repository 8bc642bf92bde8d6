#pragma once

#include <string_view>

#include "audit/batch.h"
#include "base/result.h"
#include "gateway/channel/frame.h"
#include "gateway/exchange/recorder.h"

// A worker's records, on their way to the log. Each worker has a socket of its own for them, on
// which a batch is answered by nothing if it was written, and else by the reason.
namespace exeat::gateway {

class Channel;

class RemoteJournal final : public Journal {
 public:
  RemoteJournal(UniqueFd socket, Channel& channel);

  Result<> append(const audit::Batch& batch) override;
  void when_synced(std::function<void(bool synced)> reply) override;

 private:
  UniqueFd socket_;
  FrameReader reader_;
  Channel& channel_;
  std::string frame_;  // Kept for its memory.
};

// False unless all are of the types that traffic gives rise to, and none could pass for another.
bool read_records(std::string_view frame, audit::Batch& batch);

}  // namespace exeat::gateway

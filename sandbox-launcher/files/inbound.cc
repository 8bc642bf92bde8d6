#include "sandbox-launcher/files/inbound.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "inspect/secret_set.h"

namespace exeat::launcher {
namespace {

constexpr size_t kPieceSize = size_t{1} << 20U;
constexpr size_t kBatchSize = size_t{4} << 20U;
constexpr size_t kMostPieces = 4096;

UniqueFd open_file(const std::string& path) {
  return UniqueFd(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

std::string_view obstacle(const Entry& entry, const std::string& path,
                          const PrivatePaths& private_paths) {
  if (private_paths.is_one(path)) return "it is exeat's own";
  if (entry.kind == Entry::Kind::kOther) return "it is no file, folder or link";
  const int needs = entry.kind == Entry::Kind::kFolder ? R_OK | X_OK : R_OK;
  return entry.kind != Entry::Kind::kLink && access(path.c_str(), needs) != 0 ? "it cannot be read"
                                                                              : "";
}

// Asks about many files at once.
class Screening {
 public:
  Screening(const Screen& screen, Shipment& shipment) : screen_(screen), shipment_(shipment) {}

  Result<> add(const Entry& entry) {
    if (entry.kind == Entry::Kind::kLink) {
      pieces_.push_back(entry.target);
      paths_.push_back(entry.path);
      return pieces_.size() < kMostPieces ? Result<>() : flush();
    }
    const UniqueFd file = open_file(below(shipment_.top, entry.path));
    // Pieces overlap, so that no secret is cut in two.
    for (uint64_t at = 0; at < entry.size; at += kPieceSize) {
      std::string& piece = pieces_.emplace_back();
      paths_.push_back(entry.path);
      EXEAT_TRY(read_pieces(file.get(), at, kPieceSize + inspect::kMaxSecretSpan,
                            [&](std::string_view bytes) {
                              piece += bytes;
                              return Result<>();
                            }));
      bytes_ += piece.size();
      if (bytes_ >= kBatchSize || pieces_.size() >= kMostPieces) EXEAT_TRY(flush());
    }
    return {};
  }

  Result<> flush() {
    const std::vector<std::string> secrets = EXEAT_TRY(screen_(pieces_));
    if (secrets.size() != pieces_.size()) {
      return fail("the gateway did not look at every file; restart it with this release");
    }
    for (size_t i = 0; i < secrets.size(); ++i) {
      if (!secrets[i].empty()) {
        shipment_.left_out.emplace(paths_[i], "it holds the secret " + secrets[i]);
      }
    }
    pieces_.clear();
    paths_.clear();
    bytes_ = 0;
    return {};
  }

 private:
  const Screen& screen_;
  Shipment& shipment_;
  std::vector<std::string> pieces_;
  std::vector<std::string> paths_;
  size_t bytes_ = 0;
};

Result<> screen_files(const Screen& screen, Shipment& shipment) {
  Screening screening(screen, shipment);
  for (const auto& [path, entry] : shipment.entries) {
    if (entry.kind != Entry::Kind::kFolder) EXEAT_TRY(screening.add(entry));
  }
  return screening.flush();
}

void drop_left_out(Shipment& shipment) {
  for (const auto& [path, why] : shipment.left_out) shipment.entries.erase(path);
}

Result<> ship_file(Channel& channel, Shipment& shipment, Entry& entry) {
  const std::string path = below(shipment.top, entry.path);
  const UniqueFd file = open_file(path);
  if (!file || Entry::at(AT_FDCWD, path, "").value_or(Entry()).stamp != entry.stamp) {
    shipment.left_out.emplace(entry.path, "it changed while it was being read");
    return {};
  }
  EXEAT_TRY(channel.send(FrameType::kEntry, entry.encode()));
  Sha256Stream digest;
  EXEAT_TRY(read_pieces(file.get(), 0, entry.size, [&](std::string_view piece) {
    digest.add(piece);
    return channel.send(FrameType::kData, piece);
  }));
  entry.digest = digest.digest().hex();
  return {};
}

}  // namespace

Result<Shipment> survey(const std::string& top, const PrivatePaths& private_paths,
                        const Screen& screen, uint64_t most_bytes) {
  Shipment shipment{.top = canonical_path(top)};
  if (private_paths.covers(top)) {
    return fail("{} is exeat's own, and enters no sandbox; choose another", top);
  }
  EXEAT_TRY(walk(shipment.top, [&](const Entry& entry) -> Result<bool> {
    const std::string_view why = obstacle(entry, below(shipment.top, entry.path), private_paths);
    if (!why.empty()) {
      shipment.left_out.emplace(entry.path, why);
      return false;
    }
    if (entry.kind == Entry::Kind::kFile) shipment.bytes += entry.size;
    if (shipment.bytes > most_bytes) {
      return fail("{} is larger than the sandbox's disk of {} MiB; raise --disk, or bring in less",
                  top, most_bytes >> 20U);
    }
    if (shipment.entries.size() == kMostEntries) {
      return fail("{} holds over {} files; bring in less", top, kMostEntries);
    }
    shipment.entries.emplace(entry.path, entry);
    return true;
  }));
  if (screen) EXEAT_TRY(screen_files(screen, shipment));
  drop_left_out(shipment);
  return shipment;
}

Result<> ship(Channel& channel, Shipment& shipment, const std::string& place,
              std::string_view name) {
  EXEAT_TRY(channel.send(FrameType::kReceive, fmt::format("{}{}{}", place, '\0', name)));
  for (auto& [path, entry] : shipment.entries) {
    EXEAT_TRY(entry.kind == Entry::Kind::kFile ? ship_file(channel, shipment, entry)
                                               : channel.send(FrameType::kEntry, entry.encode()));
  }
  drop_left_out(shipment);
  EXEAT_TRY(channel.send(FrameType::kDone));
  return channel.await_done();
}

Result<Manifest> stamp(Channel& channel, Manifest entries, const std::string& place) {
  const Manifest there = EXEAT_TRY(list_in_guest(channel, place));
  for (auto& [path, entry] : entries) {
    const auto found = there.find(path);
    entry.stamp = found != there.end() ? found->second.stamp : "";
  }
  return entries;
}

}  // namespace exeat::launcher

#include "inspect/archive/unpacker.h"

namespace exeat::inspect::archive {
namespace {

using namespace std::string_view_literals;
using enum Progress::State;

// The skippable frame in which pzstd puts the size of the next one. Others are left to the search,
// since they may hold archives of their own.
constexpr std::string_view kSizeFrame = "\x50\x2a\x4d\x18\4\0\0\0"sv;

// Tools such as bgzip and pzstd cut one file into many frames, anywhere in a token or a tar member.
class FrameUnpacker final : public Unpacker {
 public:
  explicit FrameUnpacker(Signature signature)
      : signature_(signature),
        decoder_(signature == Signature::kGzip ? make_gzip_decoder() : make_zstd_decoder()) {}

  Progress step(Window input, bool ends, MemberStream& members) override {
    if (between_frames_) return look_for_next(input.bytes, ends, members);
    MemberStream::Buffer buffer;
    const MemberStream::Decoded decoded = members.decode(*decoder_, input.bytes, buffer);
    members.write(decoded.bytes, /*ends_member=*/false);
    Progress progress = progress_of(decoded);
    between_frames_ = progress.proven = progress.state == kGoing && decoder_->complete();
    return progress;
  }

  size_t footprint() const override { return decoder_->footprint(); }

 private:
  Progress look_for_next(std::string_view bytes, bool ends, MemberStream& members) {
    const bool zstd = signature_ == Signature::kZstd;
    const Signature next = identify(bytes);
    if (next == signature_ || (zstd && bytes.starts_with(kSizeFrame))) {
      members.count_member();
      between_frames_ = false;
      return {};
    }
    if (!ends && (next == Signature::kPartial || (zstd && kSizeFrame.starts_with(bytes)))) {
      members.pause();
      return {.state = kStarved, .settled = true};
    }
    members.write({}, /*ends_member=*/true);
    return {.state = kDone};
  }

  Signature signature_;
  std::unique_ptr<Decoder> decoder_;
  bool between_frames_ = false;
};

}  // namespace

std::unique_ptr<Unpacker> make_frame_unpacker(Signature signature) {
  return std::make_unique<FrameUnpacker>(signature);
}

}  // namespace exeat::inspect::archive

#include "inspect/archive/signature.h"

#include <algorithm>
#include <array>

#include "inspect/digit_runs.h"

namespace exeat::inspect::archive {
namespace {

using namespace std::string_view_literals;

// Bytes that a format starts with. The bits of `loose` may have any value in the one at `loose_at`.
struct Magic {
  enum class Fit : uint8_t { kNo, kSoFar, kYes };

  constexpr Fit fit(std::string_view bytes) const {
    for (size_t i = 0; i < text.size(); ++i) {
      if (i == bytes.size()) return Fit::kSoFar;
      const auto difference = static_cast<uint8_t>(bytes[i] ^ text[i]);
      if ((difference & ~(i == loose_at ? loose : 0U)) != 0) return Fit::kNo;
    }
    return Fit::kYes;
  }

  std::string_view text;
  size_t loose_at = 0;
  unsigned loose = 0;
};

constexpr Magic kGzip{"\x1f\x8b\x08\0"sv, 3, 0x1F};  // Deflate, and any of the defined flags.
constexpr Magic kZstd{"\x28\xb5\x2f\xfd"};
constexpr Magic kPack{"PACK\0\0\0\2"sv, 7, 0x01};  // git reads version 3 as it does 2.
constexpr Magic kZipEntry{"PK\3\4"};
constexpr Magic kZipEnd{"PK\5\6"};
constexpr Magic kTar{"ustar\0"sv, 5, ' '};  // POSIX's, or GNU's with a space.
constexpr Magic kBlankLine{"\n\r\n"};

struct OpaqueFormat {
  Magic magic;
  std::string_view name;
  std::string_view cause;
};

constexpr auto kOpaqueFormats = std::to_array<OpaqueFormat>({
    {{"\xfd\x37zXZ\0"sv}, "xz", "xz data cannot be inspected; use gzip, zstd or zip"},
    {{"BZh01AY&SY", 3, 0x0F}, "bzip2", "bzip2 data cannot be inspected; use gzip, zstd or zip"},
    {{"7z\xbc\xaf\x27\x1c"}, "7z", "a 7z archive cannot be inspected; use tar or zip"},
    {{"Rar!\x1a\x07"}, "rar", "a rar archive cannot be inspected; use tar or zip"},
    {{"\x04\x22\x4d\x18"}, "lz4", "lz4 data cannot be inspected; use gzip, zstd or zip"},
});

template <const Magic& kMagic>
Signature if_fits(std::string_view bytes, Signature signature) {
  switch (kMagic.fit(bytes)) {
    case Magic::Fit::kYes: return signature;
    case Magic::Fit::kSoFar: return Signature::kPartial;
    default: return Signature::kNone;
  }
}

}  // namespace

Signature identify(std::string_view bytes) {
  if (bytes.empty()) return Signature::kPartial;
  switch (bytes[0]) {
    case kGzip.text[0]: return if_fits<kGzip>(bytes, Signature::kGzip);
    case kZstd.text[0]: return if_fits<kZstd>(bytes, Signature::kZstd);
    case kTar.text[0]: return if_fits<kTar>(bytes, Signature::kTar);
    case kBlankLine.text[0]: return if_fits<kBlankLine>(bytes, Signature::kBlankLine);
    case 'P':
      if (bytes.starts_with("PA")) return if_fits<kPack>(bytes, Signature::kPack);
      if (bytes.starts_with("PK\5")) return if_fits<kZipEnd>(bytes, Signature::kZipEnd);
      return if_fits<kZipEntry>(bytes, Signature::kZipEntry);
    default: return Signature::kNone;
  }
}

Sighting find_signature(ByteFinder& finder, size_t from) {
  const std::string_view bytes = finder.text();
  // The finder cannot tell about the last bytes, where a signature may have only begun.
  const size_t tail = bytes.size() - std::min(bytes.size(), kClassifierReach);
  for (size_t at = from; at < bytes.size(); ++at) {
    if (at < tail) at = std::min(finder.next(at), tail);
    const Signature signature = identify(bytes.substr(at));
    if (signature != Signature::kNone) return {signature, at};
  }
  return {Signature::kNone, bytes.size()};
}

bool may_hold_archive(std::string_view file) {
  using enum Signature;
  ByteFinder finder(file, ByteClass::kSignature);
  for (Sighting next = find_signature(finder, 0); next.signature != kNone;
       next = find_signature(finder, next.at + 1)) {
    if (next.signature != kPartial && next.signature != kBlankLine) return true;
  }
  return std::ranges::any_of(find_base64_runs(file), [file](Span run) {
    const auto starts = [digits = run.of(file)](std::string_view each) {
      return digits.starts_with(each);
    };
    return std::ranges::any_of(kBase64Signatures, starts) ||
           std::ranges::any_of(kHexSignatures, starts);
  });
}

Opacity opacity_of(std::string_view bytes) {
  for (const auto& [magic, name, cause] : kOpaqueFormats) {
    const Magic::Fit fit = magic.fit(bytes);
    if (fit == Magic::Fit::kSoFar) return {.is_known = false};
    if (fit == Magic::Fit::kYes) return {.trouble = Trouble{Trouble::Kind::kOpaque, name, cause}};
  }
  return {};
}

}  // namespace exeat::inspect::archive

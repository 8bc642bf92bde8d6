#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "inspect/archive/contents.h"
#include "inspect/vector/byte_finder.h"

namespace exeat::inspect::archive {

enum class Signature : uint8_t {
  kNone,
  kPartial,  // The bytes end before it can be told.
  kGzip,
  kZstd,
  kPack,
  kZipEntry,
  kZipEnd,
  kTar,  // kTarMagicAt bytes into a member's header.
  kBlankLine,
};

constexpr size_t kTarMagicAt = 257;
constexpr size_t kBlankLineBytes = 3;

struct Sighting {
  Signature signature = Signature::kNone;
  size_t at = 0;  // With kNone, the end.
};

// The signature that `bytes` starts with.
Signature identify(std::string_view bytes);
// The first signature from `from` on. `finder` is for ByteClass::kSignature.
Sighting find_signature(ByteFinder& finder, size_t from);

// How gzip, zip and zstd start in base64, and in hex.
constexpr auto kBase64Signatures = std::to_array<std::string_view>({"H4sI", "UEsDB", "KLUv"});
constexpr auto kHexSignatures = std::to_array<std::string_view>(
    {"1f8b08", "1F8B08", "504b0304", "504B0304", "28b52ffd", "28B52FFD"});

// Whether there is a signature of something packed, as it is or at the start of a run of digits.
bool may_hold_archive(std::string_view file);

// Whether a file that starts with `bytes` is of a format that we do not open.
struct Opacity {
  bool is_known = true;  // Or more bytes are needed.
  std::optional<Trouble> trouble;
};
Opacity opacity_of(std::string_view bytes);

}  // namespace exeat::inspect::archive

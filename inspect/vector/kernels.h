#pragma once

#include <cstddef>
#include <cstdint>

namespace exeat::inspect {

// The kinds of place in a text that the layers search for. Some depend on the bytes that follow.
enum class ByteClass : uint8_t {
  kBase64,  // In either alphabet.
  kHex,
  // What may start an escape, or stands last. The first leaves out \n, \" and their like.
  kTokenEscape,
  kAnyEscape,
  kSignature,  // What may start one of archive::Signature.
  kJsonOpening,
  kJsonStringStop,
};

constexpr size_t kBlockBytes = 64;
// How far past its last block a classifier reads.
constexpr size_t kClassifierReach = 8;

// Arrays of words have a length that is a multiple of this.
constexpr size_t kWordStep = 8;

// The inner loops of scanning, in one instruction set.
struct Kernels {
  // Writes a word for each block. Its bit n says whether byte n is of the class.
  void (*classify)(ByteClass kind, const char* text, size_t blocks, uint64_t* words);
  // Sets the bits at which `length` ones in a row begin, for a length from 9 to 32. It reads one
  // word past the last step.
  void (*find_runs)(const uint64_t* words, size_t count, size_t length, uint64_t* starts);
  // For one block of digits. Bit n says whether those from n on could spell ASCII: 12 of base64,
  // or 22 of hex. That shows in a few of their bits, without decoding.
  uint64_t (*find_base64_text)(const char* block);
  uint64_t (*find_hex_text)(const char* block);
  // Decodes whole vectors of digits, and says how many digits that were. It writes a byte more.
  size_t (*decode_base64)(const char* digits, size_t count, char* out);
};

extern const Kernels kPortableKernels;
#ifdef __x86_64__
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;
#endif
const Kernels& fastest_kernels();

}  // namespace exeat::inspect

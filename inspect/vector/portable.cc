#include "inspect/vector/kernels_for.h"

namespace exeat::inspect {
namespace {

// The vectors that every 64-bit processor has.
struct Portable {
  using Vector = signed char __attribute__((vector_size(16)));
  using Unsigned = unsigned char __attribute__((vector_size(16)));
  using Groups = uint32_t __attribute__((vector_size(16)));
  using Words = uint64_t __attribute__((vector_size(16)));

  static uint64_t bits_of(Vector result) {
#ifdef __SSE2__
    using Plain = char __attribute__((vector_size(16)));
    return static_cast<unsigned>(__builtin_ia32_pmovmskb128(reinterpret_cast<Plain>(result)));
#else
    const Words gathered =
        (reinterpret_cast<Words>(result) & 0x0101010101010101U) * 0x0102040810204080U;
    return (gathered[0] >> 56U) | ((gathered[1] >> 56U) << 8U);
#endif
  }
};

}  // namespace

constinit const Kernels kPortableKernels = KernelsFor<Portable>::table();

const Kernels& fastest_kernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw")) return kAvx512Kernels;
  if (__builtin_cpu_supports("avx2")) return kAvx2Kernels;
#endif
  return kPortableKernels;
}

}  // namespace exeat::inspect

// Compiled with -mavx512bw. It is called only where the processor has that.

#include "inspect/vector/kernels_for.h"

#ifdef __x86_64__
namespace exeat::inspect {
namespace {

struct Avx512 {
  using Vector = signed char __attribute__((vector_size(64)));
  using Unsigned = unsigned char __attribute__((vector_size(64)));
  using Groups = uint32_t __attribute__((vector_size(64)));
  using Words = uint64_t __attribute__((vector_size(64)));

  static uint64_t bits_of(Vector result) {
    using Plain = char __attribute__((vector_size(64)));
    return __builtin_ia32_cvtb2mask512(reinterpret_cast<Plain>(result));
  }
};

}  // namespace

constinit const Kernels kAvx512Kernels = KernelsFor<Avx512>::table();

}  // namespace exeat::inspect
#endif

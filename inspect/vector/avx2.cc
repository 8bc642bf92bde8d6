// Compiled with -mavx2. It is called only where the processor has that.

#include "inspect/vector/kernels_for.h"

#ifdef __x86_64__
namespace exeat::inspect {
namespace {

struct Avx2 {
  using Vector = signed char __attribute__((vector_size(32)));
  using Unsigned = unsigned char __attribute__((vector_size(32)));
  using Groups = uint32_t __attribute__((vector_size(32)));
  using Words = uint64_t __attribute__((vector_size(32)));

  static uint64_t bits_of(Vector result) {
    using Plain = char __attribute__((vector_size(32)));
    return static_cast<unsigned>(__builtin_ia32_pmovmskb256(reinterpret_cast<Plain>(result)));
  }
};

}  // namespace

constinit const Kernels kAvx2Kernels = KernelsFor<Avx2>::table();

}  // namespace exeat::inspect
#endif

#include "gateway/net/tuning.h"

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>

namespace exeat::gateway {

void tune_process() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  // Buffers are freed whenever they empty. By default each would go back to the kernel, and be
  // faulted in again for the next read.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);   // NOLINT(concurrency-mt-unsafe): there is one thread yet.
  mallopt(M_TRIM_THRESHOLD, 16 << 20);  // NOLINT(concurrency-mt-unsafe)
  // Or each of those would first make it sweep up all the small blocks that have been freed.
  mallopt(M_MXFAST, 0);                         // NOLINT(concurrency-mt-unsafe)
  static_cast<void>(signal(SIGPIPE, SIG_IGN));  // Whoever reads our messages may go away.
}

}  // namespace exeat::gateway

// What the programs share: their command line, error checks, ranges and exit codes.
#ifndef VRULE_KERNELS_PROGRAM_H
#define VRULE_KERNELS_PROGRAM_H

#include "gpu.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

enum { EXIT_WRONG_RESULT = 1, EXIT_USAGE = 2, EXIT_NO_GPU = 77 };

#define CHECK(call) check((call), #call)

inline void check(hipError_t status, const char *call) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s: %s\n", call, hipGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

// Returns whether the faulty mode was asked for. Exits on bad usage, or if there is no GPU.
inline bool start(int argc, char **argv) {
  if (argc != 2 || (std::strcmp(argv[1], "sound") != 0 && std::strcmp(argv[1], "faulty") != 0)) {
    std::fprintf(stderr, "usage: %s sound|faulty\n", argv[0]);
    std::exit(EXIT_USAGE);
  }
  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
    std::puts("skipped: there is no GPU");
    std::exit(EXIT_NO_GPU);
  }
  return std::strcmp(argv[1], "faulty") == 0;
}

// Both modes compute the right answer: the faults show only in a trace.
inline int finish(size_t wrong, size_t checked) {
  std::printf("%zu of %zu results are right\n", checked - wrong, checked);
  return wrong ? EXIT_WRONG_RESULT : EXIT_SUCCESS;
}

// A roctx range that lasts to the end of its scope.
struct range {
  explicit range(const char *name) {
    roctxRangePushA(name);
  }
  ~range() {
    roctxRangePop();
  }
  range(const range &) = delete;
  range &operator=(const range &) = delete;
};

#endif

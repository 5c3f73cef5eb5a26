// Fuzzes the readers of timemory's tables: as text, as JSON, and inside a log.
#include "tests/fuzz/support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_run files;
  fuzz_run_open(&files, data, size, "wall_clock.txt");
  check_tables(&files);
  fuzz_run_close(&files);
  return 0;
}

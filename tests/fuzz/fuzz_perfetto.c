// Fuzzes the reader of Perfetto traces.
#include "tests/fuzz/support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_run files;
  fuzz_run_open(&files, data, size, "trace.pftrace");
  check_tables(&files);
  fuzz_run_close(&files);
  return 0;
}

// Source text through the compiler.
#include "compiler/compile.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  vr_source_file source = {VR_TEXT_OF("fuzz.vrule"), fuzz_text(data, size)};
  vr_diagnostics diagnostics = {0};
  vr_pack pack = {0};
  vr_compile(&(vr_compilation){.roots = &source, .root_count = 1}, &diagnostics, &pack);
  vr_pack_free(&pack);
  vr_diagnostics_free(&diagnostics);
  return 0;
}

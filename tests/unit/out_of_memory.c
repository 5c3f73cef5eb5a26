// What the unit tests do when memory runs out.
#include "common/memory.h"

void vr_out_of_memory(void) {
  abort();
}

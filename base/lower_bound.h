// Binary search, as a macro so that the test is compiled in place and needs no callback.
//
//   size_t first_late = VR_LOWER_BOUND(i, 0, count, times[i] < deadline);
#ifndef VR_BASE_LOWER_BOUND_H
#define VR_BASE_LOWER_BOUND_H

#include <stddef.h>

// The first index from `low` up to `high` for which `is_before` is false, or `high` if there is none. That
// expression calls the index `name`, and once it is false it must be false for every later index.
#define VR_LOWER_BOUND(name, low, high, is_before)   \
  __extension__({                                    \
    size_t vr_low = (low), vr_high = (high);         \
    while (vr_low < vr_high) {                       \
      size_t name = vr_low + (vr_high - vr_low) / 2; \
      if (is_before)                                 \
        vr_low = (name) + 1;                         \
      else                                           \
        vr_high = (name);                            \
    }                                                \
    vr_low;                                          \
  })

#endif

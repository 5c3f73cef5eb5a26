// One process's calls, markers, kernels, copies and allocations.
#ifndef VR_READERS_ROCPD_TIMED_H
#define VR_READERS_ROCPD_TIMED_H

#include "runtime/readers/rocpd/layout.h"

bool vr_rocpd_scan_timed(const vr_rocpd_part *part, vr_sink *sink, vr_error *error);

#endif

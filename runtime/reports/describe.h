// What a pack or a run holds, for people.
#ifndef VR_REPORTS_DESCRIBE_H
#define VR_REPORTS_DESCRIBE_H

#include "runtime/engine/engine.h"

// For `vrun --list`: the selected rules, and the parameters that -D can set.
void vr_describe_pack(vr_buffer *out, const vr_pack *pack, const bool *selected);
// The selected workloads, which come before that.
void vr_describe_workloads(vr_buffer *out, const vr_pack *pack, const bool *selected);
// For `vrun show`.
void vr_describe_run(vr_buffer *out, const vr_run *run, const vr_table_summary *summaries, size_t count);

#endif

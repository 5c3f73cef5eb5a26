// The copies of a rocprofv3 process with which several threads read one section.
#include "runtime/readers/rocprof_json/trace.h"

#define COPY(arena, array) \
  ((array).count ? vr_arena_copy(arena, (array).items, (array).count * sizeof *(array).items) : NULL)

// A table whose entries change on first use is copied, and the others are shared.
vr_rp_trace vr_rp_part_of(const vr_rp_trace *trace) {
  vr_rp_trace part = {.keys = trace->keys,
                      .metadata = trace->metadata,
                      .kinds = trace->kinds,
                      .operations = trace->operations,
                      .gpus = trace->gpus,
                      .counters = trace->counters,
                      .symbols = trace->symbols,
                      .messages = trace->messages,
                      .labels = trace->labels};
  part.kinds.items = COPY(&part.arena, trace->kinds);
  part.operations.items = COPY(&part.arena, trace->operations);
  part.symbols.items = COPY(&part.arena, trace->symbols);
  return part;
}

void vr_rp_merge_part(vr_rp_trace *trace, vr_rp_trace *part) {
  trace->has_dispatches |= part->has_dispatches;
  trace->members_met |= part->members_met;
  for (size_t i = 0; i < part->threads.count; i++)
    vr_rp_note_thread(trace, *part->threads.items[i]);
  free(part->sums.items);
  free((void *)part->threads.items);
  vr_map_free(&part->threads_by_id);
  vr_arena_free(&part->arena);
}

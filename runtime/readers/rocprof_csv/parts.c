// Shares the rows of one file among threads, and merges what each has learnt about the file.
#include "runtime/syntax/csv/parts.h"
#include "runtime/readers/rocprof_csv/set.h"

typedef struct {
  vr_rc_file *parts;
  vr_rc_row_reader *read;
  void *context;
} shared_file;

static void read_range(void *context, size_t part, vr_sink *sink, vr_csv *range) {
  const shared_file *shared = context;
  // The parts lie side by side, so each thread works on a copy to keep out of the others' cache lines.
  vr_rc_file file = shared->parts[part];
  file.csv = range;
  file.sink = sink;
  shared->read(&file, part, shared->context);
  shared->parts[part] = file;
}

static void merge(vr_rc_file *file, vr_rc_file *part) {
  file->tables_seen |= part->tables_seen;
  file->needs_resurvey |= part->needs_resurvey;
  file->agents.has_typed_cell |= part->agents.has_typed_cell;
  file->agents.is_absolute |= part->agents.is_absolute;
  file->agents.has_assumed |= part->agents.has_assumed;
  vr_map_free(&part->by_guid);
}

size_t vr_rc_share_rows(vr_rc_file *file, vr_rc_row_reader *read, void *context) {
  size_t count = vr_csv_plan(file->split, file->csv);
  if (count == 0) {
    read(file, 0, context);
    return 1;
  }
  shared_file shared = {vr_alloc(count, sizeof *file), read, context};
  for (size_t i = 0; i < count; i++)
    shared.parts[i] = *file;
  vr_csv_share(file->split, file->csv, file->sink, read_range, &shared);
  for (size_t i = 0; i < count; i++)
    merge(file, &shared.parts[i]);
  free(shared.parts);
  // One part took agents' numbers for logical ids, and another found that they are node ids. What that means
  // depends on which row came first, so one thread must read the file in order.
  file->split->guessed_wrong |= file->agents.is_absolute && file->agents.has_assumed;
  return count;
}

// Guesses where rows begin, counts the lines between those places, and starts a parser at each. See parts.h.
#include "runtime/syntax/csv/parts.h"

#include "runtime/input/lines.h"
#include "runtime/syntax/csv/cells.h"

typedef struct {
  const vr_input *input;
  const vr_csv *table;
  vr_cells cells;
} search;

// The start of the first line soon after `offset` that is a whole row, or 0.
static uint64_t find_row(void *context, uint64_t offset) {
  search *s = context;
  vr_error ignored;
  vr_lines *lines = vr_lines_open_at(s->input, offset, &ignored);
  uint64_t found = 0;
  for (vr_line line; lines && !found && vr_lines_offset(lines) < VR_SHORTEST_RANGE;) {
    uint64_t start = offset + vr_lines_offset(lines);
    if (!vr_lines_next(lines, &line, &ignored)) break;
    if (line.number == 1) continue; // It may have begun before the offset.
    vr_cells_split(&s->cells, line.text, vr_csv_separator(s->table), VR_QUOTES_DOUBLED);
    if (!s->cells.is_open && s->cells.list.count == vr_csv_width(s->table)) found = start;
  }
  vr_lines_close(lines);
  return found;
}

size_t vr_csv_plan(vr_split *split, const vr_csv *table) {
  search s = {.input = split->input, .table = table};
  size_t parts = vr_csv_failed(table) ? 0 : vr_split_plan(split, 0, split->input->size, find_row, &s);
  vr_cells_free(&s.cells);
  return parts;
}

typedef struct {
  const vr_split *split;
  const vr_csv *table;
  int64_t *lines_before; // each range. One more entry ends the last range, which has no limit
  vr_csv_range_reader *read;
  void *context;
} shared_table;

// Stores the number of lines in this range as the next range's `lines_before`, to be summed later.
static vr_range_status count_lines(void *context, size_t range, size_t part, vr_sink *sink) {
  (void)part, (void)sink;
  const shared_table *shared = context;
  if (range + 1 == shared->split->starts.count) return VR_RANGE_OK;
  const uint64_t *start = &shared->split->starts.items[range];
  vr_error ignored;
  vr_stream *stream = vr_stream_open_at(shared->split->input, *start, &ignored);
  char piece[VR_SHORTEST_RANGE];
  uint64_t left = start[1] - start[0];
  for (size_t got = 0; stream && left > 0; left -= got) {
    if (!vr_stream_read(stream, piece, left < sizeof piece ? left : sizeof piece, &got, &ignored) || !got)
      break;
    shared->lines_before[range + 1] += (int64_t)vr_text_count_newlines((vr_text){piece, got});
  }
  vr_stream_close(stream);
  return left == 0 ? VR_RANGE_OK : VR_RANGE_DAMAGED;
}

static vr_range_status read_range(void *context, size_t range, size_t part, vr_sink *sink) {
  const shared_table *shared = context;
  vr_error ignored;
  vr_csv_range lines = {shared->split->starts.items[range], shared->lines_before[range],
                        shared->lines_before[range + 1]};
  vr_csv *csv = vr_csv_open_range(shared->table, lines, &ignored);
  shared->read(shared->context, part, sink, csv);
  bool fits = lines.last_line == INT64_MAX || vr_csv_lines_read(csv) == lines.last_line;
  if (!vr_csv_close(csv)) return VR_RANGE_DAMAGED;
  return fits ? VR_RANGE_OK : VR_RANGE_UNFIT;
}

void vr_csv_share(vr_split *split, vr_csv *table, vr_sink *sink, vr_csv_range_reader *read, void *context) {
  size_t count = split->starts.count;
  shared_table shared = {split, table, vr_alloc(count + 1, sizeof(int64_t)), read, context};
  bool is_counted = vr_split_share(split, sink, count_lines, &shared) == count;
  for (size_t i = 1; i < count; i++)
    shared.lines_before[i] += shared.lines_before[i - 1];
  shared.lines_before[count] = INT64_MAX;
  if (!is_counted || vr_split_share(split, sink, read_range, &shared) < count)
    vr_csv_fail(table, "the table cannot be read in parts");
  free(shared.lines_before);
}

// Gathers the rows that a relation makes into batches, and spools them.
#include "runtime/relations/made_rows.h"

static void flush(vr_made_rows *made) {
  vr_spool_add(&made->spool, made->trace->spill, &made->pending, NULL, made->pending.layout);
  made->pending.count = 0;
}

void vr_made_rows_add(vr_made_rows *made, vr_table table, vr_value *row, const vr_row_key *at) {
  vr_batch *batch = &made->pending;
  if (batch->count == VR_BATCH_ROWS || batch->table != table || batch->file != at->file ||
      batch->process != at->process)
    flush(made);
  if (!batch->cells) {
    batch->cells = vr_alloc((size_t)VR_BATCH_ROWS * VR_FIELD_COUNT, sizeof(vr_value));
    batch->positions = vr_alloc(VR_BATCH_ROWS, sizeof(vr_row_position));
  }
  batch->table = table;
  batch->file = at->file;
  batch->process = at->process;
  batch->layout = &made->trace->spooled[table];
  row[VR_F_FILE] = vr_string(vr_text_from(made->run->inputs.items[at->file].shown));
  row[VR_F_PROCESS] = vr_int(at->process);
  row[VR_F_RANK] = vr_int(made->trace->processes.items[at->process].rank);
  for (size_t i = 0; i < batch->layout->width; i++)
    vr_batch_row(batch, batch->count)[i] = row[batch->layout->field[i]];
  batch->positions[batch->count++] = (vr_row_position){at->noun, at->record, (uint32_t)at->tie};
  made->counts[table]++;
}

void vr_made_rows_finish(vr_made_rows *made, vr_facts *facts) {
  flush(made);
  for (size_t table = 0; table < VR_TABLE_COUNT; table++)
    facts->rows[table] += made->counts[table];
}

void vr_made_rows_free(vr_made_rows *made) {
  vr_spool_free(&made->spool);
  free(made->pending.cells);
  free(made->pending.positions);
}

// Spools each row with others that have the same consumers, so that a later pass reads only the blocks that
// its queries can use. A pass that asks about launches alone then skips all the other calls.
#include "model/stash.h"
#include "runtime/relations/partial_tree.h"
#include "runtime/scanning/scanner.h"

// Many small blocks would cost more than skipping them saves.
enum { MOST_BLOCKS_PER_BATCH = 6 };

static void offer_to_tree(vr_worker *worker, vr_relations *relations, const vr_batch *batch) {
  bool is_wanted[VR_BATCH_ROWS];
  bool has_wanted = false;
  for (size_t row = 0; row < batch->count; row++) {
    has_wanted |= is_wanted[row] = (worker->consumers[row] & VR_NEEDS_TREE) != 0;
    worker->consumers[row] |= VR_FEEDS_TREE;
  }
  if (has_wanted) vr_tree_want(relations, batch, is_wanted);
}

// The fields that a block must keep for these consumers. Relations need fields that no query names, so a
// block whose related fields are read keeps them all.
static vr_fields fields_for(const vr_worker *worker, const vr_trace *trace, const vr_batch *batch,
                            vr_consumers consumers) {
  vr_fields all = trace->spooled[batch->table].fields;
  vr_fields fields = 0;
  for (size_t i = 0; i < worker->plan->query_count; i++) {
    const vr_query_plan *plan = &worker->plan->queries[i];
    if ((consumers & plan->as_consumer & VR_ALL_QUERIES) &&
        vr_batch_is_of(batch, worker->vm.pack->queries.items[i].table))
      fields |= plan->layout.fields;
  }
  if (fields & VR_RELATED) return all;
  if (consumers & VR_FEEDS_TREE) fields |= vr_fields_of_node(trace->relations, batch->table);
  return all & (fields | VR_F(START));
}

// The layout lasts as long as the worker's spool.
static const vr_layout *lasting_layout(vr_worker *worker, vr_fields fields) {
  for (size_t i = 0; i < worker->block_layouts.count; i++)
    if (worker->block_layouts.items[i]->fields == fields) return worker->block_layouts.items[i];
  vr_layout *layout = vr_alloc(1, sizeof *layout);
  *layout = vr_layout_of(fields);
  VR_PUSH(worker->block_layouts, layout);
  return layout;
}

void vr_worker_spool(vr_worker *worker, const vr_trace *trace, const vr_batch *batch) {
  if (!trace->spooled[batch->table].width) return;
  if (vr_feeds_partial_tree(trace->relations, batch->table)) offer_to_tree(worker, trace->relations, batch);
  vr_consumers *consumers = worker->consumers;
  for (size_t first = 0, blocks = 0; first < batch->count; first++) {
    vr_consumers of_block = consumers[first];
    if (!of_block) continue;
    bool takes_the_rest = ++blocks == MOST_BLOCKS_PER_BATCH;
    bool keep[VR_BATCH_ROWS];
    for (size_t row = 0; row < batch->count; row++) {
      keep[row] = takes_the_rest ? consumers[row] != 0 : consumers[row] == of_block;
      of_block |= keep[row] ? consumers[row] : 0;
      consumers[row] = keep[row] ? 0 : consumers[row];
    }
    vr_spool_add(&worker->spool, trace->spill, batch, keep,
                 lasting_layout(worker, fields_for(worker, trace, batch, of_block)));
    while (worker->block_notes.count < worker->spool.blocks.count)
      VR_PUSH(worker->block_notes, (vr_block_notes){.consumers = of_block});
  }
}

vr_fields vr_fields_to_replay(const vr_scanner *scanner, const vr_batch *shape, vr_consumers consumers) {
  vr_format format = vr_trace_of_batch(scanner->traces, shape)->format;
  vr_fields fields = 0;
  for (size_t i = 0; i < scanner->plan.query_count; i++) {
    const vr_query_plan *plan = &scanner->plan.queries[i];
    const vr_query *query = &scanner->pack->queries.items[i];
    if (scanner->is_asked[i] && (consumers & plan->as_consumer) == plan->as_consumer &&
        vr_query_reads(query, format) && vr_batch_is_of(shape, query->table))
      fields |= plan->layout.fields;
  }
  return fields;
}

// A relation fills the fields that the layout lists, so it is shown a layout that lists fewer.
static void fill_only(const vr_trace *trace, const vr_batch *batch, vr_fields read, vr_arena *arena) {
  vr_layout layout = *batch->layout;
  // A collective learns some of its fields from its launch.
  vr_fields unread =
      VR_FROM_TREE | VR_F(LAUNCHED) | (read & VR_COLLECTIVE_FIELDS ? 0 : VR_F(LAUNCH) | VR_COLLECTIVE_FIELDS);
  layout.fields &= read | ~unread;
  vr_batch narrowed = *batch;
  narrowed.layout = &layout;
  vr_relations_fill(trace->relations, &narrowed, arena);
}

// Rows with very deep stacks are not kept, since they could take far more room than the trace.
static void keep_filled(vr_spill *spill, const vr_batch *batch, vr_block_notes *notes) {
  enum { MOST_BYTES_PER_ROW = 1024 };
  vr_buffer bytes = {0};
  vr_buffer_add(&bytes, (vr_text){(const char *)batch->positions, batch->count * sizeof(vr_row_position)});
  vr_stash(&bytes, batch->cells, batch->count * batch->layout->width);
  if (bytes.len <= batch->count * MOST_BYTES_PER_ROW)
    notes->filled = vr_page_write(spill, vr_buffer_text(&bytes), VR_SPILL_EARLY);
  vr_buffer_free(&bytes);
}

static bool read_kept(vr_spill *spill, const vr_page *page, vr_arena *arena, vr_batch *batch,
                      vr_error *error) {
  const char *bytes =
      vr_page_read(spill, page, 0, page->size, page->bytes ? NULL : vr_arena_alloc(arena, page->size));
  if (!bytes) return vr_spill_is_whole(spill, error);
  size_t of_positions = batch->count * sizeof(vr_row_position), cells = batch->count * batch->layout->width;
  batch->positions = vr_arena_copy(arena, bytes, of_positions);
  batch->cells = vr_arena_alloc(arena, cells * sizeof(vr_value));
  vr_unstash(bytes + of_positions, batch->cells, cells, arena);
  return true;
}

// Filling searches the relations for every row. Most packs do that once, but one that comes back to a block
// is likely to come back again. So the second time it gets all its related fields, and is kept with them.
bool vr_read_filled(const vr_trace *trace, const vr_spool *spool, size_t block, vr_block_notes *notes,
                    vr_fields read, vr_arena *arena, vr_batch *batch, vr_error *error) {
  if (!(read & VR_RELATED)) return vr_spool_read(spool, block, arena, batch, error);
  *batch = spool->blocks.items[block].shape;
  if (notes->filled.size) return read_kept(spool->spill, &notes->filled, arena, batch, error);
  if (!vr_spool_read(spool, block, arena, batch, error)) return false;
  bool keeps = ++notes->fills == 2;
  fill_only(trace, batch, keeps ? batch->layout->fields : read, arena);
  if (keeps) keep_filled(spool->spill, batch, notes);
  return true;
}

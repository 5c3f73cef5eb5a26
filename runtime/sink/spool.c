// Rows set aside for a later pass. The bytes never leave this process, so they may hold its pointers.
#include "runtime/sink/spool.h"

#include "model/stash.h"

enum { PAGE_BYTES = 64 << 10, WHOLE_POSITION = INT32_MIN };

void vr_stash_row(vr_buffer *out, const vr_batch *batch, size_t row, const vr_layout *layout) {
  vr_value cells[VR_FIELD_COUNT];
  for (size_t i = 0; i < layout->width; i++)
    cells[i] = *vr_batch_cell(batch, row, layout->field[i]);
  vr_stash(out, cells, layout->width);
}

// A position usually differs from the one before only in its record, and then only that difference is
// written.
static void add_position(vr_buffer *out, const vr_row_position *position, const vr_row_position *last) {
  int32_t step = 0;
  if (!last || position->noun != last->noun || position->repeat != last->repeat ||
      __builtin_sub_overflow(position->record, last->record, &step))
    step = WHOLE_POSITION;
  out->data = vr_grow(out->data, &out->capacity, out->len + sizeof step + sizeof *position, 1);
  char *at = mempcpy(out->data + out->len, &step, sizeof step);
  if (step == WHOLE_POSITION) at = mempcpy(at, position, sizeof *position);
  out->len = (size_t)(at - out->data);
}

static const char *take_position(const char *bytes, vr_row_position *position) {
  int32_t step = 0;
  memcpy(&step, bytes, sizeof step);
  bytes += sizeof step;
  if (step != WHOLE_POSITION) {
    position->record += step;
    return bytes;
  }
  memcpy(position, bytes, sizeof *position);
  return bytes + sizeof *position;
}

void vr_spool_add(vr_spool *spool, vr_spill *spill, const vr_batch *batch, const bool *keep,
                  const vr_layout *layout) {
  spool->spill = spill;
  vr_spool_block block = {*batch, spool->pages.count, spool->tail.len, 0};
  block.shape.layout = layout;
  block.shape.count = 0;
  block.shape.cells = NULL;
  block.shape.positions = NULL;
  const vr_row_position *last = NULL;
  for (size_t row = 0; row < batch->count; row++) {
    if (keep && !keep[row]) continue;
    add_position(&spool->tail, &batch->positions[row], last);
    last = &batch->positions[row];
    vr_stash_row(&spool->tail, batch, row, layout);
    block.shape.count++;
  }
  block.size = spool->tail.len - block.offset;
  if (block.shape.count) VR_PUSH(spool->blocks, block);
  if (spool->tail.len < PAGE_BYTES) return;
  VR_PUSH(spool->pages, vr_page_write(spill, vr_buffer_text(&spool->tail), VR_SPILL_EARLY));
  spool->tail.len = 0;
}

bool vr_spool_read(const vr_spool *spool, size_t block, vr_arena *arena, vr_batch *batch, vr_error *error) {
  const vr_spool_block *extent = &spool->blocks.items[block];
  const vr_page tail = {.bytes = spool->tail.data};
  const vr_page *page = extent->page < spool->pages.count ? &spool->pages.items[extent->page] : &tail;
  char *room = page->bytes ? NULL : vr_arena_alloc(arena, extent->size);
  const char *bytes = vr_page_read(spool->spill, page, extent->offset, extent->size, room);
  if (!bytes) {
    (void)vr_spill_is_whole(spool->spill, error);
    return false;
  }
  *batch = extent->shape;
  batch->cells = vr_arena_alloc(arena, batch->count * batch->layout->width * sizeof(vr_value));
  batch->positions = vr_arena_alloc(arena, batch->count * sizeof(vr_row_position));
  vr_row_position position = {0};
  for (size_t row = 0; row < batch->count; row++) {
    bytes =
        vr_unstash(take_position(bytes, &position), vr_batch_row(batch, row), batch->layout->width, arena);
    batch->positions[row] = position;
  }
  return true;
}

void vr_spool_free(vr_spool *spool) {
  for (size_t i = 0; i < spool->pages.count; i++)
    vr_page_free(spool->spill, &spool->pages.items[i]);
  free(spool->pages.items);
  vr_buffer_free(&spool->tail);
  free(spool->blocks.items);
  *spool = (vr_spool){0};
}

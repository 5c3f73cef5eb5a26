// The join of GPU rows with the calls that launched them.
#include "runtime/engine/launches.h"

#include "common/need.h"
#include "runtime/engine/rows.h"

typedef struct {
  int64_t correlation;
  uint32_t process, started;
  vr_key key; // of the call
  vr_value *call;
  const vr_layout *layout;
} launch;

static bool has_same_key(const void *item, const void *key) {
  const launch *a = item;
  const launch *b = key;
  return a->correlation == b->correlation && a->process == b->process;
}

// Adds the launch to `adding` if that is set and it is new.
static launch *launch_of(const vr_launches *launches, const vr_batch *batch, size_t row,
                         vr_launches *adding) {
  vr_value correlation = *vr_batch_cell(batch, row, VR_F_CORRELATION);
  if (!vr_is_integer(correlation)) return NULL;
  launch wanted = {.correlation = correlation.i, .process = batch->process};
  // Correlations mostly count up, so four neighbours share a cache line of the table.
  uint64_t hash = 4 * vr_hash_mix((uint64_t)batch->process << 40U, (uint64_t)correlation.i / 4) +
                  (uint64_t)correlation.i % 4;
  launch *found = vr_map_find(&launches->map, hash, has_same_key, &wanted);
  if (found || !adding) return found;
  found = vr_arena_copy(&adding->arena, &wanted, sizeof wanted);
  vr_map_add(&adding->map, hash, found);
  return found;
}

void vr_launches_add_gpu_rows(vr_launches *launches, const vr_batch *batch) {
  for (size_t row = 0; row < batch->count; row++) {
    launch *found = launch_of(launches, batch, row, launches);
    if (found) found->started++;
  }
}

// Where calls share a correlation, the launch is the first: the runtime's call, not the driver's inside it.
void vr_launches_add_calls(vr_launches *launches, const vr_batch *batch) {
  const vr_layout *layout = batch->layout;
  for (size_t row = 0; row < batch->count; row++) {
    launch *found = launch_of(launches, batch, row, NULL);
    vr_key key = vr_key_of(batch, row);
    if (!found || (found->call && vr_key_order(&found->key, &key) < 0)) continue;
    if (!found->call) found->call = VR_NEW_ARRAY(&launches->arena, vr_value, layout->width);
    found->key = key;
    found->layout = layout;
    for (size_t i = 0; i < layout->width; i++)
      found->call[i] = vr_value_copy(&launches->arena, vr_batch_row(batch, row)[i]);
    if (layout->fields & VR_F(LAUNCHED)) found->call[layout->cell[VR_F_LAUNCHED]] = vr_int(found->started);
  }
}

void vr_launches_fill(const vr_launches *launches, vr_batch *batch) {
  vr_fields fields = batch->layout->fields;
  if (!(fields & VR_LAUNCH_FIELDS)) return;
  bool on_gpu = vr_table_about(VR_T_GPU)->members & VR_TABLE_BIT(batch->table);
  for (size_t row = 0; row < batch->count; row++) {
    const launch *found = launch_of(launches, batch, row, NULL);
    bool was_launched = on_gpu && found && found->call;
    vr_value start = was_launched ? found->call[found->layout->cell[VR_F_START]] : vr_missing();
    if (fields & VR_F(ISSUED))
      *vr_batch_cell(batch, row, VR_F_ISSUED) =
          vr_is_absent(start) ? *vr_batch_cell(batch, row, VR_F_START) : start;
    if ((fields & VR_F(LAUNCH)) && was_launched)
      *vr_batch_cell(batch, row, VR_F_LAUNCH) = vr_lasting(vr_list(found->call, found->layout->width));
    if ((fields & VR_F(LAUNCHED)) && batch->table == VR_T_CALLS)
      *vr_batch_cell(batch, row, VR_F_LAUNCHED) = vr_int(found ? found->started : 0);
  }
}

void vr_launches_free(vr_launches *launches) {
  vr_map_free(&launches->map);
  vr_arena_free(&launches->arena);
}

// Which calls wait for the GPU. The sources are CUDA's page on API synchronization behavior, and the
// descriptions of the calls in CUDA's and HIP's references.
#include "runtime/relations/blocking.h"

#include "runtime/relations/relations.h"
#include "runtime/sink/names.h"

// What a call's name says.
typedef enum {
  NEVER_WAITS,
  ALWAYS_WAITS,
  SYNC_COPY,  // it waits, unless it copies between device buffers
  ASYNC_COPY, // it waits only if it copies to pageable memory, or from the host to the host
} call_class;

// The words of a copy's key. Of the copies of one call, the one that makes it wait most comes first.
enum { PROCESS, CORRELATION, EFFECT, COPY_WORDS };
typedef enum { BLOCKS_ANY_CALL, BLOCKS_SYNC_CALL, BLOCKS_NO_CALL } copy_effect;

// Freeing memory waits for all the work that might use it, unless a stream orders the free.
static bool frees_memory(vr_text verb) {
  return (vr_text_starts(verb, "Free") || vr_text_starts(verb, "MemFree") ||
          vr_text_starts(verb, "HostFree")) &&
         !vr_text_contains(verb, "Async");
}

static call_class classify_verb(vr_text verb, bool is_hip) {
  if (verb.len == 0 || verb.ptr[0] < 'A' || verb.ptr[0] > 'Z') return NEVER_WAITS;
  if (vr_text_contains(verb, "Synchronize") || frees_memory(verb)) return ALWAYS_WAITS;
  if (!vr_text_starts(verb, "Memcpy")) return NEVER_WAITS;
  if (vr_text_contains(verb, "Async")) return ASYNC_COPY;
  // HIP's manual makes no exception for device buffers, and its runtime does wait for a copy between two
  // GPUs.
  if (is_hip) return ALWAYS_WAITS;
  return vr_text_contains(verb, "DtoD") || vr_text_contains(verb, "Peer") ? NEVER_WAITS : SYNC_COPY;
}

static call_class classify(vr_text name) {
  static const char *const prefixes[] = {"hipDrv", "hip", "cuda", "cu"};
  for (size_t i = 0; i < VR_COUNT(prefixes); i++)
    if (vr_text_starts(name, prefixes[i]))
      return classify_verb(vr_text_slice(name, strlen(prefixes[i]), name.len), vr_text_starts(name, "hip"));
  return NEVER_WAITS;
}

// A batch repeats a few names many times, so their classes are cached by the names' numbers.
enum { CACHE_SLOTS = 128 };
typedef struct {
  const char *name;
  call_class class;
} cached_class;

static call_class class_of(vr_value name, cached_class *cache) {
  if (!(name.flags & VR_INTERNED)) return classify(vr_text_of(name));
  cached_class *slot = &cache[vr_name_id(name) % CACHE_SLOTS];
  if (slot->name != name.s) *slot = (cached_class){name.s, classify(vr_text_of(name))};
  return slot->class;
}

// Marks in `undecided` the calls that need their copies, and returns whether there are any.
static bool fill_by_name(vr_batch *calls, bool *undecided) {
  cached_class cache[CACHE_SLOTS] = {0};
  bool has_undecided = false;
  for (size_t row = 0; row < calls->count; row++) {
    vr_value name = *vr_batch_cell(calls, row, VR_F_NAME);
    undecided[row] = false;
    if (name.kind != VR_TEXT) continue;
    call_class class = class_of(name, cache);
    // This stands for a copy too, if the trace has no record of what it copied.
    *vr_batch_cell(calls, row, VR_F_BLOCKING) = vr_bool(class == ALWAYS_WAITS || class == SYNC_COPY);
    undecided[row] = class >= SYNC_COPY && vr_is_correlation(*vr_batch_cell(calls, row, VR_F_CORRELATION));
    has_undecided |= undecided[row];
  }
  return has_undecided;
}

static void hold(vr_blocking *blocking, vr_batch *calls, const bool *undecided) {
  vr_spool_add(&blocking->held, blocking->copies.spill, calls, undecided, calls->layout);
  size_t kept = 0;
  for (size_t row = 0; row < calls->count; row++) {
    if (undecided[row]) continue;
    memmove(vr_batch_row(calls, kept), vr_batch_row(calls, row), calls->layout->width * sizeof(vr_value));
    calls->positions[kept++] = calls->positions[row];
  }
  calls->count = kept;
}

static void add_copies(vr_blocking *blocking, const vr_batch *copies) {
  for (size_t row = 0; row < copies->count; row++) {
    vr_value correlation = *vr_batch_cell(copies, row, VR_F_CORRELATION);
    vr_value direction = *vr_batch_cell(copies, row, VR_F_DIRECTION);
    if (!vr_is_correlation(correlation) || direction.kind != VR_TEXT) continue;
    vr_text way = vr_text_of(direction);
    bool to_pageable = vr_text_is(way, "d2h") && vr_is_true(*vr_batch_cell(copies, row, VR_F_PAGEABLE));
    copy_effect effect = vr_text_is(way, "d2d") ? BLOCKS_NO_CALL : BLOCKS_SYNC_CALL;
    if (to_pageable || vr_text_is(way, "h2h")) effect = BLOCKS_ANY_CALL;
    vr_sorter_add(&blocking->copies, (int64_t[]){copies->process, correlation.i, effect}, (vr_text){0});
  }
}

void vr_blocking_open(vr_blocking *blocking, vr_spill *spill) {
  *blocking = (vr_blocking){.copies = {.spill = spill, .key_words = COPY_WORDS}};
}

bool vr_blocking_project(vr_projection *projection) {
  if (!(projection->layouts[VR_T_CALLS].fields & VR_F(BLOCKING))) return false;
  vr_projection_add(projection, VR_T_CALLS, &(vr_columns){.fields = VR_F(NAME) | VR_F(CORRELATION)});
  // HIP's copy kernels do not say what they copied, so they are of no use here.
  vr_projection_add_records(projection, VR_T_COPIES,
                            &(vr_columns){.fields = VR_F(CORRELATION) | VR_F(DIRECTION) | VR_F(PAGEABLE)});
  return true;
}

void vr_blocking_take(vr_blocking *blocking, pthread_mutex_t *lock, vr_batch *batch) {
  bool undecided[VR_BATCH_ROWS];
  bool holds_calls = batch->table == VR_T_CALLS && fill_by_name(batch, undecided);
  if (!holds_calls && batch->table != VR_T_COPIES) return;
  pthread_mutex_lock(lock);
  if (holds_calls)
    hold(blocking, batch, undecided);
  else
    add_copies(blocking, batch);
  pthread_mutex_unlock(lock);
}

static void decide_by_copies(const vr_blocking *blocking, vr_batch *calls) {
  vr_cursor copies = {.sorter = &blocking->copies};
  for (size_t row = 0; row < calls->count; row++) {
    const int64_t key[] = {calls->process, vr_batch_cell(calls, row, VR_F_CORRELATION)->i};
    const int64_t *copy = vr_cursor_find(&copies, key, VR_COUNT(key), NULL);
    // Of the calls that were held, the synchronous ones are those that block by their name.
    vr_value *blocks = vr_batch_cell(calls, row, VR_F_BLOCKING);
    if (copy) *blocks = vr_bool(copy[EFFECT] <= (vr_is_true(*blocks) ? BLOCKS_SYNC_CALL : BLOCKS_ANY_CALL));
  }
  vr_cursor_close(&copies);
}

bool vr_blocking_release(vr_blocking *blocking, vr_take_batch *take, void *context, vr_error *error) {
  vr_sorter_finish(&blocking->copies);
  vr_arena arena = {0};
  bool ok = true;
  for (size_t block = 0; ok && block < blocking->held.blocks.count; block++) {
    vr_batch calls;
    ok = vr_spool_read(&blocking->held, block, &arena, &calls, error);
    if (!ok) break;
    decide_by_copies(blocking, &calls);
    take(context, &calls);
    vr_arena_reset(&arena);
  }
  vr_arena_free(&arena);
  return ok;
}

void vr_blocking_free(vr_blocking *blocking) {
  vr_sorter_free(&blocking->copies);
  vr_spool_free(&blocking->held);
}

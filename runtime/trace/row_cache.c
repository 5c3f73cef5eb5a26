// Keeps the rows of each trace file after its first scan, and sends them to the sinks of later scans.
#include "runtime/trace/row_cache.h"

#include "base/system.h"
#include "runtime/trace/cached_cells.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

// One batch. Its bytes are the rows' positions, and then the cells of each field in the table's layout.
typedef struct {
  vr_table table;
  uint32_t process;
  size_t count;
  uint64_t offset;
  size_t *ends; // where the positions end, and then each field, counted from `offset`
} block;

// The rows that one thread read.
typedef struct {
  struct cached_file *file;
  vr_name_cache names;
  VR_ARRAY(block) blocks;
  vr_buffer bytes;
  vr_arena arena;
  bool is_lent;
} part;

typedef struct cached_file {
  vr_row_cache *cache;
  enum { UNREAD, CACHED, NEEDS_RESURVEY, UNCACHED } state;
  vr_facts facts; // only what the reader stated, since an editor may drop the rows that would add to them
  VR_ARRAY(part *) parts;
} cached_file;

struct vr_row_cache {
  vr_projection projection;
  vr_names names;
  cached_file *files; // two for each input: as the quick survey found it, and as the thorough one did
  size_t file_count;
  pthread_mutex_t lock; // over the next three
  int descriptor;
  uint64_t size;
  bool has_failed;
};

// The sink derives these from what it knows anyway.
static vr_fields derived_fields(vr_table table) {
  bool is_timed = vr_table_about(VR_T_EVENTS)->members & VR_TABLE_BIT(table);
  return VR_F(FILE) | VR_F(PROCESS) | VR_F(RANK) | (is_timed ? VR_F(KIND) : 0);
}

vr_row_cache *vr_row_cache_open(const vr_run *run) {
  vr_row_cache *cache = vr_alloc(1, sizeof *cache);
  // `records` would be a second copy of the whole file, and few packs read it.
  for (vr_table table = 0; table < VR_T_ROWS; table++) {
    const vr_table_info *about = vr_table_about(table);
    vr_columns all = {.fields = about->fields & ~derived_fields(table), .all_args = true};
    if (about->members == VR_TABLE_BIT(table) && about->traced && table != VR_T_RECORDS)
      vr_projection_add_records(&cache->projection, table, &all);
  }
  vr_names_init(&cache->names);
  cache->file_count = 2 * run->inputs.count;
  cache->files = vr_alloc(cache->file_count, sizeof *cache->files);
  pthread_mutex_init(&cache->lock, NULL);
  cache->descriptor = vr_temporary_file();
  return cache;
}

void vr_row_cache_close(vr_row_cache *cache) {
  if (!cache) return;
  for (cached_file *file = cache->files; file < cache->files + cache->file_count; file++) {
    for (size_t i = 0; i < file->parts.count; i++) {
      free(file->parts.items[i]->blocks.items);
      vr_arena_free(&file->parts.items[i]->arena);
      free(file->parts.items[i]);
    }
    free((void *)file->parts.items);
    vr_facts_free(&file->facts);
  }
  if (cache->descriptor >= 0) (void)close(cache->descriptor);
  pthread_mutex_destroy(&cache->lock);
  free(cache->files);
  vr_names_free(&cache->names);
  vr_projection_free(&cache->projection);
  free(cache);
}

static void keep_batch(void *context, vr_batch *batch) {
  part *own = context;
  vr_row_cache *cache = own->file->cache;
  block kept = {batch->table, batch->process, batch->count, 0,
                VR_NEW_ARRAY(&own->arena, size_t, 1 + batch->layout->width)};
  own->bytes.len = 0;
  vr_buffer_add(&own->bytes,
                (vr_text){(const char *)batch->positions, batch->count * sizeof *batch->positions});
  kept.ends[0] = own->bytes.len;
  for (size_t i = 0; i < batch->layout->width; i++) {
    vr_cells_write(&own->bytes, batch, batch->layout->field[i]);
    kept.ends[1 + i] = own->bytes.len;
  }
  pthread_mutex_lock(&cache->lock);
  kept.offset = cache->size;
  cache->size += own->bytes.len;
  cache->has_failed = cache->has_failed || !vr_write_all(cache->descriptor, own->bytes.data, own->bytes.len);
  pthread_mutex_unlock(&cache->lock);
  VR_PUSH(own->blocks, kept);
}

static void give_part(cached_file *file, vr_sink_setup *setup) {
  size_t index = 0;
  while (index < file->parts.count && file->parts.items[index]->is_lent)
    index++;
  if (index == file->parts.count) VR_PUSH(file->parts, vr_alloc(1, sizeof(part)));
  part *own = file->parts.items[index];
  own->file = file;
  own->names.shared = &file->cache->names;
  own->is_lent = true;
  setup->context = own;
  setup->names = &own->names;
}

static void lend(vr_sink_setup *setup) {
  give_part(((part *)setup->context)->file, setup);
}

static void take_back(const vr_sink_setup *setup) {
  ((part *)setup->context)->is_lent = false;
}

// If the disk is full, or the file is damaged in a field that no rule may read, each scan reads the file.
static void fill(cached_file *file, const vr_input *input, vr_sink_setup setup, size_t threads) {
  const vr_worker_pool pool = {threads, lend, take_back};
  setup.worker_pool = &pool;
  setup.projection = &file->cache->projection;
  setup.facts = &file->facts;
  setup.take = keep_batch;
  setup.only_stated_facts = true;
  give_part(file, &setup);
  vr_sink *sink = vr_sink_open(&setup);
  vr_error ignored;
  vr_read_status status = input->reader->scan(input, sink, &ignored);
  vr_sink_close(sink);
  for (size_t i = 0; i < file->parts.count; i++) {
    vr_buffer_free(&file->parts.items[i]->bytes);
    vr_map_free(&file->parts.items[i]->names.known);
  }
  memset(file->facts.rows, 0, sizeof file->facts.rows);
  pthread_mutex_lock(&file->cache->lock);
  file->state = status == VR_READ_OK && !file->cache->has_failed ? CACHED : UNCACHED;
  pthread_mutex_unlock(&file->cache->lock);
  if (status == VR_READ_RESURVEY) file->state = NEEDS_RESURVEY;
}

typedef struct {
  const cached_file *file;
  const vr_sink_setup *setup;
  atomic_int failure; // the errno of a read that failed
} replay;

// Returns NULL if the bytes cannot be read.
static void *load(replay *self, vr_arena *arena, const block *from, size_t begin, size_t end) {
  void *bytes = vr_arena_alloc(arena, end - begin);
  if (vr_read_all_at(self->file->cache->descriptor, bytes, end - begin, from->offset + begin)) return bytes;
  self->failure = errno ? errno : EIO;
  return NULL;
}

static void replay_block(replay *self, const block *from, vr_cell_reader *reader, vr_arena *arena) {
  const vr_layout *layout = &self->file->cache->projection.layouts[from->table];
  const vr_columns *wanted = &vr_sink_projection(reader->sink, from->table)->columns;
  vr_cell_cursor cursors[VR_FIELD_COUNT];
  uint8_t fields[VR_FIELD_COUNT];
  size_t count = 0;
  for (size_t i = 0; i < layout->width; i++) {
    if (!(wanted->fields & VR_FIELD_BIT(layout->field[i])) || from->ends[i] == from->ends[i + 1]) continue;
    const char *cells = load(self, arena, from, from->ends[i], from->ends[i + 1]);
    if (!cells) return;
    fields[count] = layout->field[i];
    bool has_keys = layout->field[i] == VR_F_ARGS && !wanted->all_args;
    cursors[count++] = (vr_cell_cursor){.at = cells, .keys = has_keys ? wanted : NULL};
  }
  const vr_row_position *positions = load(self, arena, from, 0, from->ends[0]);
  if (!positions) return;
  vr_value *row = vr_sink_row(reader->sink, from->table);
  for (size_t at = 0; at < from->count; at++) {
    for (size_t i = 0; i < count; i++)
      row[fields[i]] = vr_cells_read(reader, &cursors[i]);
    vr_sink_emit(reader->sink, from->table, positions[at].noun, positions[at].record);
  }
}

static void replay_part(void *context, size_t index, vr_sink *sink) {
  replay *self = context;
  const part *own = self->file->parts.items[index];
  const vr_sink_setup *setup = self->setup;
  vr_cell_reader reader = {.sink = sink};
  vr_arena arena = {0};
  for (size_t i = 0; i < own->blocks.count; i++) {
    const block *next = &own->blocks.items[i];
    for (size_t j = 0; j < setup->process_count; j++)
      if (setup->numbers[j].process == next->process && !setup->numbers[j].is_repeat)
        vr_sink_process(sink, j);
    if (vr_sink_projects(sink, next->table))
      replay_block(self, next, &reader, &arena);
    else
      vr_sink_recorded(sink, next->table);
    vr_arena_reset(&arena);
  }
  vr_arena_free(&arena);
  free(reader.names.items);
}

// The cache has the sum of the reader's statements, from which an editor could not take some out again.
static bool can_serve(const vr_row_cache *cache, const vr_projection *wanted) {
  if (!cache || cache->descriptor < 0 || (wanted->editor && wanted->editor->hides)) return false;
  return !wanted->tables[VR_T_RECORDS].columns.fields;
}

vr_read_status vr_row_cache_scan(vr_row_cache *cache, const vr_input *input, const vr_sink_setup *setup,
                                 vr_sink *sink, vr_error *error) {
  if (input->reader->format == VR_FORMAT_NONE || !can_serve(cache, setup->projection))
    return input->reader->scan(input, sink, error);
  cached_file *file = &cache->files[2 * setup->file + setup->thorough];
  file->cache = cache;
  if (file->state == UNREAD) fill(file, input, *setup, vr_sink_threads(sink));
  if (file->state == UNCACHED) return input->reader->scan(input, sink, error);
  if (file->state == NEEDS_RESURVEY) return VR_READ_RESURVEY;
  vr_facts_merge(setup->facts, &file->facts);
  replay self = {.file = file, .setup = setup};
  if (vr_sink_threads(sink) > 1)
    vr_sink_read_parts(sink, file->parts.count, replay_part, &self);
  else
    for (size_t i = 0; i < file->parts.count; i++)
      replay_part(&self, i, sink);
  if (!self.failure) return VR_READ_OK;
  vr_error_set(error, "cannot read the rows of %s back from a temporary file in %s: %s", input->shown,
               vr_temporary_folder(), strerror(self.failure));
  return VR_READ_DAMAGED;
}

// Lists the processes of an Nsight Systems export.
//
// No table of the export says which processes have rows, so the rows themselves are searched. A quick survey
// looks only at samples of the longest tables. If the scan then meets a process that the samples missed, it
// asks for a thorough survey.
#include "runtime/readers/nsys/export.h"

#include <inttypes.h>

enum { SAMPLES = 16, SAMPLE_ROWS = 256 };

typedef struct {
  int64_t process_id;
  uint64_t digest; // of its rows' starts
} process;

typedef struct {
  vr_arena *arena;
  vr_map map;
  VR_ARRAY(process *) found;
  bool is_nvtx; // the source that is being read
} process_counter;

static bool count_row(void *context, const vr_sql_value *cells) {
  process_counter *self = context;
  if (self->is_nvtx && vr_nsys_kind_of_event(cells) == VR_NSYS_UNTIMED) return true;
  int64_t process_id = vr_nsys_process_id(cells[VR_NSYS_GLOBAL_ID]);
  process *known = vr_map_find_id(&self->map, (uint64_t)process_id);
  if (!known) {
    known = VR_NEW(self->arena, process);
    known->process_id = process_id;
    vr_map_add_id(&self->map, (uint64_t)process_id, known);
    VR_APPEND(self->arena, self->found, known);
  }
  known->digest += vr_hash_mix(0, (uint64_t)vr_nsys_code(cells[VR_NSYS_START]));
  return true;
}

static bool count_source(vr_nsys_export *file, vr_nsys_source *source, bool may_sample,
                         process_counter *self) {
  const vr_nsys_mapping *mapping = source->mapping;
  // The mappings that follow these two read the same tables.
  if (!source->head || mapping->selection == VR_NSYS_NVTX_CALLS ||
      mapping->selection == VR_NSYS_PTHREAD_CALLS)
    return true;
  self->is_nvtx = vr_nsys_is_nvtx(mapping);
  const char *columns =
      self->is_nvtx ? source->head : vr_text_format(&file->arena, "rowid, %s, start", mapping->global_id).ptr;
  const vr_page_tree *tree = &source->rows.tree;
  uint64_t span = tree->highest > tree->lowest ? (uint64_t)tree->highest - (uint64_t)tree->lowest : 0;
  if (!may_sample || !mapping->is_sampled || span / SAMPLES < SAMPLE_ROWS)
    return vr_sql_rows_scan(&source->rows, columns, count_row, self, file->error);
  for (uint64_t i = 0; i < SAMPLES; i++) {
    vr_sql_rows sample = source->rows;
    sample.is_part = true;
    sample.first_id = (int64_t)((uint64_t)tree->lowest + (span - SAMPLE_ROWS) / (SAMPLES - 1) * i);
    sample.last_id = i + 1 < SAMPLES ? sample.first_id + SAMPLE_ROWS : tree->highest;
    if (!vr_sql_rows_scan(&sample, columns, count_row, self, file->error)) return false;
  }
  return true;
}

static int by_process_id(const void *a, const void *b) {
  return VR_ORDER((*(process *const *)a)->process_id, (*(process *const *)b)->process_id);
}

// Two exports of one report are read once, unless they hold different rows, as those of `--times` do.
static vr_process describe(vr_nsys_export *file, const process *found, vr_arena *arena) {
  vr_process described = {
      .part = vr_text_format(arena, "%" PRId64 " %" PRIx64, found->process_id, found->digest)};
  // No communicator is larger than MPI_COMM_WORLD.
  (void)vr_nsys_query_number(file, "max(size)", "MPI_COMMUNICATORS", &described.world_size);
  int64_t session = 0;
  if (vr_nsys_query_number(file, "utcEpochNs", "TARGET_INFO_SESSION_START_TIME", &session))
    described.key = vr_text_format(arena, "%" PRId64 " %" PRId64, session, found->process_id);
  vr_text ranks =
      vr_text_format(&file->arena, "MPI_RANKS WHERE globalTid >> 24 = %" PRId64, found->process_id);
  if (!vr_nsys_query_number(file, "rank", ranks.ptr, &described.rank)) described.rank = -1;
  return described;
}

static bool report_loss(void *context, sqlite3_value **cells) {
  vr_nsys_export *file = context;
  return VR_FAIL(file->error, "%s: the trace is incomplete, since Nsight Systems reports: %.*s",
                 file->database.shown, VR_SHOW(vr_cell_text(cells[0])));
}

// Only a count of dropped records is proof of a loss. Sound captures often say that not all events might have
// been collected, and they count the events that fell outside the report's time range.
static bool require_no_loss(vr_nsys_export *file) {
  static const char losses[] =
      "DIAGNOSTIC_EVENT WHERE (text LIKE '%dropped%' OR text LIKE '% lost%') AND text GLOB '*[1-9]*' "
      "AND (text LIKE '%CUPTI%' OR text LIKE '%CUDA%' OR text LIKE '%NVTX%' OR text LIKE '%records%') "
      "AND replace(text, ':', '') NOT LIKE '%dropped 0%' AND text NOT LIKE '%time range%'";
  return !vr_nsys_has(file, "text", losses) ||
         vr_database_scan(&file->database, "text", losses, report_loss, file, file->error);
}

static bool has_other_exports(const vr_run *run, const vr_input *input) {
  for (size_t i = 0; i < run->inputs.count; i++)
    if (&run->inputs.items[i] != input && run->inputs.items[i].reader == input->reader) return true;
  return false;
}

bool vr_nsys_list_processes(vr_nsys_export *file, const vr_input *input, vr_survey *survey) {
  process_counter self = {.arena = &file->arena};
  // A digest that is compared with another file's must cover every row.
  bool may_sample = !survey->thorough && !has_other_exports(survey->run, input);
  bool ok = require_no_loss(file);
  for (size_t i = 0; ok && i < VR_NSYS_MAPPING_COUNT; i++)
    ok = count_source(file, &file->sources[i], may_sample, &self);
  vr_sort((void *)self.found.items, self.found.count, sizeof(process *), by_process_id);
  for (size_t i = 0; ok && i < self.found.count; i++)
    VR_PUSH(survey->processes, describe(file, self.found.items[i], survey->arena));
  // The devices of an export without timed rows still need a process.
  if (self.found.count == 0)
    VR_PUSH(survey->processes, describe(file, &(process){.process_id = -1}, survey->arena));
  vr_map_free(&self.map);
  return ok && !file->failed;
}

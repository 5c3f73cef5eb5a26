// Numbers the processes of a run from its files' surveys, and scans one file for the tables that are
// projected.
#include "runtime/trace/traces.h"

#include "runtime/mpi/group.h"
#include "runtime/readers/code/reader.h"
#include "runtime/readers/formatless/formatless.h"
#include "runtime/trace/row_cache.h"

// A process, or with `part` one share of its records, under the reader that found it.
typedef struct {
  const vr_reader *reader;
  vr_text key, part;
  uint32_t number;
  int64_t rank;
  vr_process_number *supplier;
  size_t supplier_company; // how many processes the supplier's file holds
  unsigned supplier_loss;
} process_entry;

static bool is_same(const void *item, const void *key) {
  const process_entry *a = item;
  const process_entry *b = key;
  return a->reader == b->reader && vr_text_equal(a->key, b->key) && vr_text_equal(a->part, b->part);
}

static process_entry *find_or_add(vr_traces *traces, vr_map *map, process_entry wanted, bool *is_new) {
  uint64_t hash = vr_hash_mix(vr_text_hash(wanted.key), vr_text_hash(wanted.part));
  process_entry *found = wanted.key.len ? vr_map_find(map, hash, is_same, &wanted) : NULL;
  *is_new = !found;
  if (found) return found;
  found = vr_arena_copy(&traces->arena, &wanted, sizeof wanted);
  if (wanted.key.len) vr_map_add(map, hash, found);
  return found;
}

// A rank's own file is a better supplier than a merged one: its name may give the rank, and it is smaller.
static void choose_supplier(vr_traces *traces, vr_map *parts, const vr_reader *reader,
                            vr_file_processes *entry, size_t index) {
  const vr_process *process = &entry->surveyed[index];
  bool is_new = false;
  process_entry *part = find_or_add(
      traces, parts, (process_entry){.reader = reader, .key = process->key, .part = process->part}, &is_new);
  bool is_better = process->loss == part->supplier_loss ? entry->count < part->supplier_company
                                                        : process->loss < part->supplier_loss;
  if (!is_new && !is_better) {
    entry->numbers[index].is_repeat = true;
    return;
  }
  if (!is_new) part->supplier->is_repeat = true;
  part->supplier = &entry->numbers[index];
  part->supplier_company = entry->count;
  part->supplier_loss = process->loss;
}

static void number_processes(vr_traces *traces, const vr_reader *reader) {
  vr_map processes = {0};
  vr_map parts = {0};
  VR_ARRAY(process_entry *) numbered = {0};
  const vr_input *inputs = traces->run->inputs.items;
  for (size_t i = 0; i < traces->run->inputs.count; i++) {
    vr_file_processes *entry = &traces->files[i];
    for (size_t j = 0; inputs[i].reader == reader && j < entry->count; j++) {
      bool is_new = false;
      process_entry wanted = {
          .reader = reader, .key = entry->surveyed[j].key, .number = (uint32_t)numbered.count, .rank = -1};
      process_entry *process = find_or_add(traces, &processes, wanted, &is_new);
      if (is_new) VR_PUSH(numbered, process);
      if (entry->surveyed[j].rank >= 0) process->rank = entry->surveyed[j].rank;
      if (process->rank < 0 && entry->count == 1) process->rank = vr_rank_in_path(&inputs[i]);
      entry->numbers[j].process = process->number;
      choose_supplier(traces, &parts, reader, entry, j);
    }
  }
  vr_trace *trace = &traces->by_format[reader->format];
  for (size_t i = 0; reader->format != VR_FORMAT_NONE && i < numbered.count; i++) {
    int64_t rank = numbered.items[i]->rank;
    VR_APPEND(
        &traces->arena, trace->processes,
        ((vr_traced_process){.rank = rank >= 0 ? rank : (int64_t)i, .has_rank = rank >= 0, .file = VR_NONE}));
  }
  for (size_t i = 0; numbered.count && i < traces->run->inputs.count; i++)
    for (size_t j = 0; inputs[i].reader == reader && j < traces->files[i].count; j++) {
      vr_process_number *number = &traces->files[i].numbers[j];
      int64_t rank = numbered.items[number->process]->rank;
      number->rank = rank >= 0 ? rank : number->process;
      if (reader->format == VR_FORMAT_NONE) continue;
      vr_traced_process *process = &trace->processes.items[number->process];
      if (process->file == VR_NONE && !number->is_repeat) process->file = (uint32_t)i;
      if (traces->files[i].surveyed[j].world_size)
        process->world_size = traces->files[i].surveyed[j].world_size;
    }
  free(numbered.items);
  vr_map_free(&parts);
  vr_map_free(&processes);
}

static bool survey_file(void *context, size_t index, vr_error *error) {
  vr_traces *traces = context;
  const vr_input *input = &traces->run->inputs.items[index];
  vr_file_processes *entry = &traces->files[index];
  if (!input->reader) return true;
  vr_survey survey = {.thorough = traces->thorough, .arena = &traces->arena, .run = traces->run};
  bool ok = !input->reader->survey || input->reader->survey(input, &survey, error);
  if (!input->reader->survey) VR_PUSH(survey.processes, (vr_process){.rank = -1});
  entry->count = survey.processes.count;
  entry->surveyed = vr_arena_copy(&traces->arena, survey.processes.items, entry->count * sizeof(vr_process));
  free(survey.processes.items);
  return ok;
}

static void encode_survey(void *context, size_t index, vr_buffer *out) {
  const vr_traces *traces = context;
  const vr_file_processes *entry = &traces->files[index];
  vr_encode_varint(out, entry->count);
  for (size_t i = 0; i < entry->count; i++) {
    const vr_process *process = &entry->surveyed[i];
    vr_encode_value(out, vr_string(process->key));
    vr_encode_value(out, vr_string(process->part));
    vr_encode_value(out, vr_string(process->digest));
    vr_encode_varint(out, (uint64_t)process->rank);
    vr_encode_varint(out, (uint64_t)process->world_size);
    vr_encode_varint(out, process->loss);
    vr_encode_varint(out,
                     process->companion ? (uint64_t)(process->companion - traces->run->inputs.items) + 1 : 0);
  }
}

// The copy is aligned, as a digest must be.
static vr_text decode_bytes(vr_decoder *in, vr_arena *arena) {
  vr_text bytes = vr_text_of(vr_decode_value(in, arena));
  return (vr_text){bytes.len ? vr_arena_copy(arena, bytes.ptr, bytes.len) : NULL, bytes.len};
}

static void decode_survey(void *context, size_t index, vr_decoder *in) {
  vr_traces *traces = context;
  vr_file_processes *entry = &traces->files[index];
  entry->count = vr_decode_varint(in);
  vr_process *processes = VR_NEW_ARRAY(&traces->arena, vr_process, entry->count);
  for (size_t i = 0; i < entry->count; i++) {
    processes[i].key = decode_bytes(in, &traces->arena);
    processes[i].part = decode_bytes(in, &traces->arena);
    processes[i].digest = decode_bytes(in, &traces->arena);
    processes[i].rank = (int64_t)vr_decode_varint(in);
    processes[i].world_size = (int64_t)vr_decode_varint(in);
    processes[i].loss = (unsigned)vr_decode_varint(in);
    uint64_t companion = vr_decode_varint(in);
    if (companion) processes[i].companion = &traces->run->inputs.items[companion - 1];
  }
  entry->surveyed = processes;
}

static vr_process_number by_position(const vr_input *input, uint32_t position) {
  int64_t rank = vr_rank_in_path(input);
  return (vr_process_number){position, rank >= 0 ? rank : position, false};
}

static bool survey_files(vr_traces *traces, vr_error *error) {
  const vr_run *run = traces->run;
  traces->files = VR_NEW_ARRAY(&traces->arena, vr_file_processes, run->inputs.count);
  vr_shared_work surveying = {survey_file, encode_survey, decode_survey, traces};
  if (!vr_mpi_share_work(run, 0, run->inputs.count, surveying, error)) return false;
  uint32_t logs = 0;
  for (size_t i = 0; i < run->inputs.count; i++) {
    const vr_input *input = &run->inputs.items[i];
    traces->files[i].as_file = by_position(input, (uint32_t)i);
    if (input->is_log) traces->files[i].as_log = by_position(input, logs++);
    traces->files[i].numbers = VR_NEW_ARRAY(&traces->arena, vr_process_number, traces->files[i].count);
    if (input->reader && input->reader->format != VR_FORMAT_NONE)
      traces->formats |= 1U << input->reader->format;
  }
  for (const vr_reader *const *reader = vr_readers(); *reader; reader++)
    number_processes(traces, *reader);
  return true;
}

vr_traces *vr_traces_open(const vr_run *run, bool thorough, bool *ok, vr_error *error) {
  vr_traces *traces = vr_alloc(1, sizeof *traces);
  traces->run = run;
  traces->thorough = thorough;
  for (unsigned format = 0; format < VR_FORMAT_COUNT; format++)
    traces->by_format[format] = (vr_trace){.format = format, .spill = &traces->spill};
  vr_names_init(&traces->names);
  pthread_mutex_init(&traces->lock, NULL);
  *ok = survey_files(traces, error);
  return traces;
}

void vr_traces_rewind(vr_traces *traces) {
  for (vr_trace *trace = traces->by_format; trace < traces->by_format + VR_FORMAT_COUNT; trace++) {
    vr_facts_free(&trace->facts);
    vr_projection_free(&trace->projection);
    trace->projection = (vr_projection){0};
  }
  free(traces->repeats.items);
  traces->repeats = (vr_repeats){0};
}

void vr_traces_free(vr_traces *traces) {
  vr_traces_rewind(traces);
  vr_spill_close(&traces->spill);
  vr_names_free(&traces->names);
  pthread_mutex_destroy(&traces->lock);
  vr_arena_free(&traces->arena);
  free(traces);
}

void vr_traces_describe(const vr_traces *traces, size_t input, vr_file_role role, vr_sink_setup *setup) {
  static const vr_process anonymous = {.rank = -1};
  const vr_file_processes *entry = &traces->files[input];
  setup->file = (uint32_t)input;
  setup->file_name = vr_text_from(traces->run->inputs.items[input].shown);
  setup->thorough = traces->thorough;
  setup->surveyed = role == VR_AS_TRACE ? entry->surveyed : &anonymous;
  setup->process_count = role == VR_AS_TRACE ? entry->count : 1;
  setup->numbers = role == VR_AS_LOG ? &entry->as_log : &entry->as_file;
  if (role == VR_AS_TRACE) setup->numbers = entry->numbers;
}

typedef vr_read_status scan_function(const vr_input *, vr_sink *, vr_error *);

// What the reader with this scan_log surveyed in its own files. The caller frees it.
static vr_process *list_saved(const vr_traces *traces, scan_function *scan_log, size_t *count) {
  VR_ARRAY(vr_process) saved = {0};
  for (size_t i = 0; i < traces->run->inputs.count; i++) {
    const vr_reader *reader = traces->run->inputs.items[i].reader;
    for (size_t j = 0; reader && reader->scan_log == scan_log && j < traces->files[i].count; j++)
      VR_PUSH(saved, traces->files[i].surveyed[j]);
  }
  *count = saved.count;
  return saved.items;
}

typedef struct {
  const vr_traces *traces;
  const vr_scan_target *target;
} relay;

static void take_tests(void *context, vr_batch *batch) {
  const relay *on = context;
  vr_settle_statuses(&on->traces->repeats, batch);
  on->target->take(on->target->context, batch);
}

static vr_read_status scan_with(vr_traces *traces, size_t index, vr_file_role role, scan_function *scan,
                                const vr_scan_target *target, vr_error *error) {
  const vr_input *input = &traces->run->inputs.items[index];
  vr_format format = role == VR_AS_TRACE ? input->reader->format : VR_FORMAT_NONE;
  vr_trace *trace = &traces->by_format[format];
  vr_facts facts = {0};
  vr_sink_setup setup = {.worker_pool = target->worker_pool,
                         .projection = &trace->projection,
                         .names = target->names,
                         .facts = &facts,
                         .take = target->take,
                         .context = target->context};
  relay tests = {traces, target};
  if (format == VR_FORMAT_NONE && setup.projection->tables[VR_T_TESTS].columns.fields) {
    setup.take = take_tests;
    setup.context = &tests;
    setup.worker_pool = NULL; // Its threads would bring contexts of their own.
  }
  vr_traces_describe(traces, index, role, &setup);
  setup.fills_are_kernels =
      !input->fixture && format != VR_FORMAT_CHROME && format != VR_FORMAT_NSYS && format != VR_FORMAT_XPLANE;
  vr_process *saved = role == VR_AS_LOG ? list_saved(traces, scan, &setup.saved_count) : NULL;
  setup.saved = saved;
  vr_sink *sink = vr_sink_open(&setup);
  vr_input scanned = *input;
  scanned.has_spare_thread = vr_sink_threads(sink) > 1;
  vr_read_status status = role == VR_AS_TRACE
                              ? vr_row_cache_scan(traces->run->row_cache, &scanned, &setup, sink, error)
                              : scan(&scanned, sink, error);
  vr_sink_close(sink);
  free(saved);
  if (scan == vr_read_code && status == VR_READ_REFUSED) {
    vr_facts_add_unread_code(&facts, setup.file_name, error->message);
    status = VR_READ_OK;
  }
  pthread_mutex_lock(&traces->lock);
  vr_facts_merge(&trace->facts, &facts);
  pthread_mutex_unlock(&traces->lock);
  vr_facts_free(&facts);
  // The model's tables are not the pack's own request, so whatever stops them stops the run.
  return status == VR_READ_REFUSED ? VR_READ_DAMAGED : status;
}

vr_read_status vr_traces_scan(vr_traces *traces, size_t input, const vr_scan_target *target,
                              vr_error *error) {
  const vr_input *file = &traces->run->inputs.items[input];
  vr_tables wanted = 0;
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
    if (traces->by_format[VR_FORMAT_NONE].projection.tables[table].columns.fields)
      wanted |= VR_TABLE_BIT(table);
  vr_read_status status = VR_READ_OK;
  if (file->reader) status = scan_with(traces, input, VR_AS_TRACE, file->reader->scan, target, error);
  for (const vr_reader *const *reader = vr_readers(); *reader && file->is_log && status == VR_READ_OK;
       reader++)
    if (*reader != file->reader && ((*reader)->log_tables & wanted))
      status = scan_with(traces, input, VR_AS_LOG, (*reader)->scan_log, target, error);
  if (status == VR_READ_OK && (file->is_listed || file->is_output) && (wanted & VR_TABLE_BIT(VR_T_FILES)))
    status = scan_with(traces, input, VR_AS_FILE, vr_list_file, target, error);
  if (status == VR_READ_OK && (wanted & VR_TABLE_BIT(VR_T_CODE)) && vr_is_read_for_code(file))
    status = scan_with(traces, input, VR_AS_FILE, vr_read_code, target, error);
  return status;
}

vr_trace *vr_trace_of_batch(vr_traces *traces, const vr_batch *batch) {
  const vr_reader *reader = traces->run->inputs.items[batch->file].reader;
  return &traces->by_format[reader && vr_table_about(batch->table)->traced ? reader->format : VR_FORMAT_NONE];
}

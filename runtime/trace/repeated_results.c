// Reads the results of each file, and matches the files with one another.
//
// Two files tell of the same execution if every result of one is in the other, with the same name, outcome
// and time. One result matches only one of the other file, so repetitions still count, and so does a retry
// that only the log saw. Of a matched pair, the row of the more detailed form stays.
#include "runtime/trace/repeated_results.h"

#include "base/lower_bound.h"
#include "runtime/input/bytes.h"
#include "runtime/readers/reader.h"

#include <math.h>

// The forms, from the most detailed: a report, a second kind of report, and console output.
enum { REPORT = 1, OTHER_REPORT = 2, CONSOLE = 4 };

typedef struct result {
  vr_repeat repeat;
  size_t source;
  vr_text name;
  vr_text full_name; // `Suite.Name`, as CTest calls a test of GoogleTest; otherwise empty
  vr_value outcome;  // a test's status, or a benchmark's iterations
  double time, unit; // in nanoseconds; the time is NaN if there is none
  double cpu_time;   // a benchmark's, or NaN. It tells executions apart whose manual times are the same
  unsigned forms;    // its own, and those of the rows that repeat it
  struct result *partner;
} result;

// One file, and the range of its results.
typedef struct {
  int64_t rank;
  unsigned form;
  size_t first, end;
  bool has_telling_times; // no second execution would take just as long
} source;

// An entry of the index, which is sorted by name and then by result.
typedef struct {
  uint64_t hash;
  result *row;
} entry;

typedef struct {
  vr_table table;
  vr_arena arena;
  VR_ARRAY(source) sources;
  VR_ARRAY(result) results;
  VR_ARRAY(entry) index;
} matcher;

static double real_or_nan(vr_value value) {
  return vr_is_number(value) ? (double)vr_real_of(value) : NAN;
}

static void read_test(matcher *m, const vr_batch *batch, size_t row, result *found) {
  vr_value suite = *vr_batch_cell(batch, row, VR_F_SUITE);
  if (suite.kind == VR_TEXT)
    found->full_name =
        vr_text_format(&m->arena, "%.*s.%.*s", VR_SHOW(vr_text_of(suite)), VR_SHOW(found->name));
  found->outcome = vr_value_clone(&m->arena, *vr_batch_cell(batch, row, VR_F_STATUS));
  found->time = real_or_nan(*vr_batch_cell(batch, row, VR_F_DURATION));
  found->cpu_time = NAN;
}

static void read_benchmark(const vr_batch *batch, size_t row, result *found) {
  vr_value args = *vr_batch_cell(batch, row, VR_F_ARGS);
  vr_text unit = vr_text_of(vr_record_member(args, "time_unit"));
  found->outcome = *vr_batch_cell(batch, row, VR_F_ITERATIONS);
  if (found->outcome.kind != VR_INT)
    found->outcome = vr_bool(vr_batch_cell(batch, row, VR_F_ERROR)->kind == VR_TEXT);
  found->time = real_or_nan(vr_record_member(args, "real_ns"));
  // primbench reports no times, so its throughput tells one execution from another.
  if (isnan(found->time)) found->time = real_or_nan(vr_record_member(args, "gib_per_second"));
  found->cpu_time = real_or_nan(vr_record_member(args, "cpu_ns"));
  found->unit = vr_text_is(unit, "s") ? 1e9 : vr_text_is(unit, "ms") ? 1e6 : vr_text_is(unit, "us") ? 1e3 : 1;
}

static void take_batch(void *context, vr_batch *batch) {
  matcher *m = context;
  for (size_t row = 0; row < batch->count; row++) {
    result found = {.repeat = {.file = batch->file, .table = m->table, .mark = batch->positions[row]},
                    .source = m->sources.count - 1,
                    .forms = m->sources.items[m->sources.count - 1].form,
                    .name = vr_text_copy(&m->arena, vr_text_of(*vr_batch_cell(batch, row, VR_F_NAME)))};
    if (m->table == VR_T_TESTS)
      read_test(m, batch, row, &found);
    else
      read_benchmark(batch, row, &found);
    VR_PUSH(m->results, found);
  }
}

static bool scan(matcher *m, const vr_input *input, uint32_t file, const vr_reader *reader, vr_error *error) {
  vr_columns columns = {.fields = vr_table_about(m->table)->fields & ~VR_F(OUTPUT)};
  VR_PUSH(columns.args, VR_TEXT_OF("real_ns"));
  VR_PUSH(columns.args, VR_TEXT_OF("cpu_ns"));
  VR_PUSH(columns.args, VR_TEXT_OF("time_unit"));
  VR_PUSH(columns.args, VR_TEXT_OF("gib_per_second"));
  if (m->table == VR_T_BENCHMARKS) columns.fields |= VR_F(ARGS);
  vr_projection projection = {0};
  vr_projection_add(&projection, m->table, &columns);
  vr_names names;
  vr_names_init(&names);
  vr_name_cache cache = {.shared = &names};
  vr_facts facts = {0};
  vr_sink *sink = vr_sink_open(&(vr_sink_setup){.projection = &projection,
                                                .names = &cache,
                                                .facts = &facts,
                                                .take = take_batch,
                                                .context = m,
                                                .file = file});
  vr_read_status status = (reader == input->reader ? reader->scan : reader->scan_log)(input, sink, error);
  vr_sink_close(sink);
  vr_facts_free(&facts);
  vr_map_free(&cache.known);
  vr_names_free(&names);
  vr_projection_free(&projection);
  vr_columns_free(&columns);
  return status != VR_READ_DAMAGED || !vr_is_read_failure(error);
}

// The reader that would find the table in this file, or NULL.
static const vr_reader *reader_of(const vr_input *input, vr_table table) {
  if (input->original) return NULL;
  if (input->reader && ((input->reader->report_tables | input->reader->log_tables) & VR_TABLE_BIT(table)))
    return input->reader;
  for (const vr_reader *const *reader = vr_readers(); input->is_log && *reader; reader++)
    if ((*reader)->log_tables & VR_TABLE_BIT(table)) return *reader;
  return NULL;
}

static unsigned form_of(const vr_input *input, const vr_reader *reader) {
  if (reader->report_tables) return strcmp(reader->name, "ctest_xml") == 0 ? OTHER_REPORT : REPORT;
  return vr_named_with(input->shown, ".csv") ? OTHER_REPORT : CONSOLE;
}

// A quick test often takes the same millisecond in its retry, but three different times do not all recur.
static bool has_telling_times(const result *results, size_t count) {
  double seen[3];
  size_t distinct = 0;
  for (size_t i = 0; i < count && distinct < VR_COUNT(seen); i++) {
    bool is_new = results[i].time > 0;
    for (size_t j = 0; j < distinct; j++)
      is_new = is_new && results[i].time != seen[j];
    if (is_new) seen[distinct++] = results[i].time;
  }
  return distinct == VR_COUNT(seen);
}

static bool read_sources(matcher *m, const vr_run *run, vr_error *error) {
  size_t files = 0;
  bool has_report = false;
  for (size_t i = 0; i < run->inputs.count; i++) {
    const vr_reader *reader = reader_of(&run->inputs.items[i], m->table);
    files += reader != NULL;
    has_report = has_report || (reader && reader == run->inputs.items[i].reader);
  }
  for (size_t i = 0; has_report && files > 1 && i < run->inputs.count; i++) {
    const vr_input *input = &run->inputs.items[i];
    const vr_reader *reader = reader_of(input, m->table);
    if (!reader) continue;
    VR_PUSH(m->sources, (source){vr_rank_in_path(input), form_of(input, reader), m->results.count, 0, false});
    if (!scan(m, input, (uint32_t)i, reader, error)) return false;
    source *read = &m->sources.items[m->sources.count - 1];
    read->end = m->results.count;
    read->has_telling_times =
        read->end > read->first && has_telling_times(&m->results.items[read->first], read->end - read->first);
  }
  return true;
}

static int by_name(const void *left, const void *right) {
  const entry *a = left;
  const entry *b = right;
  return a->hash != b->hash ? VR_ORDER(a->hash, b->hash) : VR_ORDER(a->row, b->row);
}

// The place of the first entry that has this name and is of this result or a later one.
static size_t look_up(const matcher *m, vr_text name, result *from) {
  entry wanted = {vr_text_hash(name), from};
  return VR_LOWER_BOUND(i, 0, m->index.count, by_name(&m->index.items[i], &wanted) < 0);
}

static bool has_status(const result *row, const char *status) {
  return row->outcome.kind == VR_TEXT && vr_text_is(vr_text_of(row->outcome), status);
}

static bool has_failed(const result *row) {
  return has_status(row, "failed") || has_status(row, "timeout");
}

// How far the time may be from the true one, since the file rounded it.
static double rounding_of(const matcher *m, const result *row, double time) {
  const double of_six_digits = 5.1e-6;
  const double of_hundredths = 5e6;
  if (m->sources.items[row->source].form != CONSOLE) return time * of_six_digits;
  if (m->table == VR_T_TESTS) return of_hundredths;
  double shown = time / row->unit;
  return row->unit * (shown < 1 ? 0.0005 : shown < 10 ? 0.005 : shown < 100 ? 0.05 : 0.5);
}

static bool is_same_result(const matcher *m, const result *a, const result *b) {
  if (vr_value_order(a->outcome, b->outcome) != 0 && !(has_failed(a) && has_failed(b))) return false;
  if (fabs(a->cpu_time - b->cpu_time) > rounding_of(m, a, a->cpu_time) + rounding_of(m, b, b->cpu_time))
    return false;
  if (a->forms & b->forms)
    return m->sources.items[a->source].has_telling_times && vr_text_equal(a->name, b->name) &&
           vr_text_equal(a->full_name, b->full_name) &&
           (a->time == b->time || (isnan(a->time) && isnan(b->time))) &&
           m->sources.items[a->source].form != CONSOLE && m->sources.items[b->source].form != CONSOLE;
  double excess = isnan(a->time) || isnan(b->time) ? 0 : a->time - b->time;
  double rounding =
      isnan(a->time) || isnan(b->time) ? 0 : rounding_of(m, a, a->time) + rounding_of(m, b, b->time);
  if (vr_text_equal(a->name, b->name)) return fabs(excess) <= rounding;
  // CTest times the whole program, and GoogleTest only the test in it.
  return (vr_text_equal(a->full_name, b->name) && excess <= rounding) ||
         (vr_text_equal(b->full_name, a->name) && -excess <= rounding);
}

// Pairs the row with the first free result of `whole`, from `from` on, that is the same.
static bool pair_by(const matcher *m, result *row, vr_text name, const source *whole, result *from) {
  uint64_t hash = vr_text_hash(name);
  for (size_t at = look_up(m, name, from); at < m->index.count && m->index.items[at].hash == hash; at++) {
    result *other = m->index.items[at].row;
    if (&m->sources.items[other->source] != whole) break;
    if (other->partner || other->repeat.is_repeat || !is_same_result(m, row, other)) continue;
    other->partner = row;
    row->partner = other;
    return true;
  }
  return false;
}

static void merge(const matcher *m, result *row, result *other) {
  bool stays = m->sources.items[row->source].form < m->sources.items[other->source].form;
  result *kept = stays ? row : other;
  result *repeat = stays ? other : row;
  repeat->repeat.is_repeat = true;
  kept->forms |= repeat->forms;
  kept->repeat.has_timed_out |= has_status(repeat, "timeout") || repeat->repeat.has_timed_out;
}

// Merges the results of `part` with those of `whole`, if it has them all.
static void match(const matcher *m, const source *part, const source *whole) {
  if (part == whole || (part->rank >= 0 && whole->rank >= 0 && part->rank != whole->rank)) return;
  result *rows = m->results.items;
  const result *last = NULL;
  size_t end = part->first;
  bool has_all = true;
  for (; has_all && end < part->end; end++) {
    result *row = &rows[end];
    if (row->repeat.is_repeat) continue;
    // Repetitions come in the same order in both files, which spares a search of the earlier ones.
    result *from = last && vr_text_equal(last->name, row->name) ? last->partner : &rows[whole->first];
    has_all = pair_by(m, row, row->name, whole, from) ||
              (row->full_name.len && pair_by(m, row, row->full_name, whole, from));
    last = row;
  }
  for (size_t i = part->first; i < end; i++) {
    result *other = rows[i].partner;
    if (!other) continue;
    if (has_all) merge(m, &rows[i], other);
    rows[i].partner = other->partner = NULL;
  }
}

// Only a file that has a result of this name can hold all of `part`.
static void match_by(const matcher *m, const source *part, const result *first, vr_text name) {
  uint64_t hash = vr_text_hash(name);
  for (size_t at = look_up(m, name, m->results.items);
       !first->repeat.is_repeat && at < m->index.count && m->index.items[at].hash == hash;) {
    const source *whole = &m->sources.items[m->index.items[at].row->source];
    match(m, part, whole);
    at = look_up(m, name, m->results.items + whole->end);
  }
}

static void match_sources(matcher *m) {
  for (size_t i = 0; i < m->results.count; i++) {
    result *row = &m->results.items[i];
    VR_PUSH(m->index, (entry){vr_text_hash(row->name), row});
    if (row->full_name.len) VR_PUSH(m->index, (entry){vr_text_hash(row->full_name), row});
  }
  vr_sort(m->index.items, m->index.count, sizeof(entry), by_name);
  for (size_t i = 0; i < m->sources.count; i++) {
    const source *part = &m->sources.items[i];
    size_t at = part->first;
    while (at < part->end && m->results.items[at].repeat.is_repeat)
      at++;
    if (at == part->end) continue;
    const result *first = &m->results.items[at];
    match_by(m, part, first, first->name);
    if (first->full_name.len) match_by(m, part, first, first->full_name);
  }
}

static int by_place(const void *left, const void *right) {
  const vr_repeat *a = left;
  const vr_repeat *b = right;
  if (a->file != b->file) return VR_ORDER(a->file, b->file);
  if (a->table != b->table) return VR_ORDER(a->table, b->table);
  return a->mark.record != b->mark.record ? VR_ORDER(a->mark.record, b->mark.record)
                                          : VR_ORDER(a->mark.repeat, b->mark.repeat);
}

bool vr_find_repeats(const vr_run *run, const vr_projection *projection, vr_repeats *repeats,
                     vr_error *error) {
  static const vr_table tables[] = {VR_T_TESTS, VR_T_BENCHMARKS};
  bool ok = true;
  for (size_t i = 0; ok && i < VR_COUNT(tables); i++) {
    if (!projection->tables[tables[i]].columns.fields) continue;
    matcher m = {.table = tables[i]};
    ok = read_sources(&m, run, error);
    if (ok) match_sources(&m);
    for (size_t j = 0; j < m.results.count; j++) {
      vr_repeat repeat = m.results.items[j].repeat;
      if (repeat.is_repeat || repeat.has_timed_out) VR_PUSH(*repeats, repeat);
    }
    free(m.sources.items);
    free(m.results.items);
    free(m.index.items);
    vr_arena_free(&m.arena);
  }
  vr_sort(repeats->items, repeats->count, sizeof(vr_repeat), by_place);
  return ok;
}

static vr_repeat fate_of(const vr_repeats *repeats, const vr_batch *batch, size_t row) {
  vr_repeat wanted = {.file = batch->file, .table = batch->table, .mark = batch->positions[row]};
  const vr_repeat *found =
      repeats->count ? bsearch(&wanted, repeats->items, repeats->count, sizeof wanted, by_place) : NULL;
  return found ? *found : wanted;
}

bool vr_is_repeat(const vr_repeats *repeats, const vr_run *run, const vr_batch *batch, size_t row) {
  const vr_input *file = &run->inputs.items[batch->file];
  return (file->original && file->is_log && batch->table != VR_T_FILES) ||
         fate_of(repeats, batch, row).is_repeat;
}

void vr_settle_statuses(const vr_repeats *repeats, const vr_batch *batch) {
  if (batch->table != VR_T_TESTS || !(batch->layout->fields & VR_F(STATUS))) return;
  for (size_t row = 0; row < batch->count; row++) {
    vr_value *status = vr_batch_cell(batch, row, VR_F_STATUS);
    if (fate_of(repeats, batch, row).has_timed_out) *status = vr_lasting(vr_string(VR_TEXT_OF("timeout")));
    // An interned text would lose the mark when its row is spooled for a later pass.
    if (status->kind == VR_TEXT) status->flags = (status->flags & ~VR_INTERNED) | VR_TEST_STATUS;
  }
}

bool vr_chooses_by_file(const vr_pack *pack, const vr_query *query) {
  vr_field_usage need = {0};
  for (size_t i = 0; i < query->stages.count; i++)
    vr_field_usage_add_stage(&need, pack, vr_query_stage(pack, query, i));
  bool reads_file = (need.row.fields & VR_F(FILE)) != 0;
  vr_field_usage_free(&need);
  return reads_file;
}

// Finds the causes of offenders by reading their files a second time, so that a run which passes pays
// nothing.
//
// The call tree of a whole trace can take hundreds of megabytes, but a row's cause depends only on the rows
// that are open at one *instant*: when it starts, or for a GPU row when its launch does. So the calls and
// markers go to a spool, which is replayed to narrow them down:
//
//   1. The launch of each GPU offender gives its instant.
//   2. The rows that are open at an instant give the steps, and the sequence numbers of backward operators.
//   3. The forward operators with those numbers add their own instants, since the module is theirs.
//   4. The rows that are open at any instant make a small call tree, which gives the causes.
#include "runtime/reports/gather/causes.h"

#include "base/lower_bound.h"
#include "model/apis.h"
#include "runtime/aggregates/ranges.h"
#include "runtime/relations/python_frames.h"
#include "runtime/vm/patterns.h"

#define CAUSE_FIELDS (VR_F(OP) | VR_F(MODULE) | VR_F(FRAME))
#define TIMES (VR_F(START) | VR_F(END))

// A number by which the rows of one process are looked up: a record, a time, a correlation and so on.
typedef struct {
  int64_t process, number;
  struct offender *offender; // may be NULL
} lookup_key;

typedef VR_ARRAY(lookup_key) lookup;

typedef struct offender {
  vr_example_row *example;
  const vr_loop_marker *loop;
  bool is_on_host;    // it or its launch was found among the calls, markers and allocations
  bool is_idle;       // it has the cause of the row that ends it, but the step in which it begins itself
  vr_row_key host;    // that row; or else only the offender's own start
  int64_t step_start; // of the marker that `example` names as its step
  bool is_in_loop;    // that marker is the loop's
} offender;

typedef struct {
  vr_traces *traces;
  vr_trace *trace;
  vr_arena *arena; // the report's
  vr_value step_pattern;
  VR_ARRAY(offender) offenders;
  lookup records, correlations, instants, sequences;
  VR_ARRAY(vr_range) steps;
  vr_spool host_rows, open_rows;
  vr_layout layouts[VR_TABLE_COUNT];
  vr_patterns patterns;
  vr_budget budget;
  vr_arena scratch;
} gatherer;

bool vr_has_record_of(const vr_run *run, const vr_example_row *example, const vr_row_key *key) {
  if (key->record != example->record_number) return false;
  vr_buffer record = {0};
  vr_buffer_printf(&record, "%s %lld", key->noun, (long long)key->record);
  bool is_same = vr_text_equal(vr_buffer_text(&record), example->record) &&
                 vr_text_is(example->file, run->inputs.items[key->file].shown);
  vr_buffer_free(&record);
  return is_same;
}

static int by_number(const void *left, const void *right) {
  const lookup_key *a = left, *b = right;
  return a->process != b->process ? VR_ORDER(a->process, b->process) : VR_ORDER(a->number, b->number);
}

static void sort_keys(lookup *keys) {
  vr_sort(keys->items, keys->count, sizeof(lookup_key), by_number);
}

// The key at this index, if it is of the process and its number is at most `most`; otherwise NULL.
static const lookup_key *key_up_to(const lookup *keys, size_t at, int64_t process, int64_t most) {
  bool fits = at < keys->count && keys->items[at].process == process && keys->items[at].number <= most;
  return fits ? &keys->items[at] : NULL;
}

// The index of the first key that does not come before this one, by binary search.
static size_t first_from(const lookup *keys, int64_t process, int64_t least) {
  const lookup_key wanted = {process, least, NULL};
  return VR_LOWER_BOUND(i, 0, keys->count, by_number(&keys->items[i], &wanted) < 0);
}

// Loops over the keys of a process whose numbers lie from `least` to `most`.
#define FOR_KEYS(key, keys, process, least, most)                                                     \
  for (const lookup_key *key = key_up_to(keys, first_from(keys, process, least), process, most); key; \
       key = key_up_to(keys, (size_t)(key - (keys)->items) + 1, process, most))

static int64_t end_of(const vr_batch *batch, size_t row) {
  vr_value end = *vr_batch_cell(batch, row, VR_F_END);
  return vr_is_integer(end) && !(end.flags & VR_ABOVE_INT64) ? end.i : VR_NO_END;
}

static vr_text lasting_text(vr_arena *arena, vr_value value) {
  return value.kind == VR_TEXT ? vr_text_copy(arena, vr_text_of(value)) : VR_TEXT_OF("");
}

static bool matches_step(gatherer *self, vr_value name) {
  return name.kind == VR_TEXT && vr_is_true(vr_patterns_match(&self->patterns, &self->budget, &self->scratch,
                                                              name, self->step_pattern));
}

// As in std/steps, the pattern may match the category of JAX's steps in place of a marker's name.
static bool is_step(gatherer *self, const vr_batch *markers, size_t row) {
  vr_value category = *vr_batch_cell(markers, row, VR_F_CATEGORY);
  bool is_of_jax = category.kind == VR_TEXT && vr_text_is(vr_text_of(category), VR_JAX_STEP);
  return matches_step(self, *vr_batch_cell(markers, row, VR_F_NAME)) ||
         (is_of_jax && matches_step(self, category));
}

// A GPU row of XLA's names its operator itself, which its launch may not.
static void take_own_operator(gatherer *self, vr_cause *cause, vr_value name) {
  if (name.kind != VR_TEXT) return;
  name = vr_string(lasting_text(self->arena, name));
  cause->operators = vr_list(vr_arena_copy(self->arena, &name, sizeof name), 1);
}

// An idle interval has the record of the GPU row that ends it, and takes that row's cause.
static void meet_offender(gatherer *self, offender *it, const vr_batch *batch, size_t row) {
  vr_row_key key = vr_key_of(batch, row);
  int64_t duration = 0;
  bool is_itself = key.start == it->example->start;
  if (!is_itself && vr_tree_relation.reads[batch->table]) return;
  it->is_idle = !is_itself;
  if (is_itself && end_of(batch, row) != VR_NO_END &&
      !__builtin_sub_overflow(end_of(batch, row), key.start, &duration))
    it->example->cause.duration = vr_integer(VR_DURATION, duration);
  if (!vr_tree_relation.reads[batch->table])
    take_own_operator(self, &it->example->cause, *vr_batch_cell(batch, row, VR_F_OP_NAME));
  if (vr_tree_relation.reads[batch->table]) {
    it->host = key;
    it->is_on_host = true;
  } else if (vr_is_correlation(*vr_batch_cell(batch, row, VR_F_CORRELATION))) {
    VR_PUSH(self->correlations,
            (lookup_key){key.process, vr_batch_cell(batch, row, VR_F_CORRELATION)->i, it});
  }
}

static void take_batch(void *context, vr_batch *batch) {
  gatherer *self = context;
  if (vr_trace_of_batch(self->traces, batch) != self->trace || batch->repeats_kernels) return;
  if (!key_up_to(&self->records, first_from(&self->records, batch->process, INT64_MIN), batch->process,
                 INT64_MAX))
    return;
  bool is_timed[VR_BATCH_ROWS];
  for (size_t row = 0; row < batch->count; row++) {
    vr_row_key key = vr_key_of(batch, row);
    is_timed[row] = key.start != INT64_MAX;
    FOR_KEYS(wanted, &self->records, key.process, key.record, key.record) {
      if (vr_has_record_of(self->traces->run, wanted->offender->example, &key))
        meet_offender(self, wanted->offender, batch, row);
    }
    if (batch->table == VR_T_MARKERS && is_timed[row] && is_step(self, batch, row))
      VR_PUSH(self->steps, (vr_range){key.process, key.start, end_of(batch, row)});
  }
  if (!vr_tree_relation.reads[batch->table]) return;
  if (!self->layouts[batch->table].width) self->layouts[batch->table] = *batch->layout;
  vr_spool_add(&self->host_rows, self->trace->spill, batch, is_timed, &self->layouts[batch->table]);
}

static bool has_offender(const gatherer *self, size_t input) {
  const vr_reader *reader = self->traces->run->inputs.items[input].reader;
  const vr_file_processes *entry = &self->traces->files[input];
  for (size_t i = 0; reader && reader->format == self->trace->format && i < entry->count; i++) {
    int64_t process = entry->numbers[i].process;
    if (key_up_to(&self->records, first_from(&self->records, process, INT64_MIN), process, INT64_MAX))
      return true;
  }
  return false;
}

static bool scan(gatherer *self) {
  vr_traces *traces = self->traces;
  vr_trace *trace = self->trace;
  vr_traces_rewind(traces);
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++) {
    vr_fields reads = vr_tree_relation.reads[table];
    trace->spooled[table] = reads ? vr_layout_of(CAUSE_FIELDS) : (vr_layout){0};
    if (reads) vr_projection_add(&trace->projection, table, &(vr_columns){.fields = CAUSE_FIELDS});
  }
  vr_projection_add(&trace->projection, VR_T_CALLS, &(vr_columns){.fields = VR_F(CORRELATION)});
  vr_projection_add_records(&trace->projection, VR_T_GPU,
                            &(vr_columns){.fields = TIMES | VR_F(CORRELATION) | VR_F(OP_NAME)});
  vr_projection_add(&trace->projection, VR_T_MARKERS, &(vr_columns){.fields = VR_F(CATEGORY)});
  vr_relations_start(trace, CAUSE_FIELDS, &(vr_columns){.fields = VR_F(NAME) | VR_F(OP)});
  vr_name_cache cache = {.shared = &traces->names};
  vr_scan_target target = {&cache, take_batch, self, NULL};
  vr_error ignored;
  bool ok = true;
  for (size_t i = 0; ok && i < traces->run->inputs.count; i++)
    ok = !has_offender(self, i) || vr_traces_scan(traces, i, &target, &ignored) == VR_READ_OK;
  vr_map_free(&cache.known);
  return ok;
}

static bool replay(gatherer *self, const vr_spool *spool, void (*visit)(gatherer *, vr_batch *)) {
  vr_error ignored;
  bool ok = true;
  for (size_t block = 0; ok && block < spool->blocks.count; block++) {
    vr_batch batch;
    ok = vr_spool_read(spool, block, &self->scratch, &batch, &ignored);
    if (ok) visit(self, &batch);
    vr_arena_reset(&self->scratch);
  }
  return ok;
}

// As for `launch`, of the calls that share a correlation the first is the launch.
static void find_launches(gatherer *self, vr_batch *batch) {
  for (size_t row = 0; batch->table == VR_T_CALLS && row < batch->count; row++) {
    vr_value correlation = *vr_batch_cell(batch, row, VR_F_CORRELATION);
    if (!vr_is_correlation(correlation)) continue;
    vr_row_key key = vr_key_of(batch, row);
    FOR_KEYS(wanted, &self->correlations, key.process, correlation.i, correlation.i) {
      offender *it = wanted->offender;
      if (!it->is_on_host || vr_row_key_order(&key, &it->host) < 0) it->host = key;
      it->is_on_host = true;
    }
  }
}

// Leaves the steps sorted, less those inside another, which are part of it.
static void order_steps(gatherer *self) {
  vr_range *steps = self->steps.items;
  vr_sort(steps, self->steps.count, sizeof *steps, vr_range_order);
  size_t kept = 0;
  for (size_t i = 0; i < self->steps.count; i++) {
    vr_range *last = kept && steps[kept - 1].process == steps[i].process ? &steps[kept - 1] : NULL;
    if (last && last->start == steps[i].start && last->end < steps[i].end) last->end = steps[i].end;
    if (!last || steps[i].end > last->end) steps[kept++] = steps[i];
  }
  self->steps.count = kept;
}

static int64_t number_of_step(const gatherer *self, int64_t process, int64_t start) {
  vr_value steps = vr_ranges(self->steps.items, self->steps.count);
  return 1 + (int64_t)(vr_ranges_before(steps, (vr_range){process, start, start}) -
                       vr_ranges_before(steps, (vr_range){process, INT64_MIN, INT64_MIN}));
}

// A marker that numbers itself, as "ProfilerStep#6" does, keeps its number, which is what a viewer shows.
static vr_text name_step(gatherer *self, vr_value name, bool is_a_step, int64_t number) {
  vr_text text = vr_text_of(name);
  size_t digits = text.len;
  while (digits && vr_is_digit(text.ptr[digits - 1]))
    digits--;
  bool has_number = digits && digits < text.len && text.ptr[digits - 1] == '#';
  if (!is_a_step)
    return has_number ? vr_text_copy(self->arena, text)
                      : vr_text_format(self->arena, "%.*s #%lld", VR_SHOW(text), (long long)number);
  return has_number ? vr_text_format(self->arena, "step %.*s", VR_SHOW(vr_text_slice(text, digits, text.len)))
                    : vr_text_format(self->arena, "step %lld", (long long)number);
}

// The loop's own marker wins, and then the outermost step.
static void offer_step(gatherer *self, offender *it, vr_value name, bool is_a_step, int64_t start) {
  vr_cause *cause = &it->example->cause;
  int64_t offset = 0;
  if (name.kind != VR_TEXT || it->is_in_loop || __builtin_sub_overflow(it->example->start, start, &offset))
    return;
  it->is_in_loop =
      it->loop->number && it->loop->start == start && vr_text_equal(it->loop->name, vr_text_of(name));
  if (!it->is_in_loop && ((cause->step.len && it->step_start <= start) || !is_a_step)) return;
  it->step_start = start;
  cause->into_step = offset;
  cause->step =
      name_step(self, name, is_a_step,
                it->is_in_loop ? it->loop->number : number_of_step(self, it->example->process, start));
}

static vr_sequence sequence_at(const vr_batch *batch, size_t row) {
  return batch->table == VR_T_CALLS ? vr_sequence_of(*vr_batch_cell(batch, row, VR_F_ARGS))
                                    : (vr_sequence){.number = -1};
}

static bool is_open_at_an_instant(const gatherer *self, const vr_batch *batch, size_t row) {
  int64_t start = vr_key_of(batch, row).start, end = end_of(batch, row);
  return key_up_to(&self->instants, first_from(&self->instants, batch->process, start), batch->process,
                   end < start ? start : end);
}

static void find_steps_and_sequences(gatherer *self, vr_batch *batch) {
  for (size_t row = 0; row < batch->count; row++) {
    if (!is_open_at_an_instant(self, batch, row)) continue;
    vr_sequence sequence = sequence_at(batch, row);
    if (sequence.number >= 0 && sequence.is_backward)
      VR_PUSH(self->sequences, (lookup_key){batch->process, sequence.number, NULL});
    int64_t start = vr_key_of(batch, row).start, end = end_of(batch, row);
    if (batch->table != VR_T_MARKERS || end <= start) continue;
    FOR_KEYS(instant, &self->instants, batch->process, start, end - 1) {
      offender *it = instant->offender;
      if (!it->is_idle || instant->number == it->example->start)
        offer_step(self, it, *vr_batch_cell(batch, row, VR_F_NAME), is_step(self, batch, row), start);
    }
  }
}

static void find_forward_operators(gatherer *self, vr_batch *batch) {
  for (size_t row = 0; row < batch->count; row++) {
    vr_sequence sequence = sequence_at(batch, row);
    size_t at = first_from(&self->sequences, batch->process, sequence.number);
    if (!sequence.is_backward && key_up_to(&self->sequences, at, batch->process, sequence.number))
      VR_PUSH(self->instants, (lookup_key){batch->process, vr_key_of(batch, row).start, NULL});
  }
}

static void keep_open_rows(gatherer *self, vr_batch *batch) {
  bool is_open[VR_BATCH_ROWS];
  for (size_t row = 0; row < batch->count; row++)
    is_open[row] = is_open_at_an_instant(self, batch, row);
  vr_spool_add(&self->open_rows, self->trace->spill, batch, is_open, &self->layouts[batch->table]);
}

static void add_to_tree(gatherer *self, vr_batch *batch) {
  vr_relations_collect(self->trace->relations, batch);
}

// Follows `op` outwards. Operators that never ended would nest without limit, so only so many are listed.
static vr_value operators_round(gatherer *self, vr_value op) {
  enum { MOST_OPERATORS = 32 };
  const vr_layout *layout = &self->trace->relations->linked_layout;
  vr_value names[MOST_OPERATORS];
  size_t first = MOST_OPERATORS;
  for (; first && op.kind == VR_LIST; op = op.items[layout->cell[VR_F_OP]])
    names[--first] = vr_string(lasting_text(self->arena, op.items[layout->cell[VR_F_NAME]]));
  size_t count = MOST_OPERATORS - first;
  return vr_list(vr_arena_copy(self->arena, names + first, count * sizeof *names), count);
}

static void read_causes(gatherer *self, vr_batch *batch) {
  vr_relations_fill(self->trace->relations, batch, &self->scratch);
  for (size_t row = 0; row < batch->count; row++) {
    vr_row_key key = vr_key_of(batch, row);
    FOR_KEYS(instant, &self->instants, key.process, key.start, key.start) {
      offender *it = instant->offender;
      if (!it || !it->is_on_host || vr_row_key_order(&key, &it->host) != 0) continue;
      vr_cause *cause = &it->example->cause;
      if (!vr_item_count(cause->operators))
        cause->operators = operators_round(self, *vr_batch_cell(batch, row, VR_F_OP));
      cause->module = lasting_text(self->arena, *vr_batch_cell(batch, row, VR_F_MODULE));
      cause->frame = lasting_text(self->arena, *vr_batch_cell(batch, row, VR_F_FRAME));
    }
  }
}

static bool find_causes(gatherer *self) {
  offender *first = self->offenders.items, *end = first + self->offenders.count;
  for (offender *it = first; it < end; it++)
    VR_PUSH(self->records, (lookup_key){it->example->process, it->example->record_number, it});
  sort_keys(&self->records);
  if (!scan(self)) return false;
  sort_keys(&self->correlations);
  if (self->correlations.count && !replay(self, &self->host_rows, find_launches)) return false;
  for (offender *it = first; it < end; it++) {
    VR_PUSH(self->instants, (lookup_key){it->example->process, it->host.start, it});
    if (it->is_idle) VR_PUSH(self->instants, (lookup_key){it->example->process, it->example->start, it});
  }
  sort_keys(&self->instants);
  order_steps(self);
  if (!replay(self, &self->host_rows, find_steps_and_sequences)) return false;
  sort_keys(&self->sequences);
  if (self->sequences.count && !replay(self, &self->host_rows, find_forward_operators)) return false;
  sort_keys(&self->instants);
  vr_error ignored;
  return replay(self, &self->host_rows, keep_open_rows) && replay(self, &self->open_rows, add_to_tree) &&
         vr_relations_build(self->trace->relations, self->traces->run, &ignored) &&
         replay(self, &self->open_rows, read_causes);
}

static void list_offenders(gatherer *self, const vr_outcome *outcome) {
  for (const vr_finding *it = outcome->findings; it < outcome->findings + outcome->finding_count; it++)
    for (size_t i = 0; it->format == self->trace->format && i < it->example_count; i++)
      if (it->examples[i].is_timed)
        VR_PUSH(self->offenders, (offender){.example = (vr_example_row *)&it->examples[i],
                                            .loop = &it->loop_marker,
                                            .host.start = it->examples[i].start});
}

// The verdict stands, so this is no error. But a row without a cause must not seem to have none.
static void say_causes_are_unknown(const gatherer *self, const vr_outcome *outcome) {
  for (size_t i = 0; i < outcome->finding_count; i++) {
    vr_finding *it = (vr_finding *)&outcome->findings[i];
    if (it->format == self->trace->format && vr_has_timed_offender(it))
      it->summary = vr_text_format(self->arena, "%.*s (causes unknown: a second reading of the trace failed)",
                                   VR_SHOW(it->summary));
  }
}

static void free_gatherer(gatherer *self) {
  if (self->trace->relations) vr_relations_free(self->trace);
  free(self->offenders.items);
  free(self->records.items);
  free(self->correlations.items);
  free(self->instants.items);
  free(self->sequences.items);
  free(self->steps.items);
  vr_spool_free(&self->host_rows);
  vr_spool_free(&self->open_rows);
  vr_patterns_free(&self->patterns);
  vr_arena_free(&self->scratch);
}

void vr_gather_causes(vr_traces *traces, vr_value steps, vr_report *report, size_t first) {
  for (unsigned format = VR_FORMAT_NONE + 1; format < VR_FORMAT_COUNT; format++) {
    gatherer self = {.traces = traces,
                     .trace = &traces->by_format[format],
                     .arena = &report->arena,
                     .step_pattern = steps};
    for (size_t i = first; i < report->outcomes.count; i++)
      list_offenders(&self, &report->outcomes.items[i]);
    if (self.offenders.count && !find_causes(&self))
      for (size_t i = first; i < report->outcomes.count; i++)
        say_causes_are_unknown(&self, &report->outcomes.items[i]);
    free_gatherer(&self);
  }
}

// Watches a run's rows go by: once to count what there is, and once to list the rows of chosen operations.
#include "authoring/mutate/survey.h"

#include "authoring/generate/evaluate.h"
#include "authoring/generate/literals.h"
#include "authoring/generate/noise.h"
#include "authoring/mutate/dtypes.h"
#include "base/lower_bound.h"
#include "model/apis.h"
#include "runtime/sink/editor.h"

#include <pthread.h>

// The other arguments of a GPU row repeat its fields, or are the profiler's own sums.
#define MESSAGE_SIZE "/(?i)nelems|group size/"
// Arguments with these keys are enum values, which it makes no sense to double.
#define ENUMERATION "/(?i)(kind|operation)$/"

typedef struct {
  vr_run_survey *survey;
  pthread_mutex_t lock; // over the instances, while they are being listed
  vr_noise noise;
  vr_regex *step, *message_size, *enumeration;
} surveyor;

static bool is_same_operation(const void *item, const void *key) {
  const vr_surveyed_operation *a = item, *b = key;
  return a->table == b->table && vr_text_equal(a->name, b->name);
}

static uint64_t hash_of(const vr_edited_row *row) {
  return vr_hash_mix(vr_text_hash(vr_text_of(row->fields[VR_F_NAME])), row->table);
}

static vr_surveyed_operation *find_operation(const vr_run_survey *survey, const vr_edited_row *row) {
  vr_surveyed_operation wanted = {.table = row->table, .name = vr_text_of(row->fields[VR_F_NAME])};
  return vr_map_find(&survey->by_name, hash_of(row), is_same_operation, &wanted);
}

// As in std/steps, the regex may match the category of JAX's steps in place of a marker's name.
static bool is_step(const surveyor *self, const vr_edited_row *marker) {
  vr_value category = marker->fields[VR_F_CATEGORY];
  bool is_of_jax = category.kind == VR_TEXT && vr_text_is(vr_text_of(category), VR_JAX_STEP);
  return vr_regex_finds(self->step, vr_text_of(marker->fields[VR_F_NAME])) ||
         (is_of_jax && vr_regex_finds(self->step, vr_text_of(category)));
}

static vr_surveyed_operation *add_operation(surveyor *self, const vr_edited_row *row) {
  vr_run_survey *survey = self->survey;
  vr_surveyed_operation *operation = VR_NEW(&survey->arena, vr_surveyed_operation);
  operation->table = row->table;
  operation->name = vr_text_copy(&survey->arena, vr_text_of(row->fields[VR_F_NAME]));
  operation->is_noise = row->table == VR_T_CALLS && vr_is_noise_call(&self->noise, operation->name);
  operation->is_step = row->table == VR_T_MARKERS && is_step(self, row);
  vr_map_add(&survey->by_name, hash_of(row), operation);
  VR_PUSH(survey->operations, operation);
  return operation;
}

static bool is_quantity(const surveyor *self, vr_text key, vr_value value) {
  vr_value stable = value.kind == VR_TEXT ? vr_stable_value(&self->noise, key, value) : vr_missing();
  return stable.kind == VR_INT && vr_wide_of(stable) >= 0;
}

static vr_surveyed_argument *argument_of(surveyor *self, vr_surveyed_operation *operation, vr_text key) {
  for (size_t i = 0; i < operation->arguments.count; i++)
    if (vr_text_equal(operation->arguments.items[i].key, key)) return &operation->arguments.items[i];
  bool is_identifier = operation->table == VR_T_CALLS
                           ? vr_is_noise_key(&self->noise, key) || vr_regex_finds(self->enumeration, key)
                           : !vr_regex_finds(self->message_size, key);
  VR_PUSH(operation->arguments, (vr_surveyed_argument){.key = vr_text_copy(&self->survey->arena, key),
                                                       .is_identifier = is_identifier});
  return &operation->arguments.items[operation->arguments.count - 1];
}

static void note_quantities(surveyor *self, vr_surveyed_operation *operation, const vr_edited_row *row) {
  static const vr_field fields[] = {VR_F_BLOCKS_X, VR_F_WORKGROUP_X, VR_F_BYTES};
  for (size_t i = 0; i < VR_COUNT(fields); i++)
    if (!vr_is_integer(row->fields[fields[i]])) operation->lacks[row->format] |= VR_FIELD_BIT(fields[i]);
  if (row->table != VR_T_CALLS && row->table != VR_T_KERNELS) return;
  vr_value args = row->fields[VR_F_ARGS];
  for (size_t i = 0; i < vr_item_count(args); i += 2)
    if (is_quantity(self, vr_text_of(args.items[i]), args.items[i + 1]))
      argument_of(self, operation, vr_text_of(args.items[i]))->quantities[row->format]++;
}

static void keep_least_text(vr_arena *arena, vr_text *least, vr_value value) {
  if (value.kind == VR_TEXT && value.len && (!least->len || vr_text_compare(vr_text_of(value), *least) < 0))
    *least = vr_text_copy(arena, vr_text_of(value));
}

static void keep_least_number(vr_value *least, vr_value value) {
  if (vr_is_integer(value) && (vr_is_absent(*least) || vr_value_order(value, *least) < 0)) *least = value;
}

static void note_call(vr_run_survey *survey, vr_surveyed_operation *operation, const vr_edited_row *row) {
  vr_surveyed_format *format = &survey->formats[row->format];
  vr_text api = vr_text_of(row->fields[VR_F_API]);
  operation->is_noise |= vr_is_inner_api(api) || vr_text_is(api, "torch");
  keep_least_text(&survey->arena, &operation->api[row->format], row->fields[VR_F_API]);
  if (!vr_text_is(api, "hip") && !vr_text_is(api, "cuda")) return;
  keep_least_text(&survey->arena, &format->api, row->fields[VR_F_API]);
  // The category is to be that of the runtime's calls, not the driver's or the compiler's.
  if (vr_text_starts(operation->name, "hip") || vr_text_starts(operation->name, "cuda"))
    keep_least_text(&survey->arena, &format->call_category, row->fields[VR_F_CATEGORY]);
}

static void note_format(vr_run_survey *survey, const vr_edited_row *row) {
  vr_surveyed_format *format = &survey->formats[row->format];
  vr_value correlation = row->fields[VR_F_CORRELATION];
  if (vr_is_integer(correlation) && correlation.i > format->last_correlation)
    format->last_correlation = correlation.i;
  if (row->table == VR_T_COPIES)
    keep_least_text(&survey->arena, &format->copy_category, row->fields[VR_F_CATEGORY]);
  if (row->table == VR_T_KERNELS || row->table == VR_T_COPIES) {
    keep_least_number(&format->device, row->fields[VR_F_DEVICE]);
    keep_least_number(&format->stream, row->fields[VR_F_STREAM]);
  }
  for (size_t i = format->ranks.count; i > 0; i--)
    if (format->ranks.items[i - 1] == row->rank) return;
  VR_PUSH(format->ranks, row->rank);
}

static vr_instance instance_of(const vr_edited_row *row) {
  const vr_value *fields = row->fields;
  vr_value end = fields[vr_is_integer(fields[VR_F_END]) ? VR_F_END : VR_F_START];
  return (vr_instance){fields[VR_F_START].i, end.i, row->process, fields[VR_F_PID], fields[VR_F_TID],
                       fields[VR_F_DEPTH]};
}

static bool is_watched(const vr_edited_row *row) {
  return row->table <= VR_T_MEMSETS && row->fields[VR_F_NAME].kind == VR_TEXT &&
         vr_is_integer(row->fields[VR_F_START]);
}

static vr_edit count_row(void *context, const vr_edited_row *row) {
  surveyor *self = context;
  if (!is_watched(row)) return VR_EDIT_KEEP;
  vr_surveyed_operation *operation = find_operation(self->survey, row);
  if (!operation) operation = add_operation(self, row);
  int64_t *rank = &operation->rank[row->format];
  *rank = operation->rows[row->format]++ == 0 || *rank == row->rank ? row->rank : -1;
  self->survey->rows++;
  vr_instance instance = instance_of(row);
  if (instance.end > instance.start) operation->time[row->format] += (vr_wide)instance.end - instance.start;
  note_format(self->survey, row);
  if (row->table == VR_T_CALLS) note_call(self->survey, operation, row);
  note_quantities(self, operation, row);
  if (operation->is_step) VR_PUSH(self->survey->formats[row->format].steps, instance);
  return VR_EDIT_KEEP;
}

static void begin_counting(void *context) {
  vr_run_survey_free(((surveyor *)context)->survey);
}

// Reads the run with no rule selected, only so that the editor sees its rows.
static bool scan(const vr_job *job, const vr_run *run, const vr_editor *editor, vr_error *error) {
  bool *none = vr_alloc(job->pack->rules.count + 1, sizeof *none);
  vr_job idle = {
      .pack = job->pack, .params = job->params, .selected = none, .threads = job->threads, .editor = editor};
  vr_report report = {0};
  bool ok = vr_evaluate_run(&idle, run, &report, error);
  vr_report_free(&report);
  free(none);
  return ok;
}

static int in_start_order(const void *left, const void *right) {
  const vr_instance *a = left, *b = right;
  if (a->start != b->start) return VR_ORDER(a->start, b->start);
  if (a->process != b->process) return VR_ORDER(a->process, b->process);
  return a->end != b->end ? VR_ORDER(a->end, b->end) : vr_value_order(a->tid, b->tid);
}

static int by_rank(const void *left, const void *right) {
  return VR_ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static void sort_formats(vr_run_survey *survey) {
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
    vr_surveyed_format *found = &survey->formats[format];
    vr_sort(found->steps.items, found->steps.count, sizeof(vr_instance), in_start_order);
    vr_sort(found->ranks.items, found->ranks.count, sizeof(int64_t), by_rank);
  }
}

static void note_typed_kernels(vr_run_survey *survey, vr_value names) {
  for (size_t i = 0; names.kind == VR_LIST && i < names.len; i++) {
    vr_value fields[VR_FIELD_COUNT] = {[VR_F_NAME] = names.items[i]};
    vr_surveyed_operation *kernel =
        find_operation(survey, &(vr_edited_row){.table = VR_T_KERNELS, .fields = fields});
    if (kernel) kernel->has_typed_operator = true;
  }
}

// A reader may fill a field that its format does not carry, and then no rule can see a change to it.
static const struct {
  vr_table table;
  vr_field field;
} changeable[] = {{VR_T_CALLS, VR_F_ARGS},          {VR_T_KERNELS, VR_F_ARGS}, {VR_T_KERNELS, VR_F_BLOCKS_X},
                  {VR_T_KERNELS, VR_F_WORKGROUP_X}, {VR_T_COPIES, VR_F_BYTES}, {VR_T_MEMSETS, VR_F_BYTES}};

// The expressions that follow one for each changeable field.
enum { RECORDS_COPIES = VR_COUNT(changeable), TYPED_KERNELS };

static bool ask_engine(vr_expressions *expressions, const vr_job *job, const vr_run *run, vr_error *error) {
  for (size_t i = 0; i < VR_COUNT(changeable); i++)
    vr_expressions_add(expressions, "carries(%s, \"%s\")", vr_table_about(changeable[i].table)->name,
                       vr_field_name(changeable[i].field));
  vr_expressions_add(expressions, "recorded(copies)");
  vr_expressions_add(expressions, "names(kernels where text(op.args[\"" VR_INPUT_TYPE
                                  "\"] ?? \"\") ~ /BFloat16|Half|float/)");
  return vr_expressions_evaluate(expressions, run, job->threads, error);
}

static void note_answers(vr_run_survey *survey, const vr_expressions *expressions) {
  for (vr_format format = 0; format < VR_FORMAT_COUNT; format++) {
    note_typed_kernels(survey, vr_expression_value(expressions, TYPED_KERNELS, format));
    survey->formats[format].records_copies =
        vr_is_true(vr_expression_value(expressions, RECORDS_COPIES, format));
    for (size_t i = 0; i < VR_COUNT(changeable); i++)
      if (vr_is_true(vr_expression_value(expressions, i, format)))
        survey->formats[format].changeable[changeable[i].table] |= VR_FIELD_BIT(changeable[i].field);
  }
}

#define INSTANCE_FIELDS (VR_F(NAME) | VR_F(START) | VR_F(END) | VR_F(PID) | VR_F(TID) | VR_F(DEPTH))

bool vr_survey_operations(vr_run_survey *survey, const vr_job *job, const vr_run *run, vr_value step,
                          vr_error *error) {
  surveyor self = {.survey = survey,
                   .noise = vr_noise_open(),
                   .step = vr_is_absent(step) ? NULL : vr_regex_compile(step, NULL, error),
                   .message_size = vr_regex_compile(vr_regex_of_literal(MESSAGE_SIZE), NULL, error),
                   .enumeration = vr_regex_compile(vr_regex_of_literal(ENUMERATION), NULL, error)};
  vr_editor editor = {.context = &self, .begin = begin_counting, .edit = count_row};
  const vr_fields fields = INSTANCE_FIELDS | VR_QUANTITIES | VR_F(CATEGORY) | VR_F(CORRELATION) | VR_F(API) |
                           VR_F(DEVICE) | VR_F(STREAM);
  for (unsigned table = 0; table <= VR_T_MEMSETS; table++) {
    bool with_args = table == VR_T_CALLS || table == VR_T_KERNELS;
    editor.columns[table] =
        (vr_columns){.fields = (fields & vr_table_about(table)->fields) | (with_args ? VR_F(ARGS) : 0),
                     .all_args = with_args};
  }
  // The engine goes first, so that all the threads fill the run's row cache. One thread then counts, which
  // is faster than several that share a lock.
  vr_expressions expressions = {0};
  vr_job alone = *job;
  alone.threads = 1;
  bool ok = ask_engine(&expressions, job, run, error) && scan(&alone, run, &editor, error);
  note_answers(survey, &expressions);
  vr_expressions_free(&expressions);
  survey->step = step;
  sort_formats(survey);
  vr_noise_close(&self.noise);
  vr_regex_free(self.step);
  vr_regex_free(self.message_size);
  vr_regex_free(self.enumeration);
  return ok;
}

static vr_edit list_row(void *context, const vr_edited_row *row) {
  surveyor *self = context;
  vr_surveyed_operation *operation = is_watched(row) ? find_operation(self->survey, row) : NULL;
  if (!operation || !operation->is_chosen) return VR_EDIT_KEEP;
  pthread_mutex_lock(&self->lock);
  VR_PUSH(operation->instances[row->format], instance_of(row));
  pthread_mutex_unlock(&self->lock);
  return VR_EDIT_KEEP;
}

static void begin_listing(void *context) {
  const vr_run_survey *survey = ((surveyor *)context)->survey;
  for (size_t i = 0; i < survey->operations.count; i++)
    for (size_t format = 0; format < VR_FORMAT_COUNT; format++)
      survey->operations.items[i]->instances[format].count = 0;
}

bool vr_survey_instances(vr_run_survey *survey, const vr_job *job, const vr_run *run, vr_error *error) {
  surveyor self = {.survey = survey, .lock = PTHREAD_MUTEX_INITIALIZER};
  vr_editor editor = {.context = &self, .begin = begin_listing, .edit = list_row};
  for (unsigned table = 0; table <= VR_T_MEMSETS; table++)
    editor.columns[table].fields = INSTANCE_FIELDS & vr_table_about(table)->fields;
  bool ok = scan(job, run, &editor, error);
  pthread_mutex_destroy(&self.lock);
  for (size_t i = 0; i < survey->operations.count; i++)
    for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
      vr_instances *instances = &survey->operations.items[i]->instances[format];
      vr_sort(instances->items, instances->count, sizeof(vr_instance), in_start_order);
    }
  return ok;
}

bool vr_survey_operators(vr_surveyed_operation *const *kernels, size_t count, const vr_job *job,
                         const vr_run *run, vr_error *error) {
  vr_expressions expressions = {0};
  for (size_t i = 0; i < count; i++)
    vr_expressions_add(&expressions, "set([op.start, op.end ?? op.start] of kernels where has op and %s)",
                       vr_match_source(&expressions.arena, "name", kernels[i]->name));
  bool ok = vr_expressions_evaluate(&expressions, run, job->threads, error);
  for (size_t i = 0; ok && i < count; i++)
    for (vr_format format = 0; format < VR_FORMAT_COUNT; format++) {
      vr_value times = vr_expression_value(&expressions, i, format);
      for (size_t at = 0; times.kind == VR_LIST && at < times.len; at++)
        VR_PUSH(kernels[i]->operators[format],
                (vr_instance){.start = times.items[at].items[0].i, .end = times.items[at].items[1].i});
    }
  vr_expressions_free(&expressions);
  return ok;
}

void vr_run_survey_free(vr_run_survey *survey) {
  for (size_t i = 0; i < survey->operations.count; i++) {
    free(survey->operations.items[i]->arguments.items);
    for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
      free(survey->operations.items[i]->instances[format].items);
      free(survey->operations.items[i]->operators[format].items);
    }
  }
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
    free(survey->formats[format].steps.items);
    free(survey->formats[format].ranks.items);
  }
  free((void *)survey->operations.items);
  vr_map_free(&survey->by_name);
  vr_arena_free(&survey->arena);
  *survey = (vr_run_survey){0};
}

size_t vr_instance_from(const vr_instances *instances, int64_t start) {
  return VR_LOWER_BOUND(i, 0, instances->count, instances->items[i].start < start);
}

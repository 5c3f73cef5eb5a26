// Injects one fault, by editing rows on their way from the readers to the engine (see runtime/sink/editor.h).
#include "authoring/mutate/dtypes.h"
#include "authoring/mutate/mutation.h"
#include "base/lower_bound.h"
#include "model/number.h"
#include "runtime/sink/editor.h"
#include "runtime/sink/facts.h"

#include <stdatomic.h>

// How far back among the dropped calls to look for one that holds a row, and what an added copy moves.
enum { MOST_OPEN_CALLS = 256, COPIED_BYTES = 1 << 20 };

// Time that a slower kernel puts into its process's timeline, at the moment when it used to end.
typedef struct {
  uint32_t process;
  int64_t at;
  vr_wide total; // with that of the process's earlier delays
} delay;

typedef struct {
  const vr_fault *fault;
  const vr_run_survey *survey;
  atomic_bool has_changed;
  vr_text new_name;                   // of a kernel that is renamed, or gets another dtype
  vr_tables emptied[VR_FORMAT_COUNT]; // the tables, and the apis, that would no longer count as recorded
  VR_ARRAY(vr_text) emptied_apis[VR_FORMAT_COUNT];
  VR_ARRAY(delay) delays[VR_FORMAT_COUNT]; // by process and time
} injection;

static bool has_text(vr_value value, vr_text text) {
  return value.kind == VR_TEXT && vr_text_equal(vr_text_of(value), text);
}

static bool is_at(const vr_edited_row *row, const vr_instance *at) {
  const vr_value *fields = row->fields;
  return at && vr_is_integer(fields[VR_F_START]) && fields[VR_F_START].i == at->start &&
         fields[vr_is_integer(fields[VR_F_END]) ? VR_F_END : VR_F_START].i == at->end;
}

static bool is_the_row(const vr_edited_row *row, const vr_instance *at) {
  return is_at(row, at) && row->process == at->process && row->fields[VR_F_TID].i == at->tid.i;
}

// If this format has another name for the operation, its rows are recognised by their times.
static bool is_target(const vr_fault *fault, const vr_edited_row *row) {
  const vr_surveyed_operation *operation = fault->operation;
  if (row->table != operation->table) return false;
  if (operation->rows[row->format])
    return has_text(row->fields[VR_F_NAME], operation->name) &&
           (fault->hits_all_rows || is_the_row(row, fault->at[row->format]));
  if (!fault->hits_all_rows) return is_at(row, fault->at[fault->format]);
  const vr_instances *all = &operation->instances[fault->format];
  size_t index = vr_instance_from(all, row->fields[VR_F_START].i);
  return index < all->count && is_at(row, &all->items[index]);
}

static bool holds(const vr_instance *call, const vr_edited_row *row) {
  const vr_value *fields = row->fields;
  return call->process == row->process && call->tid.i == fields[VR_F_TID].i &&
         call->start <= fields[VR_F_START].i && fields[VR_F_START].i < call->end &&
         call->depth.i < fields[VR_F_DEPTH].i;
}

// Calls nested in a dropped call move up a level. The engine does not recompute a depth that the file gives,
// so it is adjusted here.
static void raise_from_dropped(const vr_fault *fault, const vr_edited_row *row) {
  vr_value *depth = &row->fields[VR_F_DEPTH];
  if (fault->operation->table != VR_T_CALLS || row->table > VR_T_MARKERS || !vr_is_integer(*depth)) return;
  const vr_instances *calls = &fault->operation->instances[row->format];
  int64_t start = row->fields[VR_F_START].i, levels = 0;
  size_t end = start < INT64_MAX ? vr_instance_from(calls, start + 1) : calls->count;
  for (size_t i = end; fault->hits_all_rows && i > 0 && end - i < MOST_OPEN_CALLS; i--)
    levels += holds(&calls->items[i - 1], row);
  if (fault->at[row->format]) levels = holds(fault->at[row->format], row);
  depth->i -= levels;
}

static bool double_number(vr_value *number) {
  if (!vr_is_integer(*number) || !vr_wide_fits(2 * vr_wide_of(*number))) return false;
  *number = vr_integer(number->kind, number->i ? 2 * vr_wide_of(*number) : 1);
  return true;
}

// Returns the row's own copy of an argument, which may be overwritten, or NULL if it has no such argument.
static vr_value *argument_to_edit(const vr_edited_row *row, vr_text key) {
  vr_value *args = &row->fields[VR_F_ARGS];
  const vr_value *old = args->kind == VR_RECORD ? vr_record_find(*args, key) : NULL;
  if (!old) return NULL;
  vr_value *pairs =
      vr_arena_copy(vr_sink_arena(row->sink), args->items, vr_item_count(*args) * sizeof *pairs);
  vr_value *copy = &pairs[old - args->items];
  *args = vr_record(pairs, args->len);
  return copy;
}

static bool change_argument(const vr_edited_row *row, vr_text key) {
  vr_value *old = argument_to_edit(row, key), number;
  if (!old || old->kind != VR_TEXT || !vr_parse_number(vr_text_of(*old), &number) || !double_number(&number))
    return false;
  *old = vr_string(vr_text_format(vr_sink_arena(row->sink), "%lld", (long long)number.i));
  return true;
}

static bool change(const vr_fault *fault, const vr_edited_row *row) {
  if (fault->field == VR_F_ARGS) return change_argument(row, fault->key);
  if (!double_number(&row->fields[fault->field])) return false;
  if (fault->field != VR_F_BYTES) row->fields[VR_F_GRID_X] = vr_missing();
  return true;
}

static bool swap(vr_value *fields) {
  vr_value start = fields[VR_F_START];
  if (!vr_is_integer(fields[VR_F_END]) || fields[VR_F_END].i == start.i) return false;
  fields[VR_F_START] = fields[VR_F_END];
  fields[VR_F_END] = start;
  fields[VR_F_DURATION] = vr_missing();
  return true;
}

static vr_value name_of(vr_sink *sink, const char *text) {
  return vr_sink_name(sink, vr_text_from(text));
}

// A renamed kernel keeps nothing of its name, since a rule's regex might match any part of it. One of another
// dtype is another kernel even if its name does not spell the type.
static vr_text new_name(const vr_fault *fault, vr_arena *arena) {
  vr_value name = vr_string(fault->operation->name);
  if (fault->kind == VR_FAULT_RENAME)
    return vr_text_from(vr_text_is(vr_text_of(name), "renamed") ? "renamed_again" : "renamed");
  if (vr_widen_dtypes(arena, &name)) return vr_text_of(name);
  return vr_text_format(arena, "%.*s_wide", VR_SHOW(vr_text_of(name)));
}

static void widen_operator(const vr_fault *fault, const vr_edited_row *row) {
  const vr_instances *operators = &fault->operation->operators[row->format];
  size_t index = vr_instance_from(operators, row->fields[VR_F_START].i);
  if (index == operators->count || !is_at(row, &operators->items[index])) return;
  vr_value *types = argument_to_edit(row, VR_TEXT_OF(VR_INPUT_TYPE));
  if (types) vr_widen_dtypes(vr_sink_arena(row->sink), types);
}

static int by_process_and_time(const void *left, const void *right) {
  const delay *a = left, *b = right;
  return a->process != b->process ? VR_ORDER(a->process, b->process) : VR_ORDER(a->at, b->at);
}

static void find_delays(injection *injector, vr_format format) {
  const vr_surveyed_operation *kernel = injector->fault->operation;
  const vr_instances *all = &kernel->instances[kernel->rows[format] ? format : injector->fault->format];
  for (const vr_instance *it = all->items; all->count && it < all->items + all->count; it++)
    if (it->end > it->start)
      VR_PUSH(injector->delays[format], (delay){it->process, it->end, (vr_wide)it->end - it->start});
  delay *delays = injector->delays[format].items;
  vr_sort(delays, injector->delays[format].count, sizeof *delays, by_process_and_time);
  for (size_t i = 1; i < injector->delays[format].count; i++)
    if (delays[i].process == delays[i - 1].process) delays[i].total += delays[i - 1].total;
}

// Returns a time of the row, later by all the delays of its process up to then.
static vr_wide delayed(const injection *injector, const vr_edited_row *row, int64_t time) {
  const delay *delays = injector->delays[row->format].items, moment = {.process = row->process, .at = time};
  size_t count = injector->delays[row->format].count;
  size_t past = VR_LOWER_BOUND(i, 0, count, by_process_and_time(&delays[i], &moment) <= 0);
  return time + (past && delays[past - 1].process == row->process ? delays[past - 1].total : 0);
}

// Everything after a slower kernel moves back, so that streams keep their order and calls their nesting, and
// the step and any wait round it grow. Other GPU rows keep their durations.
static void slow_down(injection *injector, const vr_edited_row *row) {
  vr_value *fields = row->fields;
  if (!vr_is_integer(fields[VR_F_START])) return;
  bool has_end = vr_is_integer(fields[VR_F_END]);
  vr_wide start = delayed(injector, row, fields[VR_F_START].i);
  vr_wide length = has_end ? (vr_wide)fields[VR_F_END].i - fields[VR_F_START].i : 0;
  bool is_slower = length > 0 && is_target(injector->fault, row);
  if (is_slower) length *= 2;
  if (has_end && !(vr_table_about(VR_T_GPU)->members & VR_TABLE_BIT(row->table)))
    length = delayed(injector, row, fields[VR_F_END].i) - start;
  if (start >= INT64_MAX || start + length >= INT64_MAX) return;
  fields[VR_F_START] = vr_integer(VR_DURATION, start);
  if (!has_end) return;
  fields[VR_F_END] = vr_integer(VR_DURATION, start + length);
  fields[VR_F_DURATION] = vr_missing();
  if (is_slower) injector->has_changed = true;
}

static vr_edit edit_operation(injection *injector, const vr_edited_row *row) {
  const vr_fault *fault = injector->fault;
  if (fault->kind == VR_FAULT_SLOW) {
    slow_down(injector, row);
    return VR_EDIT_KEEP;
  }
  bool renames = fault->kind == VR_FAULT_RENAME || fault->kind == VR_FAULT_DTYPE;
  if (fault->kind == VR_FAULT_DTYPE && row->table == VR_T_CALLS) widen_operator(fault, row);
  if (renames && row->table == VR_T_COUNTERS && has_text(row->fields[VR_F_KERNEL], fault->operation->name))
    row->fields[VR_F_KERNEL] = vr_sink_name(row->sink, injector->new_name);
  if (!is_target(fault, row)) {
    if (fault->kind == VR_FAULT_DROP) raise_from_dropped(fault, row);
    return VR_EDIT_KEEP;
  }
  bool has_changed = true;
  if (fault->kind == VR_FAULT_CHANGE) has_changed = change(fault, row);
  if (fault->kind == VR_FAULT_SWAP) has_changed = swap(row->fields);
  if (renames) row->fields[VR_F_NAME] = vr_sink_name(row->sink, injector->new_name);
  if (has_changed) injector->has_changed = true;
  return fault->kind == VR_FAULT_DROP ? VR_EDIT_DROP : VR_EDIT_KEEP;
}

static vr_edit edit(void *context, const vr_edited_row *row) {
  injection *injector = context;
  const vr_fault *fault = injector->fault;
  if (fault->operation) return edit_operation(injector, row);
  bool loses = fault->kind == VR_FAULT_LOSE_RANK;
  if (loses ? row->rank != fault->rank
            : row->table != VR_T_MARKERS || !is_the_row(row, fault->at[row->format]))
    return VR_EDIT_KEEP;
  injector->has_changed = true;
  return loses ? VR_EDIT_DROP : VR_EDIT_KEEP_AND_ADD;
}

// Added rows last a nanosecond, `early` before the step's end, where they disturb no other row's nesting.
static vr_value *begin_row(const injection *injector, vr_sink *sink, vr_format format, vr_table table,
                           int64_t early) {
  const vr_instance *step = injector->fault->at[format];
  vr_value *row = vr_sink_row(sink, table);
  row[VR_F_START] = vr_integer(VR_DURATION, (vr_wide)step->end - early);
  row[VR_F_END] = vr_integer(VR_DURATION, (vr_wide)step->end - early + 1);
  row[VR_F_PID] = step->pid;
  row[VR_F_TID] = step->tid;
  row[VR_F_CORRELATION] = vr_integer(VR_INT, (vr_wide)injector->survey->formats[format].last_correlation + 1);
  if (table == VR_T_CALLS && vr_is_integer(step->depth)) row[VR_F_DEPTH] = vr_int(step->depth.i + 1);
  return row;
}

static void add_call(const injection *injector, vr_sink *sink, vr_format format, const char *verb) {
  const vr_surveyed_format *like = &injector->survey->formats[format];
  vr_value *row = begin_row(injector, sink, format, VR_T_CALLS, 4);
  row[VR_F_NAME] = vr_sink_name(sink, vr_text_format(vr_sink_arena(sink), "%s%s", like->api.ptr, verb));
  row[VR_F_API] = vr_sink_name(sink, like->api);
  row[VR_F_CATEGORY] = vr_sink_name(sink, like->call_category);
  row[VR_F_RETVAL] = vr_int(0);
  vr_sink_emit(sink, VR_T_CALLS, "added row", 1);
}

// Whether the format has its GPU rows from CUPTI, or from a tracer that words them alike.
static bool uses_cupti_names(vr_format format) {
  return format == VR_FORMAT_CHROME || format == VR_FORMAT_NSYS;
}

static void add_copy(const injection *injector, vr_sink *sink, vr_format format) {
  static const char *const names[2][2] = {
      {"MEMORY_COPY_HOST_TO_DEVICE", "MEMORY_COPY_DEVICE_TO_HOST"},
      {"Memcpy HtoD (Pageable -> Device)", "Memcpy DtoH (Device -> Pinned)"}};
  const vr_surveyed_format *like = &injector->survey->formats[format];
  bool to_host = injector->fault->is_to_host;
  vr_value *row = begin_row(injector, sink, format, VR_T_COPIES, 2);
  row[VR_F_NAME] = name_of(sink, names[uses_cupti_names(format)][to_host]);
  row[VR_F_CATEGORY] = vr_sink_name(sink, like->copy_category);
  row[VR_F_DIRECTION] = name_of(sink, to_host ? "d2h" : "h2d");
  row[VR_F_DEVICE] = row[to_host ? VR_F_SOURCE : VR_F_DESTINATION] = vr_int(like->device.i);
  row[VR_F_STREAM] = vr_int(like->stream.i);
  row[VR_F_BYTES] = vr_integer(VR_SIZE, COPIED_BYTES);
  row[VR_F_PAGEABLE] = vr_bool(!to_host);
  vr_sink_emit(sink, VR_T_COPIES, "added row", 2);
}

// An added copy gets a launching call, as a real one has. Otherwise a rule about missing launches would catch
// it for the wrong reason.
static void add(void *context, vr_sink *sink, vr_format format) {
  const injection *injector = context;
  bool is_copy = injector->fault->kind == VR_FAULT_COPY;
  if (injector->survey->formats[format].api.len)
    add_call(injector, sink, format, is_copy ? "MemcpyAsync" : "DeviceSynchronize");
  if (is_copy) add_copy(injector, sink, format);
}

static bool removes(const vr_fault *fault, const vr_surveyed_operation *operation, vr_format format) {
  if (fault->kind == VR_FAULT_LOSE_RANK) return operation->rank[format] == fault->rank;
  return fault->kind == VR_FAULT_DROP && fault->hits_all_rows && fault->operation == operation;
}

static bool keeps_api(const injection *injector, vr_format format, vr_text api) {
  for (size_t i = 0; i < injector->survey->operations.count; i++) {
    const vr_surveyed_operation *operation = injector->survey->operations.items[i];
    if (vr_text_equal(operation->api[format], api) && !removes(injector->fault, operation, format))
      return true;
  }
  return false;
}

static bool keeps_launch(const injection *injector, vr_format format) {
  for (size_t i = 0; i < injector->survey->operations.count; i++) {
    const vr_surveyed_operation *operation = injector->survey->operations.items[i];
    if (vr_is_gpu_api(operation->api[format]) && vr_is_launch(operation->name) &&
        !removes(injector->fault, operation, format))
      return true;
  }
  return false;
}

// A rule may skip what was not recorded, so a table that loses its last row must look as it would in a file.
static void find_emptied(injection *injector, vr_format format) {
  vr_tables removed = 0, kept = 0, on_gpu = vr_table_about(VR_T_GPU)->members;
  for (size_t i = 0; i < injector->survey->operations.count; i++) {
    const vr_surveyed_operation *operation = injector->survey->operations.items[i];
    if (!operation->rows[format]) continue;
    bool is_removed = removes(injector->fault, operation, format);
    *(is_removed ? &removed : &kept) |= VR_TABLE_BIT(operation->table);
    if (is_removed && operation->api[format].len && !keeps_api(injector, format, operation->api[format]))
      VR_PUSH(injector->emptied_apis[format], operation->api[format]);
  }
  // In these formats, any GPU row shows that all three kinds were being traced. But launches without any
  // kernel show that the kernels were lost.
  if (uses_cupti_names(format) && (kept & on_gpu))
    kept |= keeps_launch(injector, format) ? on_gpu & ~VR_TABLE_BIT(VR_T_KERNELS) : on_gpu;
  else if (uses_cupti_names(format) && (removed & on_gpu))
    removed |= on_gpu;
  injector->emptied[format] = removed & ~kept;
}

static bool hides(void *context, vr_format format, vr_table table, vr_text api) {
  const injection *injector = context;
  for (size_t i = 0; i < injector->emptied_apis[format].count; i++)
    if (vr_text_equal(injector->emptied_apis[format].items[i], api)) return true;
  return injector->emptied[format] & VR_TABLE_BIT(table);
}

static bool loses_rank(void *context, int64_t rank) {
  const injection *injector = context;
  return injector->fault->kind == VR_FAULT_LOSE_RANK && injector->fault->rank == rank;
}

static void project_columns(const vr_fault *fault, vr_text *key, vr_columns *columns) {
  const vr_fields identity = VR_F(NAME) | VR_F(START) | VR_F(END) | VR_F(TID);
  if (fault->kind == VR_FAULT_LOSE_RANK) {
    for (unsigned table = 0; table <= VR_T_MEMSETS; table++)
      columns[table].fields = VR_F(RANK);
  } else if (!fault->operation) {
    columns[VR_T_MARKERS].fields = identity;
  } else {
    vr_columns *own = &columns[fault->operation->table];
    own->fields = identity | VR_FIELD_BIT(fault->field);
    own->args.items = key;
    own->args.count = fault->field == VR_F_ARGS;
    if (fault->field == VR_F_WORKGROUP_X) own->fields |= VR_F(BLOCKS_X);
    if (fault->kind == VR_FAULT_DROP && fault->operation->table == VR_T_CALLS)
      columns[VR_T_MARKERS].fields = identity;
    if (fault->kind == VR_FAULT_DTYPE) columns[VR_T_CALLS].fields = identity;
    for (unsigned table = 0; fault->kind == VR_FAULT_SLOW && table <= VR_T_MEMSETS; table++)
      columns[table].fields = identity;
  }
}

bool vr_evaluate_mutant(const vr_mutation *mutation, const vr_fault *fault, const vr_job *job,
                        vr_report *report, bool *has_changed, vr_error *error) {
  injection injector = {.fault = fault, .survey = &mutation->survey};
  vr_editor editor = {.context = &injector, .edit = edit, .add = add, .loses_rank = loses_rank};
  for (vr_format format = 0; format < VR_FORMAT_COUNT; format++) {
    find_emptied(&injector, format);
    if (injector.emptied[format] || injector.emptied_apis[format].count) editor.hides = hides;
    if (fault->kind == VR_FAULT_SLOW) find_delays(&injector, format);
  }
  if (fault->kind == VR_FAULT_RENAME || fault->kind == VR_FAULT_DTYPE)
    injector.new_name = new_name(fault, &report->arena);
  vr_text key = fault->key;
  project_columns(fault, &key, editor.columns);
  vr_job edited = *job;
  edited.editor = &editor;
  bool ok = vr_evaluate_run(&edited, &mutation->run, report, error);
  *has_changed = injector.has_changed;
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
    free(injector.emptied_apis[format].items);
    free(injector.delays[format].items);
  }
  return ok;
}

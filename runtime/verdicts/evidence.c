// Holds each result against what each process recorded.
//
// A job's ranks are traced one by one, so one may lack a table that the others have. `no copies` would then
// pass without having looked at that rank. So each result is held against every process that takes part in
// the job and that the selection could have kept rows of. If one did not record what the query reads, the
// result has a *gap*, which leaves its check unchecked.
#include "base/utf8.h"
#include "model/print.h"
#include "pack/operators.h"
#include "runtime/aggregates/ranges.h"
#include "runtime/reports/report.h"
#include "runtime/verdicts/answers.h"

static bool is_gpu_api(vr_value api) {
  return api.kind == VR_TEXT && vr_is_gpu_api(vr_text_of(api));
}

// A selection needs each api that it names. One that names several vendors' needs any of them.
static vr_value require_apis(const vr_recording *recording, vr_arena *arena, const char *who,
                             vr_value named) {
  if (named.kind != VR_LIST || named.len == 0)
    return vr_has_gpu_api(recording) ? VR_ALL_WELL
                                     : vr_absent(arena, VR_EMPTY, "%s did not record HIP or CUDA calls", who);
  bool has_vendor = false;
  for (size_t i = 0; i < named.len; i++)
    has_vendor |= is_gpu_api(named.items[i]) && vr_has_api(recording, vr_text_of(named.items[i]));
  for (size_t i = 0; i < named.len; i++) {
    vr_text api = vr_printed(arena, named.items[i], VR_PRINT_PLAIN);
    if (vr_has_api(recording, api) || (has_vendor && is_gpu_api(named.items[i]))) continue;
    vr_suggestion suggestion = {.word = api};
    for (size_t j = 0; j < recording->apis.list.count; j++)
      vr_suggest(&suggestion, vr_text_of(recording->apis.list.items[j]));
    vr_text hint = suggestion.best.len
                       ? vr_text_format(arena, "\ndid you mean \"%s\"?", vr_one_line(arena, suggestion.best))
                       : VR_TEXT_OF("");
    return vr_absent(arena, VR_EMPTY, "%s did not record calls of the api \"%s\"%s", who,
                     vr_one_line(arena, api), hint.ptr);
  }
  return VR_ALL_WELL;
}

// The same for the apis that the calls' names show, where an empty text stands for any vendor's. A trace may
// file such calls under another api, so one call with a name of that kind is evidence enough.
static vr_value require_shown_apis(const vr_recording *recording, vr_arena *arena, const char *who,
                                   vr_value shown) {
  vr_value vendor = vr_missing();
  bool has_vendor = false;
  for (size_t i = 0; i < shown.len; i++) {
    vr_value api = shown.items[i];
    if (api.kind != VR_TEXT) continue;
    bool is_there = api.len ? vr_has_names_of_api(recording, vr_text_of(api)) : vr_has_gpu_api(recording);
    if (!api.len || is_gpu_api(api)) {
      vendor = api;
      has_vendor |= is_there;
    } else if (!is_there) {
      return require_apis(recording, arena, who, vr_list(&api, 1));
    }
  }
  if (has_vendor || vr_is_absent(vendor)) return VR_ALL_WELL;
  return require_apis(recording, arena, who, vr_has_gpu_api(recording) ? vr_list(&vendor, 1) : vr_missing());
}

static vr_value require_table(const vr_recording *recording, vr_arena *arena, const char *who,
                              vr_table table) {
  if (vr_has_table(recording, table)) return VR_ALL_WELL;
  if (table == VR_T_IDLE)
    return vr_absent(arena, VR_EMPTY, "%s did not record `kernels`, which `idle` needs", who);
  if (table == VR_T_LOG) return vr_absent(arena, VR_EMPTY, "the run has no log; add one with --log");
  return vr_absent(arena, VR_EMPTY, "%s did not record `%s`", who, vr_table_about(table)->name);
}

vr_value vr_require_recording(const vr_recording *recording, vr_arena *arena, const char *who, vr_table table,
                              const vr_value *captures) {
  vr_value named = captures[0], shown = captures[1];
  if (shown.kind == VR_LIST && shown.len && (table == VR_T_CALLS || vr_has_table(recording, table))) {
    vr_value verdict = require_shown_apis(recording, arena, who, shown);
    if (vr_is_absent(verdict) || (table == VR_T_CALLS && named.kind != VR_LIST)) return verdict;
  }
  if (table == VR_T_CALLS) return require_apis(recording, arena, who, named);
  for (unsigned member = 0; named.kind == VR_LIST && member < VR_TABLE_COUNT; member++) {
    vr_value kind = vr_string(vr_text_from(vr_table_about(member)->singular));
    if ((vr_table_about(table)->members & VR_TABLE_BIT(member)) && !vr_has_table(recording, member) &&
        vr_is_true(vr_contains(arena, named, kind)))
      return require_table(recording, arena, who, member);
  }
  return require_table(recording, arena, who, table);
}

// The ranges of `during` and `outside` are a query of their own, but only the query that uses them knows
// which ranks it is about. So a process that recorded no such ranges is marked among them, by one that holds
// no time.
static vr_range gap_in_ranges(uint32_t process) {
  return (vr_range){process, INT64_MIN, INT64_MIN};
}

static const vr_range *first_range_of(vr_value ranges, uint32_t process) {
  size_t first = vr_ranges_before(ranges, gap_in_ranges(process));
  return first < ranges.len && ranges.ranges[first].process == process ? &ranges.ranges[first] : NULL;
}

typedef enum { OUT_OF_SCOPE, IN_SCOPE, LACKS_RANGES } scope;

// Whether the stages could keep a row of this process, or else of this file. They are run on a row of which
// nothing more is known, so a condition comes out false only if the rank, the process or the file decides it.
static scope scope_of(vr_scanner *scanner, const vr_bound_query *bound, uint32_t process,
                      const vr_text *file) {
  const vr_query *query = &scanner->pack->queries.items[bound->query];
  const vr_layout *layout = &scanner->plan.queries[bound->query].layout;
  vr_value cells[VR_FIELD_COUNT];
  for (size_t i = 0; i < layout->width; i++)
    cells[i] = vr_textual(VR_EMPTY, VR_TEXT_OF(""));
  const vr_trace *trace = &scanner->traces->by_format[bound->format];
  if (file && (layout->fields & VR_F(FILE))) cells[layout->cell[VR_F_FILE]] = vr_string(*file);
  if (!file && (layout->fields & VR_F(PROCESS))) cells[layout->cell[VR_F_PROCESS]] = vr_int(process);
  if (!file && (layout->fields & VR_F(RANK)))
    cells[layout->cell[VR_F_RANK]] = vr_int(trace->processes.items[process].rank);
  vr_vm *vm = &scanner->workers.items[0]->vm;
  vm->row = (vr_row){.cells = cells, .layout = layout, .table = query->table};
  vm->captures = bound->captures + VR_ORIGIN_CAPTURES;
  scope found = IN_SCOPE;
  for (size_t i = 0; i < query->stages.count; i++) {
    const vr_stage *stage = vr_query_stage(scanner->pack, query, i);
    if (stage->kind == VR_STAGE_DURING || stage->kind == VR_STAGE_OUTSIDE) {
      const vr_range *first = first_range_of(vm->captures[0], process);
      if (!first && stage->kind == VR_STAGE_DURING) return OUT_OF_SCOPE;
      if (first && first->end == INT64_MIN) found = LACKS_RANGES;
    } else if (stage->program != VR_NONE) {
      vr_value truth = vr_vm_run(vm, stage->program);
      if (stage->kind != VR_STAGE_WHERE) truth = vr_compare(&vm->arena, VR_OP_EQ, truth, vm->captures[0]);
      if (vr_is_false(truth)) return OUT_OF_SCOPE;
    }
    vm->captures += stage->captures;
  }
  return found;
}

// That an `every` saw rows is no evidence of the operators that they must not be in.
static bool forbids_operators(const vr_scanner *scanner, const vr_bound_query *bound) {
  if (scanner->pack->queries.items[bound->query].aggregate != VR_AGG_OFFENDERS || !bound->accumulator.rows ||
      !(vr_related_fields_used(&scanner->plan.queries[bound->query].decisive) & VR_F(STACK)))
    return false;
  vr_value apis = bound->captures[1];
  for (size_t i = 0; apis.kind == VR_LIST && i < apis.len; i++)
    if (apis.items[i].kind == VR_TEXT && vr_text_is(vr_text_of(apis.items[i]), "torch")) return true;
  return false;
}

// What no process recorded is no gap: the answer as a whole then says so, unless it has rows all the same.
static vr_value require_process(const vr_scanner *scanner, vr_arena *arena, const vr_bound_query *bound,
                                uint32_t process) {
  const vr_facts *facts = &scanner->traces->by_format[bound->format].facts;
  const vr_recording *own = vr_facts_of_process(facts, process);
  vr_table table = scanner->pack->queries.items[bound->query].table;
  vr_value verdict = vr_require_recording(own, arena, "", table, bound->captures);
  if (vr_is_absent(verdict) &&
      vr_is_absent(vr_require_recording(&facts->recorded, arena, "", table, bound->captures)))
    verdict = bound->accumulator.rows && vr_has_table(&facts->recorded, table)
                  ? require_table(own, arena, "", table)
                  : VR_ALL_WELL;
  vr_value torch = vr_string(VR_TEXT_OF("torch"));
  if (forbids_operators(scanner, bound))
    verdict = vr_worse(verdict, require_shown_apis(own, arena, "", vr_list(&torch, 1)));
  // A union counts as recorded if any of its tables is, which must not hide a rank that lacks the others'
  // kernels.
  bool reads_kernels = vr_table_about(table)->members & VR_TABLE_BIT(VR_T_KERNELS);
  if (reads_kernels && bound->captures[0].kind != VR_LIST && vr_has_table(&facts->recorded, VR_T_KERNELS))
    verdict = vr_worse(verdict, require_table(own, arena, "", VR_T_KERNELS));
  vr_fields related = vr_related_fields_used(&scanner->plan.queries[bound->query].decisive) & ~VR_F(ISSUED);
  for (vr_field field = 0; related && field < VR_FIELD_COUNT; field++)
    for (unsigned needed = VR_TABLE_COUNT; (related & VR_FIELD_BIT(field)) && needed-- > 0;)
      if ((vr_relation_of(field)->needs_recorded & VR_TABLE_BIT(needed)) &&
          vr_has_table(&facts->recorded, needed))
        verdict = vr_worse(verdict,
                           vr_require_recording(own, arena, "", needed, (vr_value[VR_ORIGIN_CAPTURES]){0}));
  vr_fields lacking = related & vr_fields_lacking_in(facts, process);
  for (vr_field field = 0; lacking && !vr_is_absent(verdict) && field < VR_FIELD_COUNT; field++)
    if (lacking & VR_FIELD_BIT(field))
      verdict = vr_absent(arena, VR_EMPTY, " did not record %s, which `%s` needs", vr_requirement_of(field),
                          vr_field_name(field));
  return verdict;
}

static void mark_gaps_in_ranges(vr_scanner *scanner, vr_bound_query *bound, const uint32_t *processes,
                                size_t count) {
  if (bound->result.kind != VR_RANGES) return;
  size_t length = bound->result.len + count;
  vr_range *ranges = VR_NEW_ARRAY(&scanner->bound_queries.arena, vr_range, length);
  for (size_t i = 0; i < length; i++)
    ranges[i] = i < count ? gap_in_ranges(processes[i]) : bound->result.ranges[i - count];
  vr_sort(ranges, length, sizeof *ranges, vr_range_order);
  bound->result = vr_lasting(vr_ranges(ranges, length));
}

static vr_text describe_gap(vr_scanner *scanner, vr_format format, const uint32_t *processes, size_t count,
                            vr_value reason) {
  enum { MAX_NAMED = 8 };
  const vr_traced_process *all = scanner->traces->by_format[format].processes.items;
  vr_buffer out = {0};
  vr_buffer_printf(
      &out, "rank %lld (%s)%.*s", (long long)all[processes[0]].rank,
      vr_one_line(&scanner->bound_queries.arena,
                  vr_text_from(scanner->traces->run->inputs.items[all[processes[0]].file].shown)),
      VR_SHOW(vr_text_of(reason)));
  for (size_t i = 1; i < count && i < MAX_NAMED; i++)
    vr_buffer_printf(&out, "%srank %lld", i == 1 ? "\nalso not looked at: " : ", ",
                     (long long)all[processes[i]].rank);
  if (count > MAX_NAMED) vr_buffer_printf(&out, " and %zu more", count - MAX_NAMED);
  vr_buffer_puts(&out, "\n" VR_GAP_ADVICE);
  return vr_buffer_finish(&out, &scanner->bound_queries.arena);
}

// A binary with only PTX has kernels too, so a check must not pass on the other binaries alone.
static void find_gap_in_code(vr_scanner *scanner, vr_bound_query *bound) {
  const vr_text_set *unread = &scanner->traces->by_format[VR_FORMAT_NONE].facts.unread_code;
  vr_text first = {0}, why = {0};
  size_t count = 0;
  for (size_t i = 0; i < unread->list.count; i++) {
    vr_text entry = vr_text_of(unread->list.items[i]);
    size_t end = (size_t)((const char *)memrchr(entry.ptr, '\n', entry.len) - entry.ptr);
    vr_text file = vr_text_slice(entry, 0, end);
    scanner->workers.items[0]->vm.budget.earned += VR_STEPS_PER_ROW;
    if (scope_of(scanner, bound, 0, &file) == OUT_OF_SCOPE) continue;
    if (count++ && vr_text_compare(file, first) > 0) continue;
    first = file;
    why = vr_text_slice(entry, end + 1, entry.len);
  }
  vr_arena_reset(&scanner->workers.items[0]->vm.arena);
  if (count == 0) return;
  vr_buffer out = {0};
  vr_utf8_printable(&out, first);
  vr_buffer_printf(&out, " %.*s", VR_SHOW(why));
  if (count > 1) vr_buffer_printf(&out, "\nalso not looked at: %zu more", count - 1);
  bound->gap = vr_buffer_finish(&out, &scanner->bound_queries.arena);
}

static void find_gap(vr_scanner *scanner, vr_bound_query *bound) {
  const vr_query *query = &scanner->pack->queries.items[bound->query];
  // The query that uses a cut or keys has the same stages before it, and so finds the same gap.
  bool serves_another = query->aggregate == VR_AGG_CUT || query->lists_keys;
  if (bound->origin || query->table == VR_T_PROCESSES || serves_another) return;
  if (query->table == VR_T_CODE) find_gap_in_code(scanner, bound);
  const vr_trace *trace = &scanner->traces->by_format[bound->format];
  if (query->table == VR_T_CODE || (trace->processes.count < 2 && !forbids_operators(scanner, bound))) return;
  vr_vm *vm = &scanner->workers.items[0]->vm;
  VR_ARRAY(uint32_t) lacking = {0};
  vr_value reason = VR_ALL_WELL;
  bool uses_ranges = false;
  for (size_t i = 0; i < query->stages.count; i++)
    uses_ranges |= vr_query_stage(scanner->pack, query, i)->field != VR_NONE;
  for (uint32_t process = 0; process < trace->processes.count; process++) {
    if (!trace->processes.items[process].takes_part) continue;
    vr_value verdict = require_process(scanner, &vm->arena, bound, process);
    if (!vr_is_absent(verdict) && !uses_ranges) continue;
    vm->budget.earned += VR_STEPS_PER_ROW;
    scope found = scope_of(scanner, bound, process, NULL);
    if (found == LACKS_RANGES)
      verdict = vr_worse(verdict, vr_textual(VR_EMPTY, VR_TEXT_OF(" did not record the ranges to look in")));
    if (found == OUT_OF_SCOPE || !vr_is_absent(verdict)) continue;
    VR_PUSH(lacking, process);
    reason = vr_worse(reason, verdict);
  }
  if (lacking.count && vr_gives_windows(query->aggregate))
    mark_gaps_in_ranges(scanner, bound, lacking.items, lacking.count);
  else if (lacking.count)
    bound->gap = describe_gap(scanner, bound->format, lacking.items, lacking.count, reason);
  free(lacking.items);
  vr_arena_reset(&vm->arena);
}

void vr_find_gaps(vr_scanner *scanner) {
  for (size_t i = 0; i < scanner->in_pass.count; i++)
    find_gap(scanner, scanner->in_pass.items[i]);
}

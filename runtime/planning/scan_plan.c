// Works out each trace's projection from the bytecode of the queries that the selected rules may ask.
#include "runtime/planning/scan_plan.h"

#include "runtime/planning/dead_queries.h"
#include "runtime/relations/partial_tree.h"

bool vr_query_reads(const vr_query *query, vr_format format) {
  if (query->origin != VR_FROM_TABLE) return false;
  if (!vr_table_about(query->table)->traced) return format == VR_FORMAT_NONE;
  return format != VR_FORMAT_NONE && (query->format == VR_FORMAT_NONE || query->format == format);
}

// Whether a stage can run in the first pass, when no capture and no related field is known yet.
static bool is_early(const vr_pack *pack, const vr_stage *stage) {
  vr_field_usage usage = {0};
  vr_field_usage_add_stage(&usage, pack, stage);
  bool early = stage->kind == VR_STAGE_WHERE && stage->captures == 0 && !vr_related_fields_used(&usage);
  vr_field_usage_free(&usage);
  return early;
}

static void plan_query(vr_query_plan *plan, const vr_pack *pack, const vr_query *query) {
  plan->is_used = true;
  plan->must_wait = vr_query_must_wait(pack, query);
  vr_field_usage_add_query(&plan->decisive, pack, query, false);
  vr_field_usage_add_query(&plan->usage, pack, query, true);
  plan->layout = vr_layout_of(plan->usage.row.fields);
  while (plan->early_stages < query->stages.count &&
         is_early(pack, vr_query_stage(pack, query, plan->early_stages)))
    plan->early_stages++;
}

static void number_consumers(vr_scan_plan *plan) {
  size_t waiting = 0;
  for (vr_query_plan *it = plan->queries; it < plan->queries + plan->query_count; it++) {
    if (it->must_wait) it->as_consumer = 1ULL << (waiting++ % VR_QUERY_BITS);
    if (it->must_wait && (it->usage.row.fields & VR_FROM_TREE)) it->as_consumer |= VR_NEEDS_TREE;
  }
}

// Whether a partial call tree will do for the query. It is not worth having for one that takes every call.
static bool suits_partial_tree(const vr_query_plan *plan, const vr_query *query) {
  if ((plan->usage.row.fields & VR_FROM_TREE) && plan->early_stages == 0 && query->table != VR_T_MARKERS)
    return false;
  return vr_partial_tree_gives(query->table, plan->usage.row.fields, plan->usage.linked.fields);
}

// Returns the tables that the queries read, unions being spelt out.
static vr_tables project_queries(const vr_scan_plan *plan, const vr_pack *pack, vr_trace *trace) {
  vr_tables tables = 0;
  vr_fields related = 0;
  vr_columns linked = {0};
  bool is_partial = true;
  memset(trace->spooled, 0, sizeof trace->spooled);
  for (size_t i = 0; i < pack->queries.count; i++) {
    const vr_query *query = &pack->queries.items[i];
    const vr_field_usage *usage = &plan->queries[i].usage;
    if (!plan->queries[i].is_used || !vr_query_reads(query, trace->format)) continue;
    vr_tables members = vr_table_about(query->table)->members;
    tables |= members;
    vr_projection_add(&trace->projection, query->table, &usage->row);
    for (unsigned table = 0; plan->queries[i].must_wait && table < VR_TABLE_COUNT; table++)
      if (members & VR_TABLE_BIT(table))
        trace->spooled[table] = vr_layout_of(trace->spooled[table].fields | usage->row.fields);
    if (trace->format != VR_FORMAT_NONE) related |= vr_related_fields_used(usage);
    vr_columns_add(&linked, &usage->linked);
    is_partial &= suits_partial_tree(&plan->queries[i], query);
  }
  vr_relations_start(trace, related, &linked);
  if (is_partial) vr_make_tree_partial(trace->relations, linked.fields);
  vr_columns_free(&linked);
  return tables;
}

// A reader may say nothing of a table that is not projected, so those of recorded() and carries() must be.
static void project_for_facts(const vr_pack *pack, vr_trace *trace) {
  for (size_t i = 0; i < pack->code.count; i++) {
    const vr_instruction *step = &pack->code.items[i];
    if (!vr_reads_facts(step->op) || vr_table_about(step->a)->traced != (trace->format != VR_FORMAT_NONE))
      continue;
    vr_fields field = step->op == VR_OP_CARRIES ? VR_FIELD_BIT(step->b) : 0;
    vr_projection_add(&trace->projection, step->a, &(vr_columns){.fields = field});
    if (trace->format != VR_FORMAT_NONE)
      vr_relations_project(trace, vr_with_sources(step->a, field) & VR_RELATED);
  }
}

// Only integers and texts are bound, since SQLite would compare any other kind of value by rules of its own.
static void push_filter(vr_scan_plan *plan, const vr_pack *pack, const vr_filter *filter,
                        const vr_value *statics, vr_table_projection *table) {
  vr_value *binds = VR_NEW_ARRAY(&plan->arena, vr_value, filter->binds.count);
  for (size_t i = 0; i < filter->binds.count; i++) {
    binds[i] = statics[vr_pack_link(pack, filter->binds, i)];
    if (binds[i].kind != VR_TEXT && (!vr_is_integer(binds[i]) || (binds[i].flags & VR_ABOVE_INT64))) return;
  }
  *table =
      (vr_table_projection){table->columns, vr_pack_text(pack, filter->where), binds, filter->binds.count};
}

// The kernels that are also copies or memsets must get past any filter on kernels.
static void let_copy_kernels_through(vr_scan_plan *plan, vr_table_projection *kernels, bool reads_others) {
  if (!reads_others)
    *kernels = (vr_table_projection){.columns = kernels->columns, .where = VR_TEXT_OF(VR_COPY_KERNELS_SQL)};
  else if (kernels->where.len)
    kernels->where = vr_text_format(&plan->arena, "(%.*s) OR " VR_COPY_KERNELS_SQL, VR_SHOW(kernels->where));
}

// Which of several processes take part in the job depends on their calls and GPU rows, of which a reader says
// nothing unless they are projected. The filter `0` spares it from sending the rows.
static void project_for_participants(vr_trace *trace) {
  static const vr_table tables[] = {VR_T_CALLS, VR_T_KERNELS, VR_T_COPIES, VR_T_MEMSETS};
  const vr_traced_process *processes = trace->processes.items;
  bool are_distinct_ranks = true;
  for (size_t i = 0; i < trace->processes.count; i++)
    are_distinct_ranks &= processes[i].has_rank && (i == 0 || processes[i].rank > processes[i - 1].rank);
  for (size_t i = 0; trace->processes.count > 1 && !are_distinct_ranks && i < VR_COUNT(tables); i++) {
    if (trace->projection.tables[tables[i]].columns.fields) continue;
    if (!trace->projection.editor) trace->projection.tables[tables[i]].where = VR_TEXT_OF("0");
    vr_projection_add_records(&trace->projection, tables[i], &(vr_columns){0});
  }
}

static void plan_trace(vr_scan_plan *plan, const vr_job *job, const vr_value *statics, vr_trace *trace) {
  const vr_pack *pack = job->pack;
  vr_projection *projection = &trace->projection;
  vr_tables queried = project_queries(plan, pack, trace);
  project_for_facts(pack, trace);
  if (job->editor && trace->format != VR_FORMAT_NONE)
    vr_projection_edit(projection, job->editor, trace->format);
  bool blocks = vr_blocking_project(projection);
  bool may_filter = !job->without_filters && !job->editor && !trace->relations->started.count;
  for (size_t i = 0; may_filter && i < pack->filters.count; i++) {
    const vr_filter *filter = &pack->filters.items[i];
    if (!blocks || filter->table != VR_T_COPIES)
      push_filter(plan, pack, filter, statics, &projection->tables[filter->table]);
  }
  if (may_filter && projection->from_kernels)
    let_copy_kernels_through(plan, &projection->tables[VR_T_KERNELS], queried & VR_TABLE_BIT(VR_T_KERNELS));
  project_for_participants(trace);
}

void vr_scan_plan_open(vr_scan_plan *plan, const vr_job *job, const vr_value *statics, vr_traces *traces) {
  const vr_pack *pack = job->pack;
  *plan = (vr_scan_plan){.traces = traces, .query_count = pack->queries.count};
  plan->queries = VR_NEW_ARRAY(&plan->arena, vr_query_plan, pack->queries.count);
  const bool *is_dead = vr_find_dead_queries(pack, statics, &plan->arena);
  for (size_t i = 0; i < pack->rules.count; i++)
    for (size_t j = 0; (!job->selected || job->selected[i]) && j < pack->rules.items[i].queries.count; j++) {
      uint32_t query = vr_pack_link(pack, pack->rules.items[i].queries, j);
      if (!plan->queries[query].is_used && !is_dead[query])
        plan_query(&plan->queries[query], pack, &pack->queries.items[query]);
    }
  number_consumers(plan);
  for (unsigned format = 0; format < VR_FORMAT_COUNT; format++)
    if (format == VR_FORMAT_NONE || (traces->formats & 1U << format))
      plan_trace(plan, job, statics, &traces->by_format[format]);
}

void vr_scan_plan_free(vr_scan_plan *plan) {
  for (size_t i = 0; i < plan->query_count; i++) {
    vr_field_usage_free(&plan->queries[i].usage);
    vr_field_usage_free(&plan->queries[i].decisive);
  }
  for (unsigned format = 0; format < VR_FORMAT_COUNT; format++)
    if (plan->traces->by_format[format].relations) vr_relations_free(&plan->traces->by_format[format]);
  vr_arena_free(&plan->arena);
}

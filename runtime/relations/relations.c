// Starts the relations that a trace needs, and takes each through its three steps.
#include "runtime/relations/relations.h"

#define X(field, relation, table, needs) extern const vr_relation relation;
VR_RELATED_FIELDS(X) // NOLINT(readability-redundant-declaration): a relation may give several fields
#undef X

typedef struct {
  vr_field field;
  const vr_relation *relation;
  const char *requirement;
} related_field;

static const related_field related_fields[] = {
#define X(field, relation, table, needs) {VR_F_##field, &(relation), needs},
    VR_RELATED_FIELDS(X)
#undef X
};

static related_field look_up(vr_field field) {
  for (size_t i = 0; i < VR_COUNT(related_fields); i++)
    if (related_fields[i].field == field) return related_fields[i];
  return (related_field){0};
}

const vr_relation *vr_relation_of(vr_field field) {
  return look_up(field).relation;
}

const char *vr_requirement_of(vr_field field) {
  return look_up(field).requirement;
}

// The first relation that gives one of these fields, all of whose fields it takes out of the set. NULL at the
// end.
static const vr_relation *next_relation(vr_fields *fields) {
  const vr_relation *found = NULL;
  for (size_t i = 0; i < VR_COUNT(related_fields); i++) {
    if (!found && (*fields & VR_FIELD_BIT(related_fields[i].field))) found = related_fields[i].relation;
    if (related_fields[i].relation == found) *fields &= ~VR_FIELD_BIT(related_fields[i].field);
  }
  return found;
}

vr_fields vr_fields_carried(const vr_facts *facts, vr_table table) {
  vr_fields carried = vr_facts_carried(facts, table);
  vr_fields related = carried ? VR_RELATED & vr_table_about(table)->fields : vr_with_sources(table, 0);
  for (const vr_relation *relation; (relation = next_relation(&related));)
    carried = relation->carried(facts, table, carried);
  return carried & vr_table_about(table)->fields;
}

void vr_relations_project(vr_trace *trace, vr_fields fields) {
  for (const vr_relation *relation; (relation = next_relation(&fields));)
    for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
      if (relation->reads[table])
        vr_projection_add_records(&trace->projection, table, &(vr_columns){.fields = relation->reads[table]});
}

void vr_relations_start(vr_trace *trace, vr_fields fields, const vr_columns *linked) {
  // A collective learns more from its launch where there is one, but a check of it does not need one.
  if (fields & VR_COLLECTIVE_FIELDS) fields |= VR_F(LAUNCH);
  vr_relations *relations = trace->relations = vr_alloc(1, sizeof *relations);
  relations->trace = trace;
  relations->spill = trace->spill;
  relations->fields = fields;
  vr_blocking_open(&relations->blocking, trace->spill);
  pthread_mutex_init(&relations->lock, NULL);
  vr_relations_project(trace, fields);
  vr_tables targets = 0; // where the started relations' links lead
  for (const vr_relation *relation; (relation = next_relation(&fields));) {
    VR_PUSH(relations->started, (vr_started_relation){relation, vr_alloc(1, relation->state_size)});
    if (relation->project) relation->project(&trace->projection, relations->fields);
    for (vr_field field = 0; field < VR_FIELD_COUNT; field++)
      if (vr_relation_of(field) == relation) targets |= vr_table_about(vr_link_target(field))->members;
  }
  vr_columns_add(&relations->read_through_links, linked);
  vr_columns of_linked = *linked;
  // A row may name its operator itself.
  if (of_linked.fields & VR_F(OP)) of_linked.fields |= VR_F(OP_NAME);
  for (unsigned table = 0; table < VR_T_ROWS; table++) {
    if (!(trace->spooled[table].fields & VR_F(OP))) continue;
    trace->spooled[table] = vr_layout_of(trace->spooled[table].fields | VR_F(OP_NAME));
    vr_projection_add_records(&trace->projection, table, &(vr_columns){.fields = VR_F(OP_NAME)});
  }
  for (size_t i = 0; i < relations->started.count; i++)
    for (unsigned table = 0; table < VR_T_ROWS; table++) {
      vr_fields reads = relations->started.items[i].relation->reads[table];
      if (trace->spooled[table].width)
        trace->spooled[table] = vr_layout_of(trace->spooled[table].fields | reads);
      if (targets & VR_TABLE_BIT(table)) of_linked.fields |= reads;
    }
  relations->linked_layout = vr_layout_of(of_linked.fields);
  for (unsigned table = 0; table < VR_T_ROWS; table++)
    if (targets & VR_TABLE_BIT(table)) vr_projection_add_records(&trace->projection, table, &of_linked);
}

void vr_relations_collect(vr_relations *relations, const vr_batch *batch) {
  for (size_t i = 0; !batch->repeats_kernels && i < relations->started.count; i++) {
    const vr_started_relation *it = &relations->started.items[i];
    if (!it->relation->reads[batch->table]) continue;
    if (!it->relation->collects_at_once) pthread_mutex_lock(&relations->lock);
    it->relation->collect(it->state, relations, batch);
    if (!it->relation->collects_at_once) pthread_mutex_unlock(&relations->lock);
  }
}

typedef struct {
  vr_value args;
  vr_text encoded;
} kept_args;

static bool is_encoded_as(const void *item, const void *key) {
  return vr_text_equal(((const kept_args *)item)->encoded, *(const vr_text *)key);
}

// Each step of a model repeats the same shapes and types, so rows with the same arguments share one lasting
// copy. Once there are very many, new ones are returned as they are.
static vr_value share_args(vr_relations *relations, vr_value args, vr_buffer *scratch) {
  enum { MOST_SHARED = 1 << 14 };
  if (args.kind != VR_RECORD || (args.flags & VR_LASTING)) return args;
  scratch->len = 0;
  vr_encode_value(scratch, args);
  vr_text encoded = vr_buffer_text(scratch);
  const kept_args *known =
      vr_map_find(&relations->linked_args, vr_text_hash(encoded), is_encoded_as, &encoded);
  if (known) return known->args;
  if (relations->linked_args.count == MOST_SHARED) return args;
  kept_args kept = {vr_lasting(vr_value_copy(&relations->arena, args)),
                    vr_text_copy(&relations->arena, encoded)};
  vr_map_add(&relations->linked_args, vr_text_hash(encoded),
             vr_arena_copy(&relations->arena, &kept, sizeof kept));
  return kept.args;
}

// Other members, such as an operator's sequence number, would make each row's arguments differ.
static vr_value args_in(const vr_columns *read, vr_value args, vr_arena *arena) {
  if (args.kind != VR_RECORD) return args;
  vr_value *items = vr_arena_alloc(arena, vr_item_count(args) * sizeof *items);
  size_t count = 0;
  for (size_t i = 0; i < vr_item_count(args); i += 2)
    for (size_t key = 0; key < read->args.count; key++)
      if (vr_text_equal(read->args.items[key], vr_text_of(args.items[i]))) {
        memcpy(&items[2 * count++], &args.items[i], 2 * sizeof *items);
        break;
      }
  return vr_record(items, count);
}

void vr_spool_linked_rows(vr_relations *relations, vr_spool *spool, const vr_batch *batch, const bool *keep) {
  const vr_columns *read = &relations->read_through_links;
  vr_batch shared = *batch;
  vr_arena arena = {0};
  vr_buffer scratch = {0};
  if ((batch->layout->fields & relations->linked_layout.fields & VR_F(ARGS)) && !read->all_args) {
    shared.cells =
        vr_arena_copy(&arena, batch->cells, batch->count * batch->layout->width * sizeof(vr_value));
    for (size_t row = 0; row < batch->count; row++) {
      vr_value *args = vr_batch_cell(&shared, row, VR_F_ARGS);
      if (keep[row]) *args = share_args(relations, args_in(read, *args, &arena), &scratch);
    }
  }
  vr_spool_add(spool, relations->spill, &shared, keep, &relations->linked_layout);
  vr_buffer_free(&scratch);
  vr_arena_free(&arena);
}

static vr_batch *keep_rows(vr_relations *relations, const vr_batch *batch, const bool *keep) {
  vr_arena *arena = &relations->arena;
  vr_batch *kept = vr_arena_copy(arena, batch, sizeof *batch);
  size_t count = 0, width = batch->layout->width;
  for (size_t row = 0; row < batch->count; row++)
    count += keep[row];
  kept->cells = VR_NEW_ARRAY(arena, vr_value, count * width);
  kept->positions = VR_NEW_ARRAY(arena, vr_row_position, count);
  kept->count = 0;
  vr_buffer scratch = {0};
  for (size_t row = 0; row < batch->count; row++) {
    if (!keep[row]) continue;
    for (size_t i = 0; i < width; i++)
      vr_batch_row(kept, kept->count)[i] =
          vr_value_copy(arena, share_args(relations, vr_batch_row(batch, row)[i], &scratch));
    kept->positions[kept->count++] = batch->positions[row];
  }
  vr_buffer_free(&scratch);
  VR_PUSH(relations->linked_rows, kept);
  return kept;
}

bool vr_keep_spooled_rows(vr_relations *relations, const vr_spool *spool, const bool *keep,
                          const vr_value **cells, vr_error *error) {
  vr_arena arena = {0};
  bool ok = true;
  for (size_t block = 0, first = 0; ok && block < spool->blocks.count; block++) {
    vr_batch batch;
    ok = vr_spool_read(spool, block, &arena, &batch, error);
    if (!ok) break;
    const vr_batch *kept = keep_rows(relations, &batch, keep + first);
    for (size_t row = 0, at = 0; row < batch.count; row++, first++)
      if (keep[first]) cells[first] = vr_batch_row(kept, at++);
    vr_arena_reset(&arena);
  }
  vr_arena_free(&arena);
  return ok;
}

bool vr_relations_build(vr_relations *relations, const vr_run *run, vr_error *error) {
  relations->made = (vr_made_rows){.trace = relations->trace, .run = run};
  for (size_t i = 0; i < relations->started.count; i++)
    if (!relations->started.items[i].relation->build(relations->started.items[i].state, relations, error))
      return false;
  for (size_t i = 0; i < relations->linked_rows.count; i++)
    vr_relations_fill(relations, relations->linked_rows.items[i], &relations->arena);
  vr_made_rows_finish(&relations->made, &relations->trace->facts);
  return vr_spill_is_whole(relations->spill, error);
}

void vr_relations_fill(const vr_relations *relations, vr_batch *batch, vr_arena *arena) {
  for (size_t i = 0; i < relations->started.count; i++)
    relations->started.items[i].relation->fill(relations->started.items[i].state, relations, batch, arena);
}

void vr_relations_free(vr_trace *trace) {
  vr_relations *relations = trace->relations;
  for (size_t i = 0; i < relations->started.count; i++) {
    relations->started.items[i].relation->free(relations->started.items[i].state);
    free(relations->started.items[i].state);
  }
  free(relations->started.items);
  free(relations->linked_rows.items);
  vr_map_free(&relations->linked_args);
  vr_columns_free(&relations->read_through_links);
  vr_made_rows_free(&relations->made);
  vr_blocking_free(&relations->blocking);
  pthread_mutex_destroy(&relations->lock);
  vr_arena_free(&relations->arena);
  free(relations);
  trace->relations = NULL;
}

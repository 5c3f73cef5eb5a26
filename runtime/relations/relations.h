// Fields that a row gets from other rows: the call that launched a kernel, or how deeply a call nests.
//
// No reader can give these, since the other row may come anywhere in the trace. So a *relation* works in
// three steps. It *collects* what it needs from each batch while the files are read, *builds* its index once
// they all have been, and then *fills* its fields into the rows that a later pass replays. For `launch.name`
// it collects the calls, sorts them by correlation id, and fills each kernel's `launch` cell by looking its
// id up. A relation that no selected rule reads is never started, and costs nothing.
//
// A relation may also make the rows of a table while it builds, as that of `idle` does.
//
// To add one, write a file here that defines a vr_relation, and list its fields in VR_RELATED_FIELDS.
#ifndef VR_RELATIONS_RELATIONS_H
#define VR_RELATIONS_RELATIONS_H

#include "base/shared_sorter.h"
#include "runtime/relations/blocking.h"
#include "runtime/relations/made_rows.h"

typedef struct vr_relations vr_relations;

typedef struct {
  vr_fields reads[VR_TABLE_COUNT]; // by table, the fields that `collect` and `fill` need in a batch
  vr_tables needs_recorded;        // a process that did not record these cannot have the relation
  size_t state_size;               // the state starts as zeroes
  bool collects_at_once;           // several threads may be in `collect`, which otherwise gets one at a time

  // Adds anything more that `collect` alone needs for these of its fields. May be NULL.
  void (*project)(vr_projection *projection, vr_fields fields);
  // Adds the relation's own fields to those that the files carry in some table, or takes them out.
  vr_fields (*carried)(const vr_facts *facts, vr_table table, vr_fields carried);
  // Is given every batch of the tables that it reads, in any order.
  void (*collect)(void *state, vr_relations *relations, const vr_batch *batch);
  bool (*build)(void *state, vr_relations *relations, vr_error *error);
  // Sets those of its fields that the batch has cells for. Several threads call it at once. The arena lasts
  // as long as the batch.
  void (*fill)(const void *state, const vr_relations *relations, vr_batch *batch, vr_arena *arena);
  void (*free)(void *state);
} vr_relation;

typedef struct {
  const vr_relation *relation;
  void *state;
} vr_started_relation;

// The relations of one trace.
struct vr_relations {
  vr_trace *trace;
  vr_spill *spill;
  vr_fields fields;        // the related fields that the rules read
  vr_layout linked_layout; // of every row that a link leads to
  VR_ARRAY(vr_started_relation) started;
  VR_ARRAY(vr_batch *) linked_rows;
  vr_columns read_through_links;
  vr_map linked_args; // the distinct `args` of those rows
  vr_made_rows made;
  vr_blocking blocking;
  pthread_mutex_t lock;
  vr_arena arena;
};

// Sets the trace's `relations`, with those that give these fields. It adds what they read to the trace's
// projection, and to its layouts of spooled rows. `linked` is what rules read through links.
void vr_relations_start(vr_trace *trace, vr_fields fields, const vr_columns *linked);
// Adds only to the projection, which is enough to learn whether the trace carries the fields.
void vr_relations_project(vr_trace *trace, vr_fields fields);
void vr_relations_collect(vr_relations *relations, const vr_batch *batch);
bool vr_relations_build(vr_relations *relations, const vr_run *run, vr_error *error);
void vr_relations_fill(const vr_relations *relations, vr_batch *batch, vr_arena *arena);
void vr_relations_free(vr_trace *trace);

// For a relation's `collect`, with the lock held: spools the marked rows, to which a link may come to lead.
void vr_spool_linked_rows(vr_relations *relations, vr_spool *spool, const vr_batch *batch, const bool *keep);
// For its `build`: keeps those that one does lead to. They get their own related fields once every relation
// is built, which is how links chain. `keep` and `cells` go by a row's place in the spool, and `cells` gets
// the rows that are kept.
bool vr_keep_spooled_rows(vr_relations *relations, const vr_spool *spool, const bool *keep,
                          const vr_value **cells, vr_error *error);

// The relation that gives the field, or NULL.
const vr_relation *vr_relation_of(vr_field field);
// What a trace must have for the field, such as "markers"; NULL if there is nothing to say.
const char *vr_requirement_of(vr_field field);
// The fields of a table that these files carry, the related ones included.
vr_fields vr_fields_carried(const vr_facts *facts, vr_table table);
// Which of `op`, `marker`, `module` and `frame` a recording has the operators, markers or frames for.
vr_fields vr_fields_given_by(const vr_recording *recording);

// Those of them that this process cannot have although another has, as when only rank 0 recorded stacks.
static inline vr_fields vr_fields_lacking_in(const vr_facts *facts, uint32_t process) {
  return vr_fields_given_by(&facts->recorded) & ~vr_fields_given_by(vr_facts_of_process(facts, process));
}

// The `issued` of a GPU row that was launched before tracing began. No range is as early.
#define VR_BEFORE_TRACING INT64_MIN

// Profilers count correlations from 1, and write 0 where they have none. Rows that share a 0 are not related.
static inline bool vr_is_correlation(vr_value value) {
  return vr_is_integer(value) && value.i != 0;
}

#endif

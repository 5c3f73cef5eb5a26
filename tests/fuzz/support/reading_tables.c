// Reads a run's tables in two ways, which must agree.
#include "runtime/trace/traces.h"
#include "tests/fuzz/support/reading.h"

// The engine, too, gives a small file one thread.
enum { THREADS = 3, BYTES_TO_SHARE = 64 << 10 };

typedef struct {
  vr_columns columns[VR_TABLE_COUNT];
  bool shares;
  vr_read_status status;
  vr_error error;
  digest seen;
} reading;

// What one thread sends its rows to. The digest comes first, for digest_batch().
typedef struct worker {
  digest seen;
  vr_name_cache names;
  struct worker *lender;
} worker;

static void lend(vr_sink_setup *setup) {
  worker *own = vr_alloc(1, sizeof *own);
  own->lender = setup->context;
  own->names.shared = setup->names->shared;
  setup->context = own;
  setup->names = &own->names;
}

static void take_back(const vr_sink_setup *setup) {
  worker *own = setup->context;
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    own->lender->seen.rows[table] += own->seen.rows[table];
    for (size_t field = 0; field < VR_FIELD_COUNT; field++)
      own->lender->seen.sums[table][field] += own->seen.sums[table][field];
  }
  vr_map_free(&own->names.known);
  free(own);
}

static void attempt(reading *r, const vr_run *run, bool thorough) {
  static const vr_worker_pool worker_pool = {THREADS, lend, take_back};
  bool ok = false;
  vr_traces *traces = vr_traces_open(run, thorough, &ok, &r->error);
  worker first = {.names.shared = &traces->names};
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++)
    for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
      if (r->columns[table].fields)
        vr_projection_add(&traces->by_format[format].projection, table, &r->columns[table]);
  r->status = ok ? VR_READ_OK : VR_READ_DAMAGED;
  for (size_t i = 0; r->status == VR_READ_OK && i < run->inputs.count; i++) {
    bool shares = r->shares && run->inputs.items[i].size >= BYTES_TO_SHARE;
    vr_scan_target target = {&first.names, digest_batch, &first, shares ? &worker_pool : NULL};
    r->status = vr_traces_scan(traces, i, &target, &r->error);
  }
  r->seen = first.seen;
  vr_map_free(&first.names.known);
  vr_traces_free(traces);
}

static void read_run(reading *r, const vr_run *run) {
  attempt(r, run, false);
  if (r->status == VR_READ_RESURVEY) attempt(r, run, true);
  check_ending(r->status, &r->error);
}

static bool is_filled_by_readers(vr_table table) {
  return table != VR_T_ROWS && vr_table_about(table)->members == VR_TABLE_BIT(table);
}

// A log is looked into only for the tables that are wanted, so those of no format always are. The same
// goes for a CSV file of PC samples, and for Nsight Compute's table of counters.
static vr_columns some_columns(vr_table table, uint64_t choice) {
  const vr_table_info *about = vr_table_about(table);
  if (about->traced && table != VR_T_PC_SAMPLES && table != VR_T_COUNTERS && choice % 3 == 0)
    return (vr_columns){0};
  uint64_t low = vr_hash_mix(choice, 1) & vr_hash_mix(choice, 2);
  vr_fields fields = (vr_fields)vr_hash_mix(choice, 3) << 64U | low;
  return (vr_columns){.fields = (about->fields & fields) | VR_F(FILE), .all_args = true};
}

static void compare(const reading *all, const reading *some) {
  if (all->status != some->status)
    fuzz_fail("only one of two readings failed, with %s fields: %s", all->status ? "all" : "some",
              all->status ? all->error.message : some->error.message);
  for (unsigned table = 0; all->status == VR_READ_OK && table < VR_TABLE_COUNT; table++) {
    const char *name = vr_table_about(table)->name;
    if (!some->columns[table].fields) continue;
    if (all->seen.rows[table] != some->seen.rows[table])
      fuzz_fail("two readings differ in the rows of %s", name);
    vr_fields compared = some->columns[table].fields;
    for (unsigned field = 0; field < VR_FIELD_COUNT; field++)
      if ((compared & VR_FIELD_BIT(field)) && all->seen.sums[table][field] != some->seen.sums[table][field])
        fuzz_fail("two readings differ in %s.%s", name, vr_field_name(field));
  }
}

void check_tables(const fuzz_run *files) {
  reading all = {0};
  reading some = {.shares = true};
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++) {
    if (!is_filled_by_readers(table)) continue;
    vr_fields fields = vr_table_about(table)->fields;
    all.columns[table] = (vr_columns){.fields = fields, .all_args = true};
    some.columns[table] = some_columns(table, vr_hash_mix(files->hash, table));
  }
  read_run(&all, &files->run);
  read_run(&some, &files->run);
  compare(&all, &some);
}

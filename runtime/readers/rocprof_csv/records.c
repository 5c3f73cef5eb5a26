// Makes timed rows from the API, marker, kernel, copy, allocation and scratch files of rocprofv3.
#include "model/number.h"
#include "runtime/readers/rocprof_csv/set.h"

// The columns that fill a field directly, in whichever file they appear.
static const struct {
  vr_field field;
  vr_kind kind;
  const char *name, *other_name;
} numbers[] = {
    {VR_F_START, VR_DURATION, "Start_Timestamp", NULL},
    {VR_F_END, VR_DURATION, "End_Timestamp", NULL},
    {VR_F_PID, VR_INT, "Process_Id", NULL},
    {VR_F_TID, VR_INT, "Thread_Id", NULL},
    {VR_F_CORRELATION, VR_INT, "Correlation_Id", NULL},
    {VR_F_QUEUE, VR_INT, "Queue_Id", NULL},
    {VR_F_STREAM, VR_INT, "Stream_Id", NULL},
    {VR_F_DISPATCH, VR_INT, "Dispatch_Id", NULL},
    {VR_F_LDS, VR_SIZE, "Group_Segment_Size", "LDS_Block_Size"},
    {VR_F_SCRATCH, VR_SIZE, "Scratch_Size", "Private_Segment_Size"},
    {VR_F_REGISTERS, VR_INT, "VGPR_Count", NULL},
    {VR_F_WORKGROUP_X, VR_INT, "Workgroup_Size_X", NULL},
    {VR_F_WORKGROUP_Y, VR_INT, "Workgroup_Size_Y", NULL},
    {VR_F_WORKGROUP_Z, VR_INT, "Workgroup_Size_Z", NULL},
    {VR_F_GRID_X, VR_INT, "Grid_Size_X", NULL},
    {VR_F_GRID_Y, VR_INT, "Grid_Size_Y", NULL},
    {VR_F_GRID_Z, VR_INT, "Grid_Size_Z", NULL},
    {VR_F_BYTES, VR_SIZE, "Allocation_Size", NULL},
    {VR_F_ADDRESS, VR_INT, "Address", NULL},
    {VR_F_GRAPH, VR_INT, "Graph_Exec_Id", NULL},
    {VR_F_GRAPH_NODE, VR_INT, "Graph_Node_Id", NULL},
};

static const struct {
  vr_table table;
  const char *category, *name;
  vr_fields derived;
} kinds[] = {
    [VR_RC_API] = {VR_T_CALLS, "Domain", "Function", VR_F(API)},
    [VR_RC_KERNELS] = {VR_T_KERNELS, "Kind", "Kernel_Name", 0},
    [VR_RC_COPIES] = {VR_T_COPIES, "Kind", "Direction", VR_F(DIRECTION)},
    [VR_RC_ALLOCATIONS] = {VR_T_ALLOCATIONS, "Kind", "Operation", VR_F(ACTION) | VR_F(SCRATCH)},
};

typedef struct {
  size_t column;
  vr_field field;
  vr_kind kind;
} number_column;

// The texts are interned, so their addresses identify them.
typedef struct {
  const char *name, *api;
  size_t process;
} told_call;

typedef struct {
  vr_rc_file *file;
  number_column present[VR_COUNT(numbers)];
  size_t present_count;
  size_t category, name, agent, source, destination, accumulators;
  vr_fields fields;
  vr_buffer last_category;
  vr_rocm_class class; // of the last row
  bool class_depends_on_name;
  vr_value api;        // of that class, as a name
  told_call told[128]; // the calls that the sink was lately told of
} record_reader;

static void find_columns(record_reader *r) {
  const vr_rc_file *file = r->file;
  r->fields = VR_F(RAW) | VR_F(NAME) | VR_F(CATEGORY) | kinds[file->kind].derived;
  for (size_t i = 0; i < VR_COUNT(numbers); i++) {
    // rocprofv3's own LDS_Block_Size leaves out dynamic LDS, so a budget would pass when it should not. That
    // of `rocpd convert`, whose files have a Guid, is the whole amount.
    bool is_static = numbers[i].field == VR_F_LDS && file->guid_column == VR_CSV_NO_COLUMN;
    size_t column = vr_rc_column(file, numbers[i].name, is_static ? NULL : numbers[i].other_name);
    if (column == VR_CSV_NO_COLUMN) continue;
    r->present[r->present_count++] = (number_column){column, numbers[i].field, numbers[i].kind};
    r->fields |= VR_FIELD_BIT(numbers[i].field);
  }
  r->category = vr_rc_column(file, kinds[file->kind].category, NULL);
  r->name = vr_rc_column(file, kinds[file->kind].name, NULL);
  r->agent = vr_rc_column(file, "Agent_Id", NULL);
  r->source = vr_rc_column(file, "Source_Agent_Id", NULL);
  r->destination = vr_rc_column(file, "Destination_Agent_Id", NULL);
  r->accumulators = vr_rc_column(file, "Accum_VGPR_Count", NULL);
}

// Sets `r->class` for the row. The last row's class is reused if the category is the same and the name cannot
// matter.
static void classify(record_reader *r, vr_text category, vr_text name) {
  if (r->last_category.len && !r->class_depends_on_name &&
      vr_text_equal(category, vr_buffer_text(&r->last_category)))
    return;
  r->last_category.len = 0;
  vr_buffer_add(&r->last_category, category);
  r->class = vr_rocm_classify(category, name);
  r->class_depends_on_name = r->class.table == VR_T_MARKERS || strcmp(r->class.api, "roctx") == 0 ||
                             vr_text_ends(vr_text_from(r->class.api), "sampling");
  r->api = vr_sink_name_if_any(r->file->sink, vr_text_from(r->class.api));
  bool is_marker = r->file->kind == VR_RC_API && r->class.table == VR_T_MARKERS;
  if (category.len == 0 || (r->class.table != kinds[r->file->kind].table && !is_marker))
    vr_csv_fail(r->file->csv, "a row of the kind \"%.*s\" does not belong under this header",
                VR_SHOW(category));
  if (r->class.is_loss) vr_csv_fail(r->file->csv, VR_ROCM_LOSS);
  r->file->tables_seen |= VR_TABLE_BIT(r->class.table);
}

static void fill_numbers(const record_reader *r, vr_value *row) {
  vr_csv *csv = r->file->csv;
  const vr_text *cells = vr_csv_cells(csv);
  for (const number_column *it = r->present; it < r->present + r->present_count; it++) {
    // Nearly every cell is plain digits, and reading those here saves a call for each.
    uint64_t plain = 0;
    row[it->field] = vr_parse_digits(cells[it->column], &plain) ? vr_integer(it->kind, plain)
                                                                : vr_csv_integer(csv, it->column, it->kind);
  }
  if (row[VR_F_CORRELATION].i == 0) row[VR_F_CORRELATION] = vr_missing();
  vr_rocm_drop_null_graph(row);
  vr_value accumulators = vr_csv_integer(csv, r->accumulators, VR_INT);
  if ((r->fields & VR_F(REGISTERS)) && vr_is_integer(row[VR_F_REGISTERS]) && vr_is_integer(accumulators))
    row[VR_F_REGISTERS] = vr_rocm_sum(vr_wide_of(row[VR_F_REGISTERS]), vr_wide_of(accumulators));
  if (vr_is_absent(row[VR_F_START])) vr_csv_fail(csv, "the row has no `Start_Timestamp`");
  if (vr_csv_has_line_end(csv)) return;
  vr_rc_require_whole(r->file, row[VR_F_START], row[VR_F_END]);
  vr_rc_require_whole(r->file, row[VR_F_WORKGROUP_Z], row[VR_F_GRID_Z]);
}

static void fill_by_table(record_reader *r, vr_text name, vr_value *row) {
  if (r->class.table == VR_T_COPIES) {
    row[VR_F_DIRECTION] = vr_rocm_direction(name);
    row[VR_F_SOURCE] = vr_rc_gpu(r->file, r->source);
    row[VR_F_DESTINATION] = vr_rc_gpu(r->file, r->destination);
    row[VR_F_DEVICE] = row[vr_is_absent(row[VR_F_SOURCE]) ? VR_F_DESTINATION : VR_F_SOURCE];
  } else {
    row[VR_F_DEVICE] = vr_rc_gpu(r->file, r->agent);
  }
  if (r->class.table == VR_T_ALLOCATIONS) {
    row[VR_F_ACTION] = vr_rocm_action(name);
    row[VR_F_SCRATCH] = vr_bool(r->class.scratch || vr_text_starts(name, "SCRATCH_"));
  }
}

// The sink needs each call only once, and a repeat costs it more than this cache does.
static void tell_of_call(record_reader *r, vr_value name) {
  told_call call = {name.s, r->api.s, r->file->process};
  told_call *told = &r->told[vr_hash_id((uintptr_t)name.s) % VR_COUNT(r->told)];
  if (memcmp(told, &call, sizeof call) == 0) return;
  if (name.flags & r->api.flags & VR_INTERNED) *told = call;
  vr_sink_saw_call(r->file->sink, vr_text_from(r->class.api), vr_text_of(name));
}

static void send_row(record_reader *r) {
  vr_sink *sink = r->file->sink;
  vr_csv *csv = r->file->csv;
  vr_text category = vr_csv_cell(csv, r->category);
  vr_text name = vr_csv_cell(csv, r->name);
  classify(r, category, name);
  if (r->class.is_no_row) return;
  vr_table table = r->class.table;
  vr_fields wanted = vr_sink_projection(sink, table)->columns.fields;
  vr_value *row = vr_sink_row(sink, table);
  fill_numbers(r, row);
  fill_by_table(r, name, row);
  if (table == VR_T_KERNELS) name = vr_rocm_kernel_name(name);
  if (wanted & VR_F(RAW)) row[VR_F_RAW] = vr_rc_raw(r->file, table, vr_sink_arena(sink));
  if (table == VR_T_CALLS || (wanted & VR_F(NAME))) row[VR_F_NAME] = vr_sink_name(sink, name);
  if (table == VR_T_CALLS) tell_of_call(r, row[VR_F_NAME]);
  if (wanted & VR_F(CATEGORY)) row[VR_F_CATEGORY] = vr_sink_name(sink, category);
  if (wanted & VR_F(API)) row[VR_F_API] = vr_sink_name_if_any(sink, vr_text_from(r->class.api));
  if (vr_csv_failed(csv))
    vr_sink_discard(sink, table);
  else
    vr_sink_emit(sink, table, "line", vr_csv_line(csv));
}

// Declares fields only for the tables that had rows, because files of markers and of calls have the same
// header.
static void declare_fields(const record_reader *r) {
  vr_fields on_gpu = r->agent == VR_CSV_NO_COLUMN ? 0 : VR_F(DEVICE);
  if (r->source != VR_CSV_NO_COLUMN && r->destination != VR_CSV_NO_COLUMN)
    on_gpu = VR_F(DEVICE) | VR_F(SOURCE) | VR_F(DESTINATION);
  vr_fields fields = r->fields | vr_rc_if_gpus_known(r->file, on_gpu);
  vr_tables tables = r->file->tables_seen;
  if (!tables) tables = VR_TABLE_BIT(kinds[r->file->kind].table);
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
    if (tables & VR_TABLE_BIT(table))
      vr_sink_carries(r->file->sink, table, fields & vr_table_about(table)->fields);
}

static void send_rows(vr_rc_file *file, size_t part, void *context) {
  (void)part, (void)context;
  record_reader r = {.file = file};
  find_columns(&r);
  while (vr_rc_next_row(file))
    send_row(&r);
  vr_buffer_free(&r.last_category);
}

void vr_rc_send_records(vr_rc_file *file) {
  record_reader r = {.file = file};
  find_columns(&r);
  vr_rc_share_rows(file, send_rows, NULL);
  declare_fields(&r);
}

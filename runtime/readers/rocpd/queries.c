// The two sets of queries that read rocpd: one for its stored tables, and one for its data views.
#include "runtime/readers/rocpd/queries.h"

// The formatter would break these rows of data apart.
// clang-format off
#define COLUMN(field, expression) {VR_F_##field, expression, NULL}
#define LOOKUP(field, expression, lookup) {VR_F_##field, expression, lookup}
#define STORED(table) .from = "{" table "} NOT INDEXED", .stored = (table)
#define SIZES(field, prefix) \
  COLUMN(field##_X, prefix "x"), COLUMN(field##_Y, prefix "y"), COLUMN(field##_Z, prefix "z")

#define MESSAGE \
  "CASE WHEN json_valid(extdata) THEN CAST(json_extract(extdata, '$.message') AS TEXT) WHEN extdata != '' THEN 0 END"
// The operation, as rocprofv3's other formats spell it.
#define ALLOCATION_NAME \
  "CASE level WHEN 'SCRATCH' THEN 'SCRATCH_MEMORY_' || replace(type, 'RECLAIM', 'ASYNC_RECLAIM') " \
  "ELSE 'MEMORY_ALLOCATION_' || CASE level WHEN 'VIRTUAL' THEN 'VMEM_' ELSE '' END " \
  "|| replace(type, 'ALLOC', 'ALLOCATE') END"
#define DEVICE_COLUMNS \
  COLUMN(INDEX, "type_index"), COLUMN(KIND, "lower(type)"), \
  COLUMN(NAME, "coalesce(nullif(product_name, ''), name)"), COLUMN(ARCH, "CASE type WHEN 'GPU' THEN name END")

// Work that no graph launched has the graph id 0.
#define GRAPH_IDS \
  COLUMN(GRAPH, "nullif(graph_exec_id, 0)"), COLUMN(GRAPH_NODE, "CASE WHEN graph_exec_id THEN graph_node_id END")

#define STRING "SELECT string FROM {string} WHERE id = ?1"
#define GPU "SELECT type_index FROM {info_agent} WHERE id = ?1 AND type = 'GPU'"
#define SYMBOL(what) "SELECT " what " FROM {info_kernel_symbol} WHERE id = ?1"
#define KERNEL_NAME SYMBOL("coalesce(nullif(display_name, ''), kernel_name)")
#define PID LOOKUP(PID, "pid", "SELECT pid FROM {info_process} WHERE id = ?1")
#define OWNER PID, LOOKUP(TID, "tid", "SELECT tid FROM {info_thread} WHERE id = ?1")
#define OF_TRACK(what, table, key) \
  "SELECT x." what " FROM {track} t JOIN {" table "} x ON x.id = t." key " WHERE t.id = ?1"

// A dispatch has a row for each hardware instance of a counter, which are summed. Other rows are samples.
// Several samples may share an event, so each side of the join has an event once.
#define COUNTERS(of_dispatch, start) \
  "(SELECT min(p.id) AS id, i.name AS name, sum(p.value) AS value, " start " AS start, " \
  "coalesce(k.agent_id, i.agent_id) AS agent_id, k.kernel_id AS kernel_id, k.dispatch_id AS dispatch_id " \
  "FROM {pmc_event} p LEFT JOIN {info_pmc} i ON i.id = p.pmc_id " \
  "LEFT JOIN (SELECT event_id, min(id), start, agent_id, kernel_id, dispatch_id FROM {kernel_dispatch} " \
  "GROUP BY event_id) k ON k.event_id = p.event_id " \
  "LEFT JOIN (SELECT event_id, min(timestamp) AS time FROM {sample} GROUP BY event_id) s " \
  "ON s.event_id = p.event_id " \
  "GROUP BY k.event_id, coalesce(i.name, p.pmc_id), CASE WHEN " of_dispatch " THEN NULL ELSE p.id END ORDER BY 1)"

const vr_rocpd_queries vr_rocpd_table_queries = {
  .timed_head = VR_ROCPD_CATEGORY,
  .events = "{event} NOT INDEXED", .event_columns = "id, category_id, stack_id",
  .args = "{arg} NOT INDEXED", .arg_columns = "name, event_id, value, position",
  .category_lookup = STRING,
  .message_lookup = "SELECT " MESSAGE " FROM {event} WHERE id = ?1",
  .counter_events = "{pmc_event}",
  .sources = {
    [VR_ROCPD_DISPATCHES] = {
      STORED("kernel_dispatch"),
      .head = "id, kernel_id, start, `end`, event_id", .name_lookup = KERNEL_NAME,
      .columns = {OWNER, LOOKUP(DEVICE, "agent_id", GPU), COLUMN(QUEUE, "queue_id"), COLUMN(STREAM, "stream_id"),
                  COLUMN(DISPATCH, "dispatch_id"), LOOKUP(LABEL, "region_name_id", STRING),
                  SIZES(WORKGROUP, "workgroup_size_"), SIZES(GRID, "grid_size_"),
                  COLUMN(LDS, "group_segment_size"), COLUMN(SCRATCH, "private_segment_size"), GRAPH_IDS,
                  LOOKUP(REGISTERS, "kernel_id", SYMBOL("arch_vgpr_count + coalesce(accum_vgpr_count, 0)"))}},
    [VR_ROCPD_COPIES] = {
      STORED("memory_copy"),
      .head = "id, name_id, start, `end`, event_id", .name_lookup = STRING,
      .columns = {OWNER, COLUMN(STREAM, "stream_id"), LOOKUP(SOURCE, "src_agent_id", GPU),
                  LOOKUP(DESTINATION, "dst_agent_id", GPU), COLUMN(BYTES, "size"), GRAPH_IDS}},
    [VR_ROCPD_ALLOCATIONS] = {
      STORED("memory_allocate"),
      .head = "id, " ALLOCATION_NAME ", start, `end`, event_id",
      .columns = {OWNER, LOOKUP(DEVICE, "agent_id", GPU), COLUMN(BYTES, "size"), COLUMN(ADDRESS, "address")}},
    [VR_ROCPD_REGIONS] = {
      STORED("region"),
      .head = "id, name_id, start, `end`, event_id", .name_lookup = STRING,
      .columns = {OWNER}},
    [VR_ROCPD_SAMPLES] = {
      STORED("sample"),
      .head = "id, track_id, timestamp, timestamp, event_id",
      .name_lookup = OF_TRACK("string", "string", "name_id"),
      .columns = {LOOKUP(PID, "track_id", OF_TRACK("pid", "info_process", "pid")),
                  LOOKUP(TID, "track_id", OF_TRACK("tid", "info_thread", "tid"))}},
    [VR_ROCPD_COUNTERS] = {
      // From schema 3.0.3, a dispatch may also have streamed values, each with a sample of its own.
      .from = COUNTERS("k.event_id IS NOT NULL AND p.sample_id IS NULL",
                       "coalesce((SELECT timestamp FROM {sample} WHERE id = p.sample_id), k.start, s.time)"),
      .fallbacks = {COUNTERS("k.event_id IS NOT NULL", "coalesce(k.start, s.time)")},
      .head = "id",
      .columns = {COLUMN(NAME, "name"), COLUMN(VALUE, "value"), COLUMN(START, "start"),
                  LOOKUP(DEVICE, "agent_id", GPU), LOOKUP(KERNEL, "kernel_id", KERNEL_NAME),
                  COLUMN(DISPATCH, "dispatch_id")}},
    [VR_ROCPD_DEVICES] = {STORED("info_agent"), .head = "id", .columns = {DEVICE_COLUMNS}},
    [VR_ROCPD_THREADS] = {
      STORED("info_thread"), .head = "id",
      .columns = {PID, COLUMN(TID, "tid"), COLUMN(NAME, "name")}},
  },
};

#define OF_PROCESS " WHERE guid = {}"
#define VIEW_OWNER COLUMN(PID, "pid"), COLUMN(TID, "tid"), COLUMN(CORRELATION, "nullif(stack_id, 0)")
#define VIEW_GPU(side) "CASE " side "agent_type WHEN 'GPU' THEN " side "agent_type_index END"
// A sample that belongs to a counter's value is read with the counters instead.
#define NOT_OF_COUNTER " AND NOT coalesce((guid, event_id) IN (SELECT guid, event_id FROM rocpd_pmc_event), 0)"
#define COUNTS_DIFFER(table, view, condition) \
  "SELECT (SELECT count(*) FROM rocpd_" table " WHERE 1" condition ") != " \
  "(SELECT count(*) FROM " view " WHERE guid IN (SELECT guid FROM processes)" condition ")"

// Schema 4.1 has no counters_collection, so these give its columns. The view kernel_pmc_events is the last
// choice, since it lacks sampled counters, and in a merged file mixes the values of different processes.
#define COUNTERS_OF_EVENTS \
  "(SELECT min(p.id) AS id, p.name AS counter_name, sum(p.value) AS value, coalesce(k.start, s.time) AS start, " \
  "a.type AS agent_type, a.type_index AS agent_type_index, k.name AS kernel_name, k.dispatch_id AS dispatch_id " \
  "FROM pmc_events p LEFT JOIN (SELECT event_id, min(id), start, agent_id, name, dispatch_id FROM kernels" \
  OF_PROCESS " GROUP BY event_id) k ON k.event_id = p.event_id " \
  "LEFT JOIN (SELECT event_id, min(timestamp) AS time FROM samples" OF_PROCESS " GROUP BY event_id) s " \
  "ON s.event_id = p.event_id " \
  "LEFT JOIN rocpd_info_agent a ON a.id = coalesce(k.agent_id, p.agent_id) AND a.guid = p.guid WHERE p.guid = {} " \
  "GROUP BY k.event_id, p.name, CASE WHEN k.event_id IS NULL THEN p.id END ORDER BY 1)"
#define COUNTERS_OF_KERNELS \
  "(SELECT row_number() OVER () AS id, pmc_name AS counter_name, sum(pmc_value) AS value, name AS kernel_name, k.* " \
  "FROM kernel_pmc_events k" OF_PROCESS " GROUP BY k.id, pmc_name)"
// Schema 4.1's view rounds a kernel's LDS up to 512 bytes, but its table has the exact size.
#define VIEW_LDS \
  COLUMN(LDS, "lds_size"), \
  LOOKUP(LDS, "id", "SELECT group_segment_size FROM rocpd_kernel_dispatch" OF_PROCESS " AND id = ?1"), \
  COLUMN(LDS, "lds_block_size")

const vr_rocpd_queries vr_rocpd_view_queries = {
  .by_views = true,
  .timed_head = VR_ROCPD_MESSAGE + 1,
  // Arguments are joined to the region's id, so here each region stands for its event.
  .events = "regions" OF_PROCESS, .event_columns = "id, NULL, NULL",
  .args = "region_args" OF_PROCESS, .arg_columns = "name, id, value, 0",
  .fallback_args = "(SELECT r.id AS id, a.name AS name, a.value AS value FROM rocpd_arg a JOIN rocpd_region r "
                   "ON r.event_id = a.event_id AND r.guid = a.guid WHERE a.guid = {} ORDER BY a.position, a.id)",
  .categories = "(SELECT category FROM regions" OF_PROCESS " UNION SELECT category FROM samples" OF_PROCESS ")",
  .sources = {
    [VR_ROCPD_DISPATCHES] = {
      .from = "kernels" OF_PROCESS, .mismatch_query = COUNTS_DIFFER("kernel_dispatch", "kernels", ""),
      .head = "id, name, start, `end`, NULL, category, NULL",
      .columns = {VIEW_OWNER, COLUMN(DEVICE, VIEW_GPU("")), COLUMN(QUEUE, "queue_id"), COLUMN(STREAM, "stream_id"),
                  COLUMN(DISPATCH, "dispatch_id"), COLUMN(LABEL, "region"), SIZES(WORKGROUP, "workgroup_"),
                  SIZES(GRID, "grid_"), VIEW_LDS, COLUMN(SCRATCH, "scratch_size"), GRAPH_IDS,
                  COLUMN(REGISTERS, "vgpr_count + coalesce(accum_vgpr_count, 0)"),
                  COLUMN(REGISTERS, "arch_vgpr_count + coalesce(accum_vgpr_count, 0)")}},
    [VR_ROCPD_COPIES] = {
      .from = "memory_copies" OF_PROCESS, .mismatch_query = COUNTS_DIFFER("memory_copy", "memory_copies", ""),
      .head = "id, name, start, `end`, NULL, category, NULL",
      .columns = {VIEW_OWNER, COLUMN(STREAM, "stream_id"), COLUMN(SOURCE, VIEW_GPU("src_")),
                  COLUMN(DESTINATION, VIEW_GPU("dst_")), COLUMN(BYTES, "size"), GRAPH_IDS}},
    [VR_ROCPD_ALLOCATIONS] = {
      .from = "memory_allocations" OF_PROCESS, .mismatch_query = COUNTS_DIFFER("memory_allocate", "memory_allocations", ""),
      .head = "id, " ALLOCATION_NAME ", start, `end`, NULL, category, NULL",
      .columns = {VIEW_OWNER, COLUMN(DEVICE, VIEW_GPU("")), COLUMN(BYTES, "size"), COLUMN(ADDRESS, "address")}},
    [VR_ROCPD_REGIONS] = {
      .from = "regions" OF_PROCESS, .mismatch_query = COUNTS_DIFFER("region", "regions", ""),
      .head = "id, name, start, `end`, id, category, " MESSAGE,
      .columns = {VIEW_OWNER}},
    [VR_ROCPD_SAMPLES] = {
      .from = "samples" OF_PROCESS NOT_OF_COUNTER, .fallbacks = {"samples" OF_PROCESS},
      .mismatch_query = COUNTS_DIFFER("sample", "samples", NOT_OF_COUNTER),
      .head = "id, name, timestamp, timestamp, NULL, category, " MESSAGE,
      .columns = {VIEW_OWNER}},
    [VR_ROCPD_COUNTERS] = {
      .from = "counters_collection" OF_PROCESS, .fallbacks = {COUNTERS_OF_EVENTS, COUNTERS_OF_KERNELS},
      .mismatch_query = COUNTS_DIFFER("pmc_event", "pmc_events", ""), .head = "id",
      .columns = {COLUMN(NAME, "counter_name"), COLUMN(VALUE, "value"), COLUMN(START, "start"),
                  COLUMN(DEVICE, VIEW_GPU("")), COLUMN(KERNEL, "kernel_name"), COLUMN(DISPATCH, "dispatch_id")}},
    [VR_ROCPD_DEVICES] = {.from = "rocpd_info_agent" OF_PROCESS, .head = "id", .columns = {DEVICE_COLUMNS}},
    [VR_ROCPD_THREADS] = {
      .from = "(SELECT DISTINCT pid, tid, name FROM threads" OF_PROCESS ")", .head = "tid",
      .columns = {COLUMN(PID, "pid"), COLUMN(TID, "tid"), COLUMN(NAME, "name")}},
  },
};
// clang-format on

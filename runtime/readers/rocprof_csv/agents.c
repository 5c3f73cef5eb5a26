// Reads a set's agent_info file, and turns the agent cells of its other files into GPU indexes.
#include "base/lower_bound.h"
#include "model/number.h"
#include "runtime/readers/rocprof_csv/set.h"

#include <inttypes.h>

// Each row does a linear search of its process's agents, so their number is limited.
enum { MAX_AGENTS = 1024 };

static int64_t read_id(const vr_rc_file *file, size_t column) {
  vr_value id = vr_csv_integer(file->csv, column, VR_INT);
  if (vr_is_absent(id)) vr_csv_fail(file->csv, "the agent has no id");
  return id.i;
}

static int in_logical_order(const void *left, const void *right) {
  const vr_rc_agent *a = left;
  const vr_rc_agent *b = right;
  int order = vr_text_compare(a->guid, b->guid);
  if (order == 0) order = VR_ORDER(a->device.is_gpu, b->device.is_gpu);
  return order ? order : VR_ORDER(a->logical_node, b->logical_node);
}

static int in_file_order(const void *left, const void *right) {
  return VR_ORDER(((const vr_rc_agent *)left)->line, ((const vr_rc_agent *)right)->line);
}

static void number_agents(vr_rc_agent *list, size_t count) {
  vr_sort(list, count, sizeof *list, in_logical_order);
  for (size_t i = 1; i < count; i++)
    if (list[i].device.is_gpu == list[i - 1].device.is_gpu && vr_text_equal(list[i].guid, list[i - 1].guid))
      list[i].device.index = list[i - 1].device.index + 1;
}

void vr_rc_read_agents(vr_rc_file *file, vr_rc_agents *agents) {
  vr_csv *csv = file->csv;
  size_t node = vr_rc_column(file, "Node_Id", NULL);
  size_t logical_node = vr_rc_column(file, "Logical_Node_Id", NULL);
  size_t type = vr_rc_column(file, "Agent_Type", NULL);
  size_t name = vr_rc_column(file, "Name", NULL);
  size_t product = vr_rc_column(file, "Product_Name", NULL);
  while (vr_rc_next_row(file)) {
    vr_rc_agent agent = {.process = file->process,
                         .line = vr_csv_line(csv),
                         .device.is_gpu = vr_text_is_any_case(vr_csv_cell(csv, type), "GPU"),
                         .device.is_cpu = vr_text_is_any_case(vr_csv_cell(csv, type), "CPU"),
                         .guid = vr_text_copy(&agents->arena, vr_csv_cell(csv, file->guid_column)),
                         .device.name = vr_text_copy(&agents->arena, vr_csv_cell(csv, name)),
                         .device.product = vr_text_copy(&agents->arena, vr_csv_cell(csv, product))};
    agent.raw = vr_rc_raw(file, VR_T_DEVICES, &agents->arena);
    agent.node = read_id(file, node);
    agent.logical_node = read_id(file, logical_node);
    VR_APPEND(&agents->arena, agents->list, agent);
  }
  number_agents(agents->list.items, agents->list.count);
  for (size_t i = 0; i < agents->list.count; i++)
    if (agents->list.items[i].device.index >= MAX_AGENTS)
      vr_csv_fail(csv, "a process has more than %d agents of one kind", MAX_AGENTS);
}

void vr_rc_send_agents(vr_rc_file *file) {
  vr_sink *sink = file->sink;
  vr_rc_read_agents(file, &file->agents);
  vr_sort(file->agents.list.items, file->agents.list.count, sizeof(vr_rc_agent), in_file_order);
  for (size_t i = 0; i < file->agents.list.count; i++) {
    const vr_rc_agent *agent = &file->agents.list.items[i];
    vr_sink_process(sink, agent->process);
    vr_sink_row(sink, VR_T_DEVICES)[VR_F_RAW] = vr_value_copy(vr_sink_arena(sink), agent->raw);
    vr_rocm_send_agent(sink, &agent->device, "line", agent->line);
  }
  bool has_names = vr_rc_column(file, "Name", NULL) != VR_CSV_NO_COLUMN;
  vr_sink_carries(sink, VR_T_DEVICES,
                  VR_F(RAW) | VR_F(INDEX) | VR_F(KIND) | (has_names ? VR_F(NAME) | VR_F(ARCH) : 0));
}

// Finds the agents of the current row's process by binary search. They are next to each other in the list.
static void narrow_to_process(vr_rc_file *file) {
  vr_rc_agents *agents = &file->agents;
  vr_text guid = vr_csv_cell(file->csv, file->guid_column);
  if (agents->first < agents->end && vr_text_equal(agents->list.items[agents->first].guid, guid)) return;
  agents->first =
      VR_LOWER_BOUND(i, 0, agents->list.count, vr_text_compare(agents->list.items[i].guid, guid) < 0);
  agents->end = agents->first;
  while (agents->end < agents->list.count && vr_text_equal(agents->list.items[agents->end].guid, guid))
    agents->end++;
}

// The file does not say whether it was written with `--agent-index absolute`, so the default is assumed until
// a number fits only as a node id.
static const vr_rc_agent *find_agent(vr_rc_file *file, int64_t number) {
  vr_rc_agents *agents = &file->agents;
  const vr_rc_agent *by_node = NULL;
  const vr_rc_agent *by_logical_node = NULL;
  narrow_to_process(file);
  for (size_t i = agents->first; i < agents->end; i++) {
    if (agents->list.items[i].node == number) by_node = &agents->list.items[i];
    if (agents->list.items[i].logical_node == number) by_logical_node = &agents->list.items[i];
  }
  agents->is_absolute |= by_node && !by_logical_node;
  agents->has_assumed |= by_logical_node && by_logical_node != by_node && !agents->is_absolute;
  if (agents->is_absolute && agents->has_assumed)
    vr_csv_fail(file->csv,
                "agent %" PRId64 " is a node id, but earlier rows were read as logical ids; record "
                "with `--agent-index type-relative`",
                number);
  return agents->is_absolute ? by_node : by_logical_node;
}

static bool take_word(vr_text *cell, const char *word) {
  size_t len = strlen(word);
  if (cell->len < len || !vr_text_is_any_case(vr_text_slice(*cell, 0, len), word)) return false;
  *cell = vr_text_slice(*cell, len, cell->len);
  return true;
}

vr_value vr_rc_gpu(vr_rc_file *file, size_t column) {
  vr_text cell = vr_csv_cell(file->csv, column);
  vr_text digits = cell;
  // `rocpd convert` writes one quote where a free has no agent.
  if (cell.len == 0 || vr_text_is(cell, "\"")) return vr_missing();
  bool is_plain = take_word(&digits, "Agent ");
  bool is_gpu = !is_plain && take_word(&digits, "GPU ");
  bool is_typed = is_gpu || (!is_plain && take_word(&digits, "CPU "));
  vr_value number = vr_missing();
  if (!vr_parse_number(digits, &number) || !vr_is_integer(number)) {
    vr_csv_fail(file->csv, "\"%.*s\" names no agent", VR_SHOW(cell));
    return vr_missing();
  }
  file->agents.has_typed_cell |= is_typed;
  if (is_typed) return is_gpu ? number : vr_missing();
  if (file->agents.list.count == 0) return vr_missing();
  const vr_rc_agent *agent = find_agent(file, number.i);
  // Some versions give a free an agent that does not exist.
  if (!agent && file->kind != VR_RC_ALLOCATIONS)
    vr_csv_fail(file->csv, "agent %" PRId64 " is not in the set's agent_info file", number.i);
  return agent && agent->device.is_gpu ? vr_int(agent->device.index) : vr_missing();
}

vr_fields vr_rc_if_gpus_known(const vr_rc_file *file, vr_fields fields) {
  return file->agents.list.count > 0 || file->agents.has_typed_cell ? fields : 0;
}

// Recognises and scans the CSV files of rocprofv3. set.h describes the format and the parts of this reader.
#include "runtime/input/file_names.h"
#include "runtime/readers/rocprof_csv/set.h"

static bool recognise(const vr_input *input, const vr_head *head) {
  enum { LINES_TRIED = 24, LONGEST_HEADER = 4096 };
  // A log may quote a table, and is still a log.
  size_t tries = vr_named_as_log(input->shown) ? 1 : LINES_TRIED;
  vr_text rest = head->text;
  for (; tries > 0 && rest.len > 0; tries--) {
    size_t end = 0;
    while (end < rest.len && rest.ptr[end] != '\n' && rest.ptr[end] != '\r')
      end++;
    if (end <= LONGEST_HEADER && vr_rc_kind_of_header(vr_text_slice(rest, 0, end)) != VR_RC_UNKNOWN)
      return true;
    rest = vr_text_trim(vr_text_slice(rest, end, rest.len));
  }
  return false;
}

static bool load_agents(const vr_input *input, vr_rc_agents *agents, vr_error *error) {
  vr_rc_file list;
  vr_rc_open(&list, input, NULL, error);
  if (list.kind == VR_RC_AGENTS) vr_rc_read_agents(&list, agents);
  return vr_rc_close(&list);
}

// The format supports each of these tables. If the file for one is absent, the report should say that it was
// not recorded, as for any other format.
static void declare_set(vr_sink *sink) {
  vr_fields timed = VR_F(RAW) | VR_F(NAME) | VR_F(CATEGORY) | VR_F(START) | VR_F(END);
  vr_sink_carries(sink, VR_T_CALLS, timed | VR_F(API));
  vr_sink_carries(sink, VR_T_MARKERS, timed);
  vr_sink_carries(sink, VR_T_KERNELS, timed);
  vr_sink_carries(sink, VR_T_COPIES, timed | VR_F(DIRECTION));
  vr_sink_carries(sink, VR_T_ALLOCATIONS, timed | VR_F(ACTION) | VR_F(SCRATCH));
  vr_sink_carries(sink, VR_T_COUNTERS, VR_F(RAW) | VR_F(NAME) | VR_F(VALUE) | VR_F(KERNEL) | VR_F(DISPATCH));
}

static vr_read_status read_file(void *context, vr_split *split, vr_sink *sink, vr_error *error) {
  (void)context;
  vr_rc_file file;
  vr_rc_open(&file, split->input, sink, error);
  file.split = split;
  if (file.kind != VR_RC_PC_SAMPLES) declare_set(sink);
  const vr_input *agent_info = vr_sink_surveyed(sink, 0)->companion;
  bool names_agents = file.kind != VR_RC_API && file.kind != VR_RC_AGENTS && file.kind != VR_RC_PC_SAMPLES;
  bool ok = !vr_csv_failed(file.csv) &&
            (!agent_info || !names_agents || load_agents(agent_info, &file.agents, error));
  if (ok && file.kind == VR_RC_AGENTS)
    vr_rc_send_agents(&file);
  else if (ok && file.kind == VR_RC_COUNTERS)
    vr_rc_send_counters(&file);
  else if (ok && file.kind == VR_RC_PC_SAMPLES)
    vr_rc_send_pc_samples(&file);
  else if (ok)
    vr_rc_send_records(&file);
  if (vr_rc_close(&file) && ok) return VR_READ_OK;
  return file.needs_resurvey ? VR_READ_RESURVEY : VR_READ_DAMAGED;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  return vr_scan_split(input, read_file, NULL, sink, error);
}

const vr_reader vr_rocprof_csv_reader = {.name = "rocprof_csv",
                                         .format = VR_FORMAT_ROCPROF_CSV,
                                         .has_raw_quotes = true,
                                         .recognise = recognise,
                                         .promises = vr_rc_promises,
                                         .survey = vr_rc_survey,
                                         .scan = scan};

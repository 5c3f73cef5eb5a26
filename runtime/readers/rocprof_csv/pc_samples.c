// Makes `pc_samples` from a pc_sampling_host_trap or pc_sampling_stochastic file.
#include "runtime/readers/rocprof_csv/set.h"

// An id of 0 means that the sample belongs to no dispatch.
static vr_value read_id(const vr_rc_file *file, size_t column) {
  vr_value id = vr_csv_integer(file->csv, column, VR_INT);
  return id.i ? id : vr_missing();
}

static void send_rows(vr_rc_file *file, size_t part, void *context) {
  (void)part, (void)context;
  vr_sink *sink = file->sink;
  size_t time = vr_rc_column(file, "Sample_Timestamp", NULL);
  size_t dispatch = vr_rc_column(file, "Dispatch_Id", NULL);
  size_t correlation = vr_rc_column(file, "Correlation_Id", NULL);
  size_t instruction = vr_rc_column(file, "Instruction", NULL);
  bool is_stochastic = vr_rc_column(file, "Stall_Reason", NULL) != VR_CSV_NO_COLUMN;
  while (vr_rc_next_row(file)) {
    vr_value *row = vr_sink_row(sink, VR_T_PC_SAMPLES);
    row[VR_F_CATEGORY] = vr_literal(is_stochastic ? "stochastic" : "host_trap");
    row[VR_F_START] = vr_csv_integer(file->csv, time, VR_DURATION);
    row[VR_F_DISPATCH] = read_id(file, dispatch);
    row[VR_F_CORRELATION] = read_id(file, correlation);
    row[VR_F_INSTRUCTION] = vr_sink_name_if_any(sink, vr_csv_cell(file->csv, instruction));
    row[VR_F_RAW] = vr_rc_raw(file, VR_T_PC_SAMPLES, vr_sink_arena(sink));
    vr_rc_require_whole(file, vr_missing(), vr_missing());
    vr_sink_emit(sink, VR_T_PC_SAMPLES, "line", vr_csv_line(file->csv));
  }
}

void vr_rc_send_pc_samples(vr_rc_file *file) {
  vr_sink_carries(file->sink, VR_T_PC_SAMPLES, vr_table_about(VR_T_PC_SAMPLES)->fields);
  // Damage here must not stop the packs that were written when this file was not read.
  if (vr_sink_projects(file->sink, VR_T_PC_SAMPLES)) vr_rc_share_rows(file, send_rows, NULL);
}

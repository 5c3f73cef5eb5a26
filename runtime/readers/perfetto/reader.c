// Recognises, surveys and scans a Perfetto trace. trace.h describes the format and the parts of this reader.
#include "runtime/input/file_names.h"
#include "runtime/readers/perfetto/trace.h"

static bool recognise(const vr_input *input, const vr_head *head) {
  (void)input;
  return vr_pf_looks_like_trace(head->bytes);
}

static bool promises(vr_text name) {
  return vr_text_ends(name, ".pftrace") || vr_text_ends(name, ".perfetto-trace") ||
         vr_text_is(name, "merged.proto") ||
         (vr_text_starts(name, "perfetto-trace") && vr_text_ends(name, ".proto"));
}

// The file's name without the ending that rocprof-sys gives it, or nothing if it has another.
static vr_text stem_of(const vr_input *input) {
  vr_text name = vr_inner_name(input->shown);
  const char *ending = vr_text_ends(name, ".proto") ? ".proto" : ".pftrace";
  return vr_text_slice(name, 0, vr_text_ends(name, ending) ? name.len - strlen(ending) : 0);
}

// rocprof-sys names a file after its rank if it has one, and otherwise after its pid. A file that describes
// no process keeps its rank, so that the report can say which rank was lost.
static int64_t rank_of(const vr_pf_trace *trace) {
  vr_text stem = stem_of(trace->input);
  int64_t number = vr_pf_number_after(stem, "perfetto-trace-");
  if (number < 0 || trace->processes.count > 1) return -1;
  if (trace->processes.count == 1 && number == trace->processes.items[0]->pid) return -1;
  // Digits that go on into something else, such as a date, are no rank.
  size_t start = vr_text_find(stem, VR_TEXT_OF("perfetto-trace-")) + strlen("perfetto-trace-");
  return start + strspn(stem.ptr + start, "0123456789") == stem.len ? number : -1;
}

static void stop_at_event(vr_pf_trace *trace) {
  trace->stopped = true;
}

static void ignore_event(vr_pf_trace *trace) {
  (void)trace;
}

// A quick survey guesses that the processes are those that come before the first event.
static bool survey(const vr_input *input, vr_survey *found, vr_error *error) {
  vr_pf_trace trace = {.input = input, .error = error};
  bool reads_all = found->thorough || vr_text_is(stem_of(input), "merged");
  vr_pf_pass(&trace, reads_all ? ignore_event : stop_at_event);
  vr_pf_resolve_all(&trace);
  for (size_t i = 0; i < trace.processes.count; i++)
    VR_PUSH(found->processes, (vr_process){.key = vr_text_copy(found->arena, trace.processes.items[i]->key),
                                           .rank = rank_of(&trace)});
  if (trace.processes.count == 0) VR_PUSH(found->processes, (vr_process){.rank = rank_of(&trace)});
  vr_pf_free(&trace);
  return !trace.failed;
}

static bool matches_survey(const vr_pf_trace *trace, const vr_sink *sink) {
  size_t count = trace->processes.count;
  for (size_t i = 0; i < count; i++)
    if (!vr_text_equal(trace->processes.items[i]->key, vr_sink_surveyed(sink, i)->key)) return false;
  return vr_sink_process_count(sink) == (count ? count : 1);
}

// A process without a descriptor has no key, so matches_survey() would not notice two of them changing
// places, and their rows would be swapped. A prescan numbers them by their tracks, as the survey did.
static bool has_undescribed_among_several(const vr_sink *sink) {
  size_t count = vr_sink_process_count(sink);
  for (size_t i = 0; count > 1 && i < count; i++)
    if (!vr_sink_surveyed(sink, i)->key.len) return true;
  return false;
}

static vr_fields projected_slice_fields(const vr_sink *sink) {
  vr_fields fields = 0;
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
    if (vr_table_about(VR_T_EVENTS)->members & VR_TABLE_BIT(table))
      fields |= vr_sink_projection(sink, table)->columns.fields;
  return fields;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_pf_trace trace = {.input = input, .error = error, .sink = sink};
  vr_pf_rows rows = {.sink = sink};
  vr_fields wanted = projected_slice_fields(sink);
  // A copy names its agents by number, and only a later kernel may show which GPU such a number means.
  vr_fields device_fields = VR_F(DEVICE) | VR_F(SOURCE) | VR_F(DESTINATION);
  bool prescans = vr_sink_is_thorough(sink) || (wanted & VR_F(DEPTH)) ||
                  has_undescribed_among_several(sink) ||
                  (vr_sink_projection(sink, VR_T_COPIES)->columns.fields & device_fields);
  if (prescans) vr_pf_prescan(&trace, (wanted & VR_F(DEPTH)) != 0);
  trace.rows = &rows;
  trace.keeps_args = (wanted & VR_F(ARGS)) != 0;
  vr_pf_pass(&trace, vr_pf_pair);
  vr_pf_resolve_all(&trace);
  bool guessed_wrong = rows.has_unsurveyed_process || !matches_survey(&trace, sink) ||
                       (!prescans && (trace.described_late || vr_pf_needs_sorting(&trace)));
  if (!trace.failed && !guessed_wrong) vr_pf_send_rest(&trace);
  vr_map_free(&rows.slice_infos);
  vr_arena_free(&rows.arena);
  vr_pf_free(&trace);
  if (trace.failed) return VR_READ_DAMAGED;
  return guessed_wrong ? VR_READ_RESURVEY : VR_READ_OK;
}

const vr_reader vr_perfetto_reader = {
    .name = "Perfetto",
    .format = VR_FORMAT_PERFETTO,
    .recognise = recognise,
    .promises = promises,
    .survey = survey,
    .scan = scan,
};

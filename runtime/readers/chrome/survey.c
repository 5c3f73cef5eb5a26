// Finds out which program wrote a Chrome trace and which processes it holds, usually from its first events
// alone.
#include "runtime/input/bytes.h"
#include "runtime/input/lines.h"
#include "runtime/readers/chrome/trace.h"

enum { HEAD_EVENTS = 1000 };

typedef struct {
  vr_ch_dialect dialect;
  vr_value host_pid; // from the head alone, so that both kinds of survey agree
  unsigned views;
  bool has_pairs, has_block;
  enum { UNDECIDED, AS_NAMED, SWAPPED } shapes; // whether `grid` and `block` are swapped
  vr_ch_ranks ranks;
  vr_ch_planes planes;
  size_t events;
  vr_map seen; // a set of the `pids`, whose items mean nothing
  VR_ARRAY(int64_t) pids;
} survey_state;

static int compare_pids(const void *a, const void *b) {
  return VR_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

bool vr_ch_needs_process(const vr_ch_event *event) {
  if (event->phase == VR_CH_METADATA) return vr_text_is(event->name, "thread_name");
  return event->phase != VR_CH_IGNORED;
}

static vr_value host_pid_of(const vr_ch_event *event, vr_ch_dialect dialect) {
  if (dialect == VR_CH_ROCPROF) return vr_ch_value(event, VR_CH_HOST_PID, VR_INT);
  bool is_on_host =
      event->role == VR_CH_OPERATOR || event->role == VR_CH_ANNOTATION || event->role == VR_CH_RUNTIME;
  return dialect == VR_CH_TORCH && is_on_host ? vr_ch_value(event, VR_CH_PID, VR_INT) : vr_missing();
}

// One early writer puts the workgroup in `grid` and the work-items in `block`. Later ones may name the same
// version of rocprofiler-sdk, so it takes a shape that only one of them could have written to tell them
// apart.
static void observe_shape(survey_state *found, const vr_ch_event *event) {
  enum { LARGEST_WORKGROUP = 1024 };
  double grid = 1;
  double block = 1;
  bool block_covers_grid = true;
  for (unsigned axis = 0; axis < 3; axis++) {
    int64_t in_grid = vr_ch_value(event, VR_CH_GRID + axis, VR_INT).i;
    int64_t in_block = vr_ch_value(event, VR_CH_BLOCK + axis, VR_INT).i;
    if (in_grid <= 0 || in_block <= 0) return;
    grid *= (double)in_grid;
    block *= (double)in_block;
    block_covers_grid &= in_block >= in_grid;
  }
  if (block > LARGEST_WORKGROUP)
    found->shapes = SWAPPED;
  else if (grid > LARGEST_WORKGROUP || (!block_covers_grid && grid > block))
    found->shapes = AS_NAMED;
}

static void observe(survey_state *found, const vr_ch_event *event) {
  vr_ch_dialect dialect = vr_ch_dialect_of(event);
  if (dialect > found->dialect) found->dialect = dialect;
  found->has_block |= vr_ch_is_block_mark(event);
  found->has_pairs |= vr_ch_is_paired(event);
  if (event->role == VR_CH_KERNEL && found->shapes == UNDECIDED) observe_shape(found, event);
  vr_ch_ranks_observe(&found->ranks, event);
  vr_ch_planes_observe(&found->planes, event);
  found->views |= vr_ch_view_of(event);
  if (found->events++ < HEAD_EVENTS && vr_is_absent(found->host_pid))
    found->host_pid = host_pid_of(event, dialect);
  if (found->dialect != VR_CH_GENERIC || !vr_ch_has(event, VR_CH_PID) || !vr_ch_needs_process(event)) return;
  int64_t pid = event->numbers[VR_CH_PID];
  if (vr_map_find_id(&found->seen, (uint64_t)pid)) return;
  vr_map_add_id(&found->seen, (uint64_t)pid, found);
  VR_PUSH(found->pids, pid);
}

// How much of a file to read: enough to scan it, enough to recognise its process in a merged trace, or all of
// it.
typedef enum { HEAD, FINGERPRINT, WHOLE } extent;

static bool needs_more(const vr_ch_envelope *file, const survey_state *found, extent wanted) {
  const vr_ch_ranks *ranks = &found->ranks;
  if (wanted == WHOLE || found->events < HEAD_EVENTS || vr_ch_ranks_are_merged(ranks)) return true;
  if (found->dialect == VR_CH_XLA) return found->planes.ranges < VR_CH_DIGEST_RANGES;
  if (wanted == FINGERPRINT)
    return ranks->list.count == 0 || ranks->list.items[0]->fingerprint.count < VR_CH_FINGERPRINT_CALLS;
  return file->tracer == VR_CH_SDK_1_0 && found->shapes == UNDECIDED;
}

static void read_file(vr_ch_envelope *file, survey_state *found, extent wanted) {
  vr_ch_parser parser;
  vr_ch_parser_open(&parser, file->json, NULL, VR_CH_GENERIC);
  vr_json_range range = vr_json_rest(file->json);
  bool more = true;
  while (more && vr_ch_enter_events(file))
    while (more && vr_ch_next_event(&parser, &range)) {
      observe(found, &parser.event);
      more = needs_more(file, found, wanted);
    }
  vr_ch_parser_close(&parser);
  if (file->dialect > found->dialect) found->dialect = file->dialect;
}

static void free_state(survey_state *found) {
  free(found->pids.items);
  free(found->planes.tracks.items);
  vr_ch_ranks_free(&found->ranks);
  vr_map_free(&found->seen);
}

// If `other` is the original file of one rank of the merged trace, gives that rank the file's key, so that
// its rows are read once, from the original. Returns false if the file cannot be read. Damage is left for
// that file's own survey to report.
static bool match_rank_file(const vr_input *other, const vr_ch_ranks *ranks, vr_process *processes,
                            bool thorough, vr_error *error) {
  vr_ch_envelope file = vr_ch_open_envelope(other, NULL, error);
  survey_state found = {0};
  read_file(&file, &found, thorough ? WHOLE : FINGERPRINT);
  bool is_one_rank = found.dialect == VR_CH_TORCH && !vr_ch_ranks_are_merged(&found.ranks);
  vr_ch_rank own = found.ranks.list.count ? *found.ranks.list.items[0] : (vr_ch_rank){0};
  vr_process *best = NULL;
  int best_score = 0;
  for (size_t i = 0; is_one_rank && i < ranks->list.count; i++) {
    int score = processes[i].key.len ? 0 : vr_ch_rank_match_score(ranks->list.items[i], &own, file.rank);
    if (score <= best_score) continue;
    best = &processes[i];
    best_score = score;
  }
  if (best) {
    best->key = vr_text_from(other->shown);
    best->loss = 1;
    int64_t rank = file.rank >= 0 ? file.rank : vr_rank_in_path(other);
    if (rank >= 0) best->rank = rank;
  }
  free_state(&found);
  return vr_json_close(file.json, !vr_json_is_unreadable(file.json));
}

static void add_process(vr_survey *survey, vr_process process, vr_ch_process_info info) {
  process.digest = vr_survey_digest(survey, &info, sizeof info);
  VR_PUSH(survey->processes, process);
}

// JAX can save its trace a second time in the same folder, as perfetto_trace.json.gz.
static void add_xla_process(const vr_input *input, vr_survey *survey, const vr_ch_planes *planes,
                            vr_process process, vr_ch_process_info info) {
  int folder = (int)(strlen(input->relative) - vr_base_name(input->relative).len);
  process.key =
      vr_text_format(survey->arena, "%.*s%llx", folder, input->relative, (unsigned long long)planes->digest);
  process.loss = vr_text_is(vr_inner_name(input->relative), "perfetto_trace.json");
  vr_buffer digest = {0};
  vr_buffer_add(&digest, (vr_text){(const char *)&info, sizeof info});
  vr_ch_planes_store(planes, &digest);
  process.digest = vr_survey_digest(survey, digest.data, digest.len);
  vr_buffer_free(&digest);
  VR_PUSH(survey->processes, process);
}

static bool add_block_process(const vr_input *input, vr_survey *survey, vr_process process,
                              vr_ch_process_info info, vr_error *error) {
  info.has_block = true;
  vr_buffer digest = {0};
  vr_buffer_add(&digest, (vr_text){(const char *)&info, sizeof info});
  bool ok = vr_ch_survey_block(input, &digest, error);
  process.digest = vr_survey_digest(survey, digest.data, digest.len);
  vr_buffer_free(&digest);
  VR_PUSH(survey->processes, process);
  return ok;
}

// Adds no process if the ranks cannot be told apart, so that the file has to be read as one process.
static bool add_ranks(const vr_input *input, vr_survey *survey, vr_ch_ranks *ranks, vr_process process,
                      vr_ch_process_info info, vr_error *error) {
  size_t count = ranks->list.count;
  vr_ch_ranks_number(ranks);
  vr_ch_process_info *infos = VR_NEW_ARRAY(survey->arena, vr_ch_process_info, count);
  vr_ch_process_info *previous = NULL;
  info.is_merged = true;
  for (size_t i = 0; i < count; i++) {
    const vr_ch_rank *entry = ranks->list.items[i];
    infos[i] = info;
    infos[i].id = entry->id;
    infos[i].pid = entry->pid;
    infos[i].has_label = entry->has_label;
    if (entry->has_label || entry->has_runtime_calls) {
      if (previous) infos[i].start_offset = previous->end_offset = entry->start_offset;
      infos[i].end_offset = UINT64_MAX;
      previous = &infos[i];
    }
    process.rank = entry->rank;
    process.digest = (vr_text){(const char *)&infos[i], sizeof info};
    VR_PUSH(survey->processes, process);
  }
  for (size_t i = 0; i < survey->run->inputs.count; i++) {
    const vr_input *other = &survey->run->inputs.items[i];
    if (other != input && other->reader == input->reader &&
        !match_rank_file(other, ranks, survey->processes.items, survey->thorough, error))
      return false;
  }
  bool are_all_duplicates = true;
  for (size_t i = 0; i < count; i++)
    are_all_duplicates &= survey->processes.items[i].key.len > 0;
  if (!are_all_duplicates && !vr_ch_ranks_are_separable(ranks)) survey->processes.count = 0;
  return true;
}

// The digit after the words distinguishes the warning from a script that only searches for it.
static bool is_warning(vr_text line) {
  vr_text words = VR_TEXT_OF("Exceeded max GPU buffer count (");
  size_t at = vr_text_find(line, words);
  return at < line.len && at + words.len < line.len && vr_is_digit(line.ptr[at + words.len]);
}

// The number of the first such line, 0 if there is none, or -1 if the log cannot be read. A damaged log is
// left to the checks that read it.
static long long find_warning(const vr_input *log, vr_error *error) {
  vr_lines *lines = vr_lines_open(log, VR_STREAM_TEXT, error);
  if (!lines) return vr_is_read_failure(error) ? -1 : 0;
  long long found = 0;
  for (vr_line line; !found && vr_lines_next(lines, &line, error);)
    if (is_warning(line.text)) found = line.number;
  if (vr_lines_failed(lines) && vr_is_read_failure(error)) found = -1;
  vr_lines_close(lines);
  return found;
}

// Fails if a log of the run says that PyTorch stopped recording, since the trace itself shows no sign of
// that. Only the run's first trace searches the logs, so that they are read once.
static bool require_no_loss_in_logs(const vr_input *trace, const vr_run *run, vr_error *error) {
  const vr_input *inputs = run->inputs.items;
  for (size_t i = 0; i < run->inputs.count && &inputs[i] != trace; i++)
    if (inputs[i].reader == trace->reader) return true;
  for (size_t i = 0; i < run->inputs.count; i++) {
    long long line = inputs[i].is_log ? find_warning(&inputs[i], error) : 0;
    if (line < 0) return false;
    if (line)
      return VR_FAIL(
          error,
          "%s: line %lld: the trace is incomplete, since PyTorch's profiler reports \"Exceeded max GPU "
          "buffer count\"; record fewer steps",
          inputs[i].shown, line);
  }
  return true;
}

bool vr_ch_survey(const vr_input *input, vr_survey *survey, vr_error *error) {
  if (!require_no_loss_in_logs(input, survey->run, error)) return false;
  vr_ch_envelope file = vr_ch_open_envelope(input, NULL, error);
  survey_state found = {0};
  read_file(&file, &found, survey->thorough ? WHOLE : HEAD);
  vr_process process = {.rank = file.rank, .world_size = file.world_size};
  vr_ch_process_info info = {.dialect = found.dialect,
                             .tracer = file.tracer,
                             .duplicate_views = vr_ch_duplicate_views(found.views),
                             .pid = found.host_pid,
                             .has_pairs = found.has_pairs,
                             .swaps_shapes = file.tracer == VR_CH_SDK_1_0 && found.shapes != AS_NAMED};
  bool is_merged = found.dialect == VR_CH_TORCH && vr_ch_ranks_are_merged(&found.ranks);
  bool ok =
      !file.json->failed && (!is_merged || add_ranks(input, survey, &found.ranks, process, info, error));
  if (found.dialect == VR_CH_GENERIC && found.pids.count > 0) {
    vr_sort(found.pids.items, found.pids.count, sizeof *found.pids.items, compare_pids);
    for (size_t i = 0; i < found.pids.count; i++) {
      info.pid = vr_int(found.pids.items[i]);
      add_process(survey, process, info);
    }
  } else if (found.dialect == VR_CH_XLA) {
    add_xla_process(input, survey, &found.planes, process, info);
  } else if (survey->processes.count == 0) {
    // Nothing in two ranks' own files shows that they hold the same process, so the key is the path.
    process.key = vr_text_from(input->shown);
    if (ok && found.has_block && !is_merged)
      ok = add_block_process(input, survey, process, info, error);
    else
      add_process(survey, process, info);
  }
  free_state(&found);
  return vr_json_close(file.json, ok);
}

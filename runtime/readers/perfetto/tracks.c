// Reads track descriptors, and finds the process and thread that each track belongs to by following its
// parents.
#include "base/keys.h"
#include "model/number.h"
#include "runtime/readers/perfetto/trace.h"

#include <inttypes.h>

enum { MAX_ANCESTORS = 1024 };

static vr_pf_track *track_in(vr_pf_trace *trace, uint32_t generation, uint64_t uuid) {
  vr_pf_track *track = vr_map_find_pair(&trace->tracks_by_uuid, generation, uuid);
  if (track) return track;
  track = vr_map_new_pair(&trace->tracks_by_uuid, generation, uuid, &trace->arena, sizeof *track);
  *track =
      (vr_pf_track){.uuid = uuid, .generation = generation, .location = trace->location, .multiplier = 1};
  track->pid = track->tid = track->device = track->queue = track->stream = track->node = -1;
  VR_APPEND(&trace->arena, trace->tracks, track);
  return track;
}

vr_pf_track *vr_pf_track_of(vr_pf_trace *trace, uint64_t uuid) {
  return track_in(trace, trace->generation, uuid);
}

int64_t vr_pf_number_after(vr_text text, const char *prefix) {
  size_t at = vr_text_find(text, vr_text_from(prefix));
  if (at == SIZE_MAX) return -1;
  text = vr_text_slice(text, at + strlen(prefix), text.len);
  int64_t number = 0;
  bool is_whole = vr_take_digits(&text, &number) && (text.len == 0 || !vr_is_digit(text.ptr[0]));
  return is_whole ? number : -1;
}

// Much of what the ROCm tools know of a track is only in its name. An `Agent [n]` counts CPUs too.
static void name_track(vr_pf_trace *trace, vr_pf_track *track, vr_text name) {
  track->name = vr_text_copy(&trace->arena, name);
  if (vr_text_starts(name, "THREAD ") && track->tid < 0) track->tid = vr_pf_number_after(name, " (");
  if (vr_text_starts(name, "GPU ") && !vr_text_contains(name, "Agent ["))
    track->device = vr_pf_number_after(name, " [");
  if (vr_text_starts(name, "GPU Kernel Dispatch ")) track->queue = vr_pf_number_after(name, " Queue ");
  if (vr_text_starts(name, "HIP Activity Stream ")) track->stream = vr_pf_number_after(name, " Stream ");
  if (vr_text_starts(name, "STREAM ["))
    track->stream = vr_pf_number_after(name, vr_text_starts(name, "STREAM [\" ") ? "[\" " : "[");
}

// Returns the slot for the latest process with the track's generation and pid. If it is empty, the caller
// fills it.
static vr_pf_process **latest_with_pid(vr_pf_trace *trace, const vr_pf_track *track) {
  vr_map *map = &trace->processes_by_pid;
  void *location = vr_map_find_pair(map, track->generation, (uint64_t)track->pid);
  if (!location)
    location = vr_map_new_pair(map, track->generation, (uint64_t)track->pid, &trace->arena, sizeof(void *));
  return (vr_pf_process **)location;
}

static vr_pf_process *new_process(vr_pf_trace *trace, const vr_pf_track *track, vr_text key) {
  vr_pf_process *process = VR_NEW(&trace->arena, vr_pf_process);
  *process = (vr_pf_process){key, trace->processes.count, track->pid, -1};
  VR_APPEND(&trace->arena, trace->processes, process);
  return process;
}

typedef struct {
  uint64_t uuid, parent;
  vr_text name, thread_name;
  int64_t pid, tid, multiplier;
  bool is_process, is_incremental;
} track_descriptor;

static void decode_owner(vr_pb_message field, bool is_process, track_descriptor *decoded) {
  decoded->is_process |= is_process;
  while (vr_pb_next(&field)) {
    if (field.tag == VR_PB_VARINT(1)) decoded->pid = (int64_t)field.number;
    if (field.tag == VR_PB_VARINT(2) && !is_process) decoded->tid = (int64_t)field.number;
    if (field.tag == VR_PB_BYTES(5) && !is_process) decoded->thread_name = vr_pb_bytes(&field);
  }
}

static track_descriptor decode_descriptor(vr_pb_message field) {
  track_descriptor decoded = {.pid = -1, .tid = -1};
  while (vr_pb_next(&field)) {
    if (field.tag == VR_PB_VARINT(1)) decoded.uuid = field.number;
    if (field.tag == VR_PB_VARINT(5)) decoded.parent = field.number;
    if (field.tag == VR_PB_BYTES(2) || field.tag == VR_PB_BYTES(10) || field.tag == VR_PB_BYTES(13))
      decoded.name = vr_pb_bytes(&field);
    if (field.tag == VR_PB_BYTES(3) || field.tag == VR_PB_BYTES(4))
      decode_owner(vr_pb_inner(&field), field.tag == VR_PB_BYTES(3), &decoded);
    if (field.tag != VR_PB_BYTES(8)) continue;
    for (vr_pb_message counter = vr_pb_inner(&field); vr_pb_next(&counter);) {
      if (counter.tag == VR_PB_VARINT(4)) decoded.multiplier = (int64_t)counter.number;
      if (counter.tag == VR_PB_VARINT(5)) decoded.is_incremental = counter.number != 0;
    }
  }
  return decoded;
}

// Descriptors repeat, and rocprofv3 leaves most fields out of the repeats, so each one only adds to what is
// known. Returns whether it added something that affects rows.
static bool add_to_track(vr_pf_trace *trace, vr_pf_track *track, const track_descriptor *decoded) {
  bool has_parent = decoded->parent && !track->parent;
  bool has_pid = decoded->pid >= 0 && track->pid < 0;
  bool has_tid = decoded->tid >= 0 && track->tid != decoded->tid;
  bool has_name = decoded->name.len && !track->name.len;
  bool has_multiplier = decoded->multiplier && decoded->multiplier != track->multiplier;
  bool has_increments = decoded->is_incremental && !track->is_incremental;
  if (has_parent) track->parent = decoded->parent;
  if (has_pid) track->pid = decoded->pid;
  if (has_tid) track->tid = decoded->tid;
  if (has_name) name_track(trace, track, decoded->name);
  if (has_multiplier) track->multiplier = decoded->multiplier;
  if (has_increments) track->is_incremental = true;
  if (decoded->thread_name.len && !vr_text_equal(decoded->thread_name, track->thread_name))
    track->thread_name = vr_text_copy(&trace->arena, decoded->thread_name);
  return has_parent || has_pid || has_tid || has_name || has_multiplier || has_increments;
}

void vr_pf_describe_track(vr_pf_trace *trace, vr_pf_sequence *sequence, vr_pb_message descriptor) {
  track_descriptor decoded = decode_descriptor(descriptor);
  vr_pf_track *track = vr_pf_track_of(trace, decoded.uuid);
  if (decoded.pid >= 0 && track->pid >= 0 && decoded.pid != track->pid) {
    // Another process uses the same uuids.
    trace->generation++;
    track = vr_pf_track_of(trace, decoded.uuid);
  }
  if (add_to_track(trace, track, &decoded) && track->was_used) trace->described_late = true;
  if (decoded.tid >= 0) sequence->thread = decoded.uuid;
  if (!decoded.is_process) return;
  // Two hosts may have the same pid, and even the same uuid for its track, but not the same recording.
  if (!track->described)
    track->described = *latest_with_pid(trace, track) =
        new_process(trace, track,
                    vr_text_format(&trace->arena, "%" PRId64 " %" PRIx64 " %" PRIx64 " %" PRIx64, decoded.pid,
                                   decoded.uuid, trace->recording.uuid, sequence->epoch));
  if (sequence->process && sequence->process != track->described) sequence->lost_at = -1;
  sequence->process = trace->recording.latest = track->described;
}

// Chooses a process for a track that has no process's track among its ancestors.
static vr_pf_process *fallback_process(vr_pf_trace *trace, const vr_pf_track *track) {
  if (track->writer && (track->pid < 0 || track->pid == track->writer->pid)) return track->writer;
  vr_pf_process **latest = latest_with_pid(trace, track);
  if (!*latest) *latest = new_process(trace, track, (vr_text){0});
  return *latest;
}

void vr_pf_resolve(vr_pf_trace *trace, vr_pf_track *track) {
  vr_pf_track *ancestor = track;
  for (int steps = 0; steps < MAX_ANCESTORS; steps++) {
    ancestor->was_used = true;
    if (track->tid < 0) track->tid = ancestor->tid;
    if (track->pid < 0) track->pid = ancestor->pid;
    if (ancestor->described || !ancestor->parent) break;
    ancestor = track_in(trace, track->generation, ancestor->parent);
    if (steps + 1 == MAX_ANCESTORS) vr_pf_fail(trace, "tracks nest %d deep, or form a circle", MAX_ANCESTORS);
  }
  track->process = ancestor->described ? ancestor->described : fallback_process(trace, track);
}

void vr_pf_resolve_all(vr_pf_trace *trace) {
  for (size_t i = 0; i < trace->tracks.count; i++) {
    vr_pf_track *track = trace->tracks.items[i];
    if (!track->has_events && track->tid < 0) continue;
    if (!track->process) vr_pf_resolve(trace, track);
    // Agents are numbered CPUs first, and a kernel of rocprof-sys gives both of its GPU's numbers.
    if (track->device >= 0 && track->node >= track->device)
      track->process->first_gpu_node = track->node - track->device;
  }
}

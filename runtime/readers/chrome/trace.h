// The reader of Chrome's JSON trace format, as PyTorch, XLA, rocprof v1 and other programs write it. A file
// goes in, and rows of calls, kernels, copies, markers and so on come out through a sink. From PyTorch, the
// event
//
//   {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 5, "dur": 2, "args": {"device": 0}}
//
// becomes a row of `kernels` that starts at 5us and lasts 2us.
//
// A file can hold gigabytes, so it is streamed, on several threads where the order of the events does not
// matter. The meaning of an event depends on which program wrote the file, so there are two steps. The
// *survey* (survey.c) reads the first events and guesses the writer and the processes. The *scan* (reader.c)
// parses every event (event.c), chooses its table (classify.c) and fills its row (rows.c). If the scan
// contradicts the guess, it returns VR_READ_RESURVEY, and the engine repeats the survey on the whole file.
//
// The *dialect* is the program that wrote the file. The *envelope* is the JSON around the array of events. A
// *range* is an event with a start and an end, and a *mark* is an instant.
#ifndef VR_READERS_CHROME_TRACE_H
#define VR_READERS_CHROME_TRACE_H

#include "base/map.h"
#include "runtime/readers/chrome/block.h"
#include "runtime/readers/chrome/merged.h"
#include "runtime/readers/chrome/xla.h"
#include "runtime/readers/reader.h"

// The library through which PyTorch traced an AMD GPU, if the file names one.
typedef enum { VR_CH_NO_TRACER, VR_CH_ROCTRACER, VR_CH_SDK, VR_CH_SDK_1_0 } vr_ch_tracer;

// What has been read so far of the JSON around the events.
typedef struct {
  vr_json *json;
  vr_sink *sink; // takes the devices, unless it is NULL
  bool is_bare;  // the file is only an array of events
  bool has_events, profiles_memory, may_be_amd;
  vr_ch_dialect dialect;
  vr_ch_tracer tracer;
  int64_t rank;       // or -1
  int64_t world_size; // or 0
} vr_ch_envelope;

extern const vr_json_options vr_ch_options;

vr_ch_envelope vr_ch_open_envelope(const vr_input *input, vr_sink *sink, vr_error *error);
// Reads up to the next array of events, and enters it. False if there is none.
bool vr_ch_enter_events(vr_ch_envelope *file);
// Reads an object, and says whether it has a phase and one more of the format's own members.
bool vr_ch_is_event(vr_json *json);
bool vr_ch_recognise(const vr_input *input, const vr_head *head);

// What the survey tells the scan about one process. It is passed as the `digest` of the vr_process.
typedef struct {
  vr_ch_dialect dialect;
  vr_ch_tracer tracer;
  unsigned duplicate_views;
  vr_value pid;               // may be missing
  bool has_pairs;             // the survey met a range whose ends are separate events
  bool swaps_shapes;          // `grid` holds the workgroup, and `block` the work-items
  const vr_ch_planes *planes; // of a trace from XLA, whose digest has them after this struct
  bool has_block;             // the Python package recorded the trace
  const vr_ch_block *block;   // the digest then has this after the struct
  // The rest is for a rank of a merged trace.
  bool is_merged, has_label;
  uint64_t id;                       // see vr_ch_rank_id()
  uint64_t start_offset, end_offset; // the part of the file whose GPU events belong to this rank
} vr_ch_process_info;

// Lists a generic trace's processes in the order of their pids, and a merged one's in the order of the file.
bool vr_ch_survey(const vr_input *input, vr_survey *survey, vr_error *error);
vr_ch_process_info vr_ch_info_of(const vr_sink *sink, size_t process);
// Whether a generic trace must have a process for the event's pid.
bool vr_ch_needs_process(const vr_ch_event *event);

// Ranges whose two ends are separate events.
typedef struct {
  vr_map by_thread;
  VR_ARRAY(struct vr_ch_stack *) stacks;
  VR_ARRAY(struct vr_ch_async) async;
} vr_ch_pairs;

// The state of one thread's pass over events. Only `pairs` and `work_item_launches` depend on the order of
// the events. The rest can be collected from parts of the file and merged afterwards.
typedef struct {
  vr_json *json;
  vr_sink *sink;
  size_t process;                // the current one's place in the survey
  vr_ch_process_info info;       // of the current process
  vr_value runtime_pid;          // the pid of the runtime calls, while the file seems to hold one process
  struct vr_ch_last_step *steps; // one for each process, or NULL
  vr_arena arena;
  vr_ch_pairs pairs;
  vr_map work_item_launches; // of bit sets of correlation ids
  vr_map threads_by_id;
  VR_ARRAY(struct vr_ch_thread *) threads;
  vr_fields fields_seen[VR_TABLE_COUNT],
      fields_missing[VR_TABLE_COUNT]; // the optional fields that some row has, or has not
  unsigned apis;                      // a bit for each vr_ch_api reported to the sink for the current process
  vr_value api_names[VR_CH_MTIA + 1],
      categories[VR_CH_MTIA_WORK + 1]; // the last of each api, and of each role
  unsigned views;
  bool has_gpu_rows; // the sink has been told that the current process has GPU rows
  bool has_work_item_launches;
  vr_xla_rows xla;
  size_t ranges; // counted only in a trace from XLA, which one thread reads
} vr_ch_scan;

void vr_ch_select_process(vr_ch_scan *scan, size_t process);
// Makes the event's process the current one. False if the survey missed it.
bool vr_ch_enter_process(vr_ch_scan *scan, const vr_ch_event *event);
// Notes the pid of a runtime call. Returns false at a second pid, since the file may then be a merged trace
// that the quick survey took for one process.
bool vr_ch_note_runtime_pid(vr_ch_scan *scan, vr_value pid);

// Sends a range or a mark, whose ends are its VR_CH_START and VR_CH_FINISH.
void vr_ch_send(vr_ch_scan *scan, const vr_ch_event *event);
// Does the same, but never holds back a ProfilerStep marker.
void vr_ch_send_row(vr_ch_scan *scan, const vr_ch_event *event);
void vr_ch_send_counters(vr_ch_scan *scan, const vr_ch_event *event);
// Tells the sink what the file carries and records.
void vr_ch_declare(const vr_ch_scan *scan);

// Must be called for each range of a PyTorch trace. Returns true for a ProfilerStep marker, which steps.c
// then sends later, so the caller must not.
bool vr_ch_hold_step(vr_ch_scan *scan, const vr_ch_event *event);
// Takes over the steps that another part of the file holds.
void vr_ch_merge_steps(vr_ch_scan *scan, vr_ch_scan *part);
// Sends the last step of each process, unless it is the profiler's empty closing one.
void vr_ch_finish_steps(vr_ch_scan *scan);

// Sends a range or a mark of a trace that the Python package recorded, if it is the user's.
void vr_ch_send_in_block(vr_ch_scan *scan, const vr_ch_event *event);
// Sends a marker for each step that the survey found in such a trace.
void vr_ch_send_block_steps(vr_ch_scan *scan);

// Takes an event that begins or ends a range, and sends the range once both ends are known.
void vr_ch_pair(vr_ch_scan *scan, const vr_ch_event *event);
// Sends the ranges that are still held, and frees them.
void vr_ch_finish_pairs(vr_ch_scan *scan);

// `name` has a NULL `ptr` if the event gives none.
void vr_ch_note_thread(vr_ch_scan *scan, vr_value pid, vr_value tid, vr_text name, uint64_t offset);
// Takes over the threads that another part of the file has named.
void vr_ch_merge_threads(vr_ch_scan *scan, vr_ch_scan *part);
void vr_ch_send_threads(vr_ch_scan *scan);
// Reads PyTorch's `deviceProperties`, and says whether all of them are NVIDIA's. It changes the sink's
// process.
bool vr_ch_read_devices(vr_json *json, vr_sink *sink);
// Reads rocprof v1's `otherData`.
void vr_ch_read_agents(vr_json *json, vr_sink *sink);

#endif

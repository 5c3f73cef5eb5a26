// The reader of Perfetto traces, as rocprofv3, rocprof-sys and omnitrace write them. A stream of protocol
// buffer packets goes in, and rows come out. The reader streams, because traces can be larger than memory:
//
//   bytes -> blocks (blocks.c) -> decoded packets (packets.c, decode.c)
//         -> events (sequences.c, events.c) -> slices (slices.c) -> rows (rows.c)
//
// The steps of the first line need nothing from earlier packets, so several threads do them side by side.
// Those of the second take the packets in file order, on one thread at a time.
//
// For example, a BEGIN event named hipMalloc at 100 ns and an END event at 180 ns on the track of thread 7
// make one slice, which becomes a row of `calls` with tid 7.
//
// Terms, all Perfetto's own but the last two:
//   sequence    the packets of one writer, which share interned strings and default values
//   interned    sent once with an id (iid), by which later packets of the sequence refer to it
//   track       a timeline, such as a thread, a GPU queue or a counter; tracks form a tree under a process
//   slice       a span of time on a track, from a begin event to an end event
//   annotation  a key and a value attached to an event; they become `args`, and some also fill fields
//   recording   one tracing session; merged.proto is several of them, end to end
//   pass        one reading of the file; some rules need a pass or two before the one that sends rows
//
// Field numbers are those of protos/perfetto/trace/ in Perfetto's source.
#ifndef VR_READERS_PERFETTO_TRACE_H
#define VR_READERS_PERFETTO_TRACE_H

#include "base/map.h"
#include "runtime/readers/perfetto/decode.h"
#include "runtime/readers/reader.h"

typedef struct {
  // A bit for each key. VR_PF_BOOKKEEPING's is set by any annotation, and VR_PF_PLAIN's by any unknown key.
  uint32_t present;
  uint64_t numbers[VR_PF_KEY_COUNT];
} vr_pf_known_values;

static inline bool vr_pf_has(const vr_pf_known_values *known_values, unsigned key_id) {
  return (known_values->present >> key_id) & 1U;
}

// Where a packet is in the file, as a report shows it: "byte 120".
typedef struct {
  const char *noun;
  int64_t offset;
} vr_pf_location;

typedef struct {
  vr_text key;
  size_t index;
  int64_t pid;            // or -1
  int64_t first_gpu_node; // the number of GPU 0 among all agents, or -1
} vr_pf_process;

typedef struct {
  vr_pf_location location;
  uint64_t start, end;
  uint64_t inner_end; // the latest end of the slices that the file puts inside it
  bool has_begun, has_ended;
  uint32_t depth, sequence;
  size_t name_length;
  vr_buffer name_and_category; // the name, then the category
  vr_buffer args;              // see vr_pf_next_arg()
  vr_pf_known_values known_values;
} vr_pf_slice;

typedef enum { VR_PF_BEGIN = 1, VR_PF_END, VR_PF_INSTANT, VR_PF_COUNTER } vr_pf_type;

// The index entry of one begin, end or instant event, for a track that has to be sorted by time.
typedef struct {
  union {
    uint64_t time; // until the track is sorted
    struct {
      uint32_t depth;
      uint32_t begin; // the ordinal of its slice's begin, or UINT32_MAX for a stray end
    };
  };
  uint32_t ordinal, type;
} vr_pf_index_entry;

typedef struct vr_pf_track {
  uint64_t uuid, parent;
  uint32_t generation;
  vr_pf_location location;
  vr_text name, thread_name;
  int64_t pid, tid, device, queue, stream, node; // each is -1 if the file does not say
  int64_t multiplier;
  bool is_incremental;
  vr_pf_process *described; // if this is a process's own track
  vr_pf_process *writer;    // of its first event
  vr_pf_process *process;   // once it is resolved
  bool has_events, was_used;

  bool is_out_of_order; // time goes backwards
  bool has_bad_pairs;   // pairing in file order gives slices that cannot be right
  bool is_annotated;    // by a ROCm tool, which writes each end after its own begin
  VR_ARRAY(vr_pf_index_entry) entries;

  // The state of one pass.
  uint64_t time;
  uint32_t ordinal;
  double total;
  VR_ARRAY(vr_pf_slice) open;
  VR_ARRAY(vr_pf_slice *) unmatched; // by the ordinal of the begin, if it is paired in time order
} vr_pf_track;

// The tables of interned strings that each sequence has.
typedef enum { VR_PF_CATEGORIES, VR_PF_NAMES, VR_PF_KEYS, VR_PF_STRINGS, VR_PF_TABLE_COUNT } vr_pf_table;

// An interned string.
typedef struct {
  vr_text text;
  vr_pf_key key_id; // of an annotation's name
} vr_pf_interned;

typedef struct {
  uint64_t id, value, unit;
  vr_wide offset; // to the trace's clock
  bool is_incremental;
} vr_pf_clock;

typedef struct {
  uint64_t id;
  bool was_cleared, has_events;
  int64_t lost_at;        // where it said that packets were lost, unless another process explains that; or -1
  uint64_t clock, track;  // the defaults
  uint64_t thread, epoch; // the last thread's track that it described, and the time of its last snapshot
  vr_pf_process *process;
  vr_map strings[VR_PF_TABLE_COUNT]; // of vr_pf_interned, by iid
  vr_arena arena;
  VR_ARRAY(vr_pf_clock) clocks;
} vr_pf_sequence;

typedef struct {
  uint64_t type, time;
  uint32_t sequence;
  vr_pf_track *track;
  vr_text name, category;
  double value;
  vr_pf_known_values known_values;
  vr_buffer args;
  size_t text_size;
  vr_buffer categories, key; // room to join texts in
} vr_pf_event;

// One recording. merged.proto is several of them, end to end, and each has its own ids.
typedef struct {
  bool has_config;
  uint64_t uuid; // a hash of it, or 0
  uint64_t primary_clock;
  vr_pf_process *latest;
  vr_map sequences;
  VR_ARRAY(vr_pf_clock) clocks;
} vr_pf_recording;

// Tracks and processes are kept from one pass over the file to the next.
typedef struct vr_pf_trace {
  const vr_input *input;
  vr_error *error;
  vr_sink *sink; // lends its threads to every pass; NULL in a survey
  bool failed, malformed;
  bool stopped;            // the pass has seen enough
  bool described_late;     // a descriptor changed a track after rows were made from it
  bool keeps_args;         // all of them, rather than those that fill fields
  int64_t offset;          // of the packet, or of the compressed packet that holds it
  uint64_t unpacked;       // the bytes that compressed packets have held so far
  vr_pf_location location; // of the packet, counting compressed packets as unpacked
  uint32_t generation;     // rises whenever track uuids start afresh, as in a new recording
  vr_pf_recording recording;
  vr_pf_event event;
  void (*take_event)(struct vr_pf_trace *trace);
  struct vr_pf_rows *rows; // NULL in a pass that sends no rows
  vr_arena arena;
  vr_map tracks_by_uuid, processes_by_pid;
  VR_ARRAY(vr_pf_track *) tracks;
  VR_ARRAY(vr_pf_process *) processes;
} vr_pf_trace;

// blocks.c
void vr_pf_read_packets(vr_pf_trace *trace);
// Reports damage in the current packet, unless some was found before.
void vr_pf_fail(vr_pf_trace *trace, const char *format, ...) VR_PRINTF(2, 3);

// sequences.c
void vr_pf_take_packet(vr_pf_trace *trace, const vr_pf_packet *packet, const vr_pf_batch *batch);
void vr_pf_end_recording(vr_pf_trace *trace);

// clocks.c
void vr_pf_take_snapshot(vr_pf_trace *trace, vr_pf_sequence *sequence, vr_pb_message snapshot);
// Advances the clock if it is incremental. Clock 0 is the trace's own.
uint64_t vr_pf_time_of(vr_pf_trace *trace, vr_pf_sequence *sequence, uint64_t id, uint64_t timestamp);

// events.c
void vr_pf_make_event(vr_pf_trace *trace, vr_pf_sequence *sequence, const vr_pf_packet *packet,
                      const vr_pf_batch *batch, uint64_t time);
// Takes the first of the args that an event or slice holds.
bool vr_pf_next_arg(vr_text *args, vr_text *key, vr_value *value);

// tracks.c
vr_pf_track *vr_pf_track_of(vr_pf_trace *trace, uint64_t uuid);
void vr_pf_describe_track(vr_pf_trace *trace, vr_pf_sequence *sequence, vr_pb_message descriptor);
// Finds the track's process, and its thread if it has one.
void vr_pf_resolve(vr_pf_trace *trace, vr_pf_track *track);
void vr_pf_resolve_all(vr_pf_trace *trace);
// The number that follows the first `prefix` in the text, or -1.
int64_t vr_pf_number_after(vr_text text, const char *prefix);

// slices.c
// Reads the file once, giving each event to the function.
void vr_pf_pass(vr_pf_trace *trace, void (*take_event)(vr_pf_trace *));
// Matches the current event with its begin or end, and sends the slice once it is complete.
void vr_pf_pair(vr_pf_trace *trace);
// Whether some track's begins and ends can be matched only by sorting them by time.
bool vr_pf_needs_sorting(const vr_pf_trace *trace);
// Reads the file once or twice without sending rows, so that the next pass knows every track, can match
// begins with ends and, with `for_depth`, knows the depth of each slice.
void vr_pf_prescan(vr_pf_trace *trace, bool for_depth);
void vr_pf_free(vr_pf_trace *trace);

// rows.c
typedef struct vr_pf_rows {
  vr_sink *sink;
  vr_arena arena;
  vr_map slice_infos;
  bool has_unsurveyed_process; // a row belongs to a process that the survey did not list
  bool is_annotated, is_rocprofv3;
  vr_fields filled[VR_TABLE_COUNT];
} vr_pf_rows;

void vr_pf_send_slice(vr_pf_trace *trace, vr_pf_track *track, const vr_pf_slice *slice);
void vr_pf_send_sample(vr_pf_trace *trace, vr_pf_track *track, double value);
// Sends the threads, and says what the file carries.
void vr_pf_send_rest(vr_pf_trace *trace);

#endif

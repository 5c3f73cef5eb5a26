// The *facts* of a run are what its files say apart from their rows. A format *carries* a field if it has a
// place for it. A process *recorded* a table if the profiler was tracing it, whether or not it has rows.
//
// The engine needs these to tell "nothing happened" from "nothing was traced". `no copies` passes on a trace
// that recorded copies and has none, but is unchecked on one that did not record them.
#ifndef VR_SINK_FACTS_H
#define VR_SINK_FACTS_H

#include "base/map.h"
#include "model/codec.h"
#include "model/tables.h"

// A small set of texts, in the order in which they came.
typedef struct {
  VR_ARRAY(vr_value) list;
  vr_map map;
} vr_text_set;

// What was being traced, in one process or in any of them.
typedef struct {
  vr_tables tables;
  vr_text_set apis;
  vr_text_set implied_apis; // those that calls' names show, where the calls are filed under another
  bool has_hip_call, has_hip_copy_call;
  bool traces_kernels; // the profiler would have written any kernel that ran
  bool has_launch;     // of a kernel or a graph
} vr_recording;

// A zeroed vr_facts is empty.
typedef struct {
  vr_arena arena;
  vr_fields carried[VR_TABLE_COUNT];
  uint64_t rows[VR_TABLE_COUNT]; // how many of each table or union were handed on; a filter drops some
  vr_tables from_kernels;        // `copies` and `memsets`, where HIP's copy and fill kernels are rows of them
  vr_recording recorded;         // by any process
  VR_ARRAY(vr_recording) by_process; // for the tables of a trace; use vr_facts_of_process()
  vr_text_set arg_keys;              // a sample, for suggestions
  uint16_t recent_arg_keys[64];      // places in that list, by a key's length and last letter
  vr_text_set
      unread_code; // for each binary with kernels that are not in `code`: its name, a newline, and why
} vr_facts;

void vr_facts_add_table(vr_facts *facts, uint32_t process, vr_table table);
void vr_facts_trace_kernels(vr_facts *facts, uint32_t process);
void vr_facts_add_call(vr_facts *facts, uint32_t process, vr_text api, vr_text name);
void vr_facts_add_arg_key(vr_facts *facts, vr_text key);
void vr_facts_add_unread_code(vr_facts *facts, vr_text file, const char *why);
void vr_facts_merge(vr_facts *into, const vr_facts *more);
void vr_facts_encode(vr_buffer *out, const vr_facts *facts);
void vr_facts_merge_encoded(vr_facts *into, vr_decoder *in, vr_arena *scratch);
void vr_facts_free(vr_facts *facts);

// The fields that the files carry in a table or, for a union, in any of its tables.
vr_fields vr_facts_carried(const vr_facts *facts, vr_table table);
const vr_recording *vr_facts_of_process(const vr_facts *facts, uint32_t process);

// Of a union: whether any of its tables was recorded.
bool vr_has_table(const vr_recording *recording, vr_table table);
bool vr_has_api(const vr_recording *recording, vr_text api);
// The same, or it has a call whose name is of that api, as an MPI_Init among the `host` functions.
bool vr_has_names_of_api(const vr_recording *recording, vr_text api);
// Whether it has the calls of an api that launches GPU work, as `hip` and `cuda` do.
bool vr_has_gpu_api(const vr_recording *recording);
bool vr_is_gpu_api(vr_text api);
// Whether a call of this name launches a kernel or a graph.
bool vr_is_launch(vr_text name);

#endif

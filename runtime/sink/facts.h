// What files say of themselves, apart from their rows: which tables and fields they carry and record.
#ifndef VR_SINK_FACTS_H
#define VR_SINK_FACTS_H

#include "common/codec.h"
#include "common/map.h"
#include "common/model.h"

// A small set of texts, in the order in which they came.
typedef struct {
  VR_ARRAY(vr_value) list;
  vr_map map;
} vr_word_set;

// All zeroes knows nothing.
typedef struct {
  vr_arena arena;
  vr_fields carried[VR_TABLE_COUNT];
  vr_tables recorded;
  vr_word_set apis;
  vr_word_set arg_keys; // a sample, for suggestions
  bool has_hip_call, has_hip_copy_call;
} vr_facts;

void vr_facts_add_call(vr_facts *facts, vr_text api, vr_text name);
void vr_facts_add_arg_key(vr_facts *facts, vr_text key);
void vr_facts_merge(vr_facts *into, const vr_facts *more);
void vr_facts_encode(vr_buffer *out, const vr_facts *facts);
void vr_facts_merge_encoded(vr_facts *into, vr_decoder *in, vr_arena *scratch);
void vr_facts_free(vr_facts *facts);

bool vr_facts_have_api(const vr_facts *facts, vr_text api);
// Of a union: whether any of its tables is.
bool vr_facts_record(const vr_facts *facts, vr_table table);

// Whether a HIP or CUDA call of this name waits for the GPU.
bool vr_call_blocks(vr_text name);

#endif

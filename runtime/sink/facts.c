// Collects, merges and serialises the facts about what a run's files carry and recorded.
#include "runtime/sink/facts.h"
#include "base/keys.h"

#include "model/apis.h"

enum { MAX_ARG_KEYS = 512, MAX_ARG_KEY_LENGTH = 64 };

static void add_word(vr_arena *arena, vr_text_set *words, vr_text word) {
  if (vr_map_find_text(&words->map, word)) return;
  word = vr_text_copy(arena, word);
  vr_map_add_text(&words->map, vr_arena_copy(arena, &word, sizeof word));
  VR_PUSH(words->list, vr_string(word));
}

static void add_words(vr_arena *arena, vr_text_set *into, const vr_text_set *more) {
  for (size_t i = 0; i < more->list.count; i++)
    add_word(arena, into, vr_text_of(more->list.items[i]));
}

static void free_words(vr_text_set *words) {
  free(words->list.items);
  vr_map_free(&words->map);
}

static vr_recording *recording_of(vr_facts *facts, size_t process) {
  while (facts->by_process.count <= process)
    VR_PUSH(facts->by_process, (vr_recording){0});
  return &facts->by_process.items[process];
}

void vr_facts_add_table(vr_facts *facts, uint32_t process, vr_table table) {
  facts->recorded.tables |= VR_TABLE_BIT(table);
  if (vr_table_about(table)->traced) recording_of(facts, process)->tables |= VR_TABLE_BIT(table);
}

void vr_facts_trace_kernels(vr_facts *facts, uint32_t process) {
  facts->recorded.traces_kernels = recording_of(facts, process)->traces_kernels = true;
}

// Readers ask this of every call, and one sweep for a letter is far quicker than a search for each word.
bool vr_is_launch(vr_text name) {
  for (size_t at = 0; at < name.len; at++) {
    vr_text rest = vr_text_slice(name, at, name.len);
    if (name.ptr[at] != 'L' || !vr_text_starts(rest, "Launch")) continue;
    if (vr_text_starts(rest, "LaunchKernel") || vr_text_starts(rest, "LaunchCooperativeKernel") ||
        vr_text_ends(vr_text_slice(name, 0, at), "Graph"))
      return true;
  }
  return false;
}

// Returns whether that told the recording anything new.
static bool add_call(vr_arena *arena, vr_recording *recording, vr_text api, vr_text name) {
  const vr_recording before = *recording;
  // Some readers say this for every row.
  size_t apis = recording->apis.list.count;
  if (apis == 0 || !vr_text_equal(vr_text_of(recording->apis.list.items[apis - 1]), api))
    add_word(arena, &recording->apis, api);
  recording->tables |= VR_TABLE_BIT(VR_T_CALLS);
  const char *shown = vr_api_of_name(name);
  if (shown && !vr_text_is(api, shown)) add_word(arena, &recording->implied_apis, vr_text_from(shown));
  if (!recording->has_hip_copy_call && vr_text_is(api, "hip") && vr_text_starts(name, "hip")) {
    recording->has_hip_call = true;
    // A graph may hold copies that no call of their own announces.
    recording->has_hip_copy_call = vr_text_contains(name, "Memcpy") || vr_text_starts(name, "hipGraphLaunch");
  }
  if (!recording->has_launch && vr_is_gpu_api(api)) recording->has_launch = vr_is_launch(name);
  return recording->apis.list.count != apis || recording->has_launch != before.has_launch ||
         recording->implied_apis.list.count != before.implied_apis.list.count ||
         recording->has_hip_call != before.has_hip_call ||
         recording->has_hip_copy_call != before.has_hip_copy_call;
}

void vr_facts_add_call(vr_facts *facts, uint32_t process, vr_text api, vr_text name) {
  if (add_call(&facts->arena, recording_of(facts, process), api, name))
    add_call(&facts->arena, &facts->recorded, api, name);
}

// Readers call this for every member of every row's `args`, so most keys are recognised without hashing them.
void vr_facts_add_arg_key(vr_facts *facts, vr_text key) {
  size_t count = facts->arg_keys.list.count;
  if (count >= MAX_ARG_KEYS || key.len > MAX_ARG_KEY_LENGTH) return;
  size_t slot = key.len ? key.len * 5 + (uint8_t)key.ptr[key.len - 1] : 0;
  uint16_t *recent = &facts->recent_arg_keys[slot % VR_COUNT(facts->recent_arg_keys)];
  if (*recent < count && vr_text_equal(vr_text_of(facts->arg_keys.list.items[*recent]), key)) return;
  add_word(&facts->arena, &facts->arg_keys, key);
  if (facts->arg_keys.list.count > count) *recent = (uint16_t)count;
}

void vr_facts_add_unread_code(vr_facts *facts, vr_text file, const char *why) {
  add_word(&facts->arena, &facts->unread_code, vr_text_format(&facts->arena, "%.*s\n%s", VR_SHOW(file), why));
}

static void merge_recording(vr_arena *arena, vr_recording *into, const vr_recording *more) {
  into->tables |= more->tables;
  into->traces_kernels |= more->traces_kernels;
  into->has_launch |= more->has_launch;
  into->has_hip_call |= more->has_hip_call;
  into->has_hip_copy_call |= more->has_hip_copy_call;
  add_words(arena, &into->apis, &more->apis);
  add_words(arena, &into->implied_apis, &more->implied_apis);
}

void vr_facts_merge(vr_facts *into, const vr_facts *more) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    into->carried[table] |= more->carried[table];
    into->rows[table] += more->rows[table];
  }
  into->from_kernels |= more->from_kernels;
  merge_recording(&into->arena, &into->recorded, &more->recorded);
  for (size_t i = 0; i < more->by_process.count; i++)
    merge_recording(&into->arena, recording_of(into, i), &more->by_process.items[i]);
  add_words(&into->arena, &into->arg_keys, &more->arg_keys);
  add_words(&into->arena, &into->unread_code, &more->unread_code);
}

static void encode_recording(vr_buffer *out, const vr_recording *recording) {
  vr_encode_varint(out, recording->tables);
  vr_encode_varint(out, recording->traces_kernels);
  vr_encode_varint(out, recording->has_launch);
  vr_encode_varint(out, recording->has_hip_call);
  vr_encode_varint(out, recording->has_hip_copy_call);
  vr_encode_value(out, vr_list(recording->apis.list.items, recording->apis.list.count));
  vr_encode_value(out, vr_list(recording->implied_apis.list.items, recording->implied_apis.list.count));
}

void vr_facts_encode(vr_buffer *out, const vr_facts *facts) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    vr_encode_varint(out, (uint64_t)facts->carried[table]);
    vr_encode_varint(out, (uint64_t)(facts->carried[table] >> 64U));
    vr_encode_varint(out, facts->rows[table]);
  }
  vr_encode_varint(out, facts->from_kernels);
  encode_recording(out, &facts->recorded);
  vr_encode_varint(out, facts->by_process.count);
  for (size_t i = 0; i < facts->by_process.count; i++)
    encode_recording(out, &facts->by_process.items[i]);
  vr_encode_value(out, vr_list(facts->arg_keys.list.items, facts->arg_keys.list.count));
  vr_encode_value(out, vr_list(facts->unread_code.list.items, facts->unread_code.list.count));
}

static void decode_words(vr_arena *arena, vr_text_set *into, vr_decoder *in, vr_arena *scratch) {
  vr_value words = vr_decode_value(in, scratch);
  for (size_t i = 0; i < vr_item_count(words); i++)
    add_word(arena, into, vr_text_of(words.items[i]));
}

static void decode_recording(vr_arena *arena, vr_recording *into, vr_decoder *in, vr_arena *scratch) {
  into->tables |= (vr_tables)vr_decode_varint(in);
  into->traces_kernels |= vr_decode_varint(in) != 0;
  into->has_launch |= vr_decode_varint(in) != 0;
  into->has_hip_call |= vr_decode_varint(in) != 0;
  into->has_hip_copy_call |= vr_decode_varint(in) != 0;
  decode_words(arena, &into->apis, in, scratch);
  decode_words(arena, &into->implied_apis, in, scratch);
}

void vr_facts_merge_encoded(vr_facts *into, vr_decoder *in, vr_arena *scratch) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    into->carried[table] |= vr_decode_varint(in);
    into->carried[table] |= (vr_fields)vr_decode_varint(in) << 64U;
    into->rows[table] += vr_decode_varint(in);
  }
  into->from_kernels |= (vr_tables)vr_decode_varint(in);
  decode_recording(&into->arena, &into->recorded, in, scratch);
  for (size_t i = 0, count = vr_decode_varint(in); i < count && !in->failed; i++)
    decode_recording(&into->arena, recording_of(into, i), in, scratch);
  decode_words(&into->arena, &into->arg_keys, in, scratch);
  decode_words(&into->arena, &into->unread_code, in, scratch);
}

static void free_recording(vr_recording *recording) {
  free_words(&recording->apis);
  free_words(&recording->implied_apis);
}

void vr_facts_free(vr_facts *facts) {
  free_recording(&facts->recorded);
  for (size_t i = 0; i < facts->by_process.count; i++)
    free_recording(&facts->by_process.items[i]);
  free(facts->by_process.items);
  free_words(&facts->arg_keys);
  free_words(&facts->unread_code);
  vr_arena_free(&facts->arena);
  *facts = (vr_facts){0};
}

vr_fields vr_facts_carried(const vr_facts *facts, vr_table table) {
  vr_fields carried = 0;
  for (unsigned member = 0; member < VR_TABLE_COUNT; member++)
    if (vr_table_about(table)->members & VR_TABLE_BIT(member)) carried |= facts->carried[member];
  if (carried || !(facts->from_kernels & VR_TABLE_BIT(table))) return carried;
  return facts->carried[VR_T_KERNELS] & vr_table_about(table)->fields;
}

const vr_recording *vr_facts_of_process(const vr_facts *facts, uint32_t process) {
  static const vr_recording nothing;
  return process < facts->by_process.count ? &facts->by_process.items[process] : &nothing;
}

bool vr_has_table(const vr_recording *recording, vr_table table) {
  if (table == VR_T_IDLE) table = VR_T_KERNELS;
  // If no traced HIP call copies, then the lack of copies is a fact about the program.
  if (table == VR_T_COPIES && recording->has_hip_call && !recording->has_hip_copy_call) return true;
  // Launches without any kernel show that the kernels were lost.
  if (table == VR_T_KERNELS && recording->traces_kernels && !recording->has_launch) return true;
  return (recording->tables & vr_table_about(table)->members) != 0;
}

bool vr_has_api(const vr_recording *recording, vr_text api) {
  return vr_map_find_text(&recording->apis.map, api) != NULL;
}

bool vr_has_names_of_api(const vr_recording *recording, vr_text api) {
  return vr_has_api(recording, api) || vr_map_find_text(&recording->implied_apis.map, api);
}

bool vr_is_gpu_api(vr_text api) {
  static const char *const apis[] = {"hip", "cuda", "xpu", "mtia", "privateuse1"};
  for (size_t i = 0; i < VR_COUNT(apis); i++)
    if (vr_text_is(api, apis[i])) return true;
  return false;
}

bool vr_has_gpu_api(const vr_recording *recording) {
  for (size_t i = 0; i < recording->apis.list.count; i++)
    if (vr_is_gpu_api(vr_text_of(recording->apis.list.items[i]))) return true;
  return false;
}

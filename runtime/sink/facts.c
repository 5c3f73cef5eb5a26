// What files say of themselves.
#include "runtime/sink/facts.h"

enum { MOST_ARG_KEYS = 512, LONGEST_ARG_KEY = 64 };

static bool is_word(const void *item, const void *key) {
  return vr_text_equal(*(const vr_text *)item, *(const vr_text *)key);
}

static void add_word(vr_arena *arena, vr_word_set *words, vr_text word) {
  uint64_t hash = vr_text_hash(word);
  if (vr_map_find(&words->map, hash, is_word, &word)) return;
  word = vr_text_copy(arena, word);
  vr_map_add(&words->map, hash, vr_arena_copy(arena, &word, sizeof word));
  VR_PUSH(words->list, vr_string(word));
}

static void add_words(vr_arena *arena, vr_word_set *into, const vr_word_set *more) {
  for (size_t i = 0; i < more->list.count; i++)
    add_word(arena, into, vr_text_of(more->list.items[i]));
}

static void free_words(vr_word_set *words) {
  free(words->list.items);
  vr_map_free(&words->map);
}

void vr_facts_add_call(vr_facts *facts, vr_text api, vr_text name) {
  // Some readers say this for every row.
  size_t apis = facts->apis.list.count;
  if (apis == 0 || !vr_text_equal(vr_text_of(facts->apis.list.items[apis - 1]), api))
    add_word(&facts->arena, &facts->apis, api);
  facts->recorded |= VR_TABLE_BIT(VR_T_CALLS);
  if (facts->has_hip_copy_call || !vr_text_is(api, "hip") || !vr_text_starts(name, "hip")) return;
  facts->has_hip_call = true;
  // A graph may hold copies that no call of their own announces.
  facts->has_hip_copy_call |= vr_text_contains(name, "Memcpy") || vr_text_starts(name, "hipGraphLaunch");
}

void vr_facts_add_arg_key(vr_facts *facts, vr_text key) {
  if (facts->arg_keys.list.count < MOST_ARG_KEYS && key.len <= LONGEST_ARG_KEY)
    add_word(&facts->arena, &facts->arg_keys, key);
}

void vr_facts_merge(vr_facts *into, const vr_facts *more) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++)
    into->carried[table] |= more->carried[table];
  into->recorded |= more->recorded;
  into->has_hip_call |= more->has_hip_call;
  into->has_hip_copy_call |= more->has_hip_copy_call;
  add_words(&into->arena, &into->apis, &more->apis);
  add_words(&into->arena, &into->arg_keys, &more->arg_keys);
}

void vr_facts_encode(vr_buffer *out, const vr_facts *facts) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    vr_encode_varint(out, (uint64_t)facts->carried[table]);
    vr_encode_varint(out, (uint64_t)(facts->carried[table] >> 64U));
  }
  vr_encode_varint(out, facts->recorded);
  vr_encode_varint(out, facts->has_hip_call);
  vr_encode_varint(out, facts->has_hip_copy_call);
  vr_encode_value(out, vr_list(facts->apis.list.items, facts->apis.list.count));
  vr_encode_value(out, vr_list(facts->arg_keys.list.items, facts->arg_keys.list.count));
}

static void decode_words(vr_arena *arena, vr_word_set *into, vr_decoder *in, vr_arena *scratch) {
  vr_value words = vr_decode_value(in, scratch);
  for (size_t i = 0; i < vr_item_count(words); i++)
    add_word(arena, into, vr_text_of(words.items[i]));
}

void vr_facts_merge_encoded(vr_facts *into, vr_decoder *in, vr_arena *scratch) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    into->carried[table] |= vr_decode_varint(in);
    into->carried[table] |= (vr_fields)vr_decode_varint(in) << 64U;
  }
  into->recorded |= (vr_tables)vr_decode_varint(in);
  into->has_hip_call |= vr_decode_varint(in) != 0;
  into->has_hip_copy_call |= vr_decode_varint(in) != 0;
  decode_words(&into->arena, &into->apis, in, scratch);
  decode_words(&into->arena, &into->arg_keys, in, scratch);
}

void vr_facts_free(vr_facts *facts) {
  free_words(&facts->apis);
  free_words(&facts->arg_keys);
  vr_arena_free(&facts->arena);
  *facts = (vr_facts){0};
}

bool vr_facts_have_api(const vr_facts *facts, vr_text api) {
  return vr_map_find(&facts->apis.map, vr_text_hash(api), is_word, &api) != NULL;
}

bool vr_facts_record(const vr_facts *facts, vr_table table) {
  vr_tables recorded = facts->recorded;
  // If no traced HIP call copies, then the lack of copies is a fact about the program.
  if (facts->has_hip_call && !facts->has_hip_copy_call) recorded |= VR_TABLE_BIT(VR_T_COPIES);
  // That says nothing of kernels, so it does not make a union recorded.
  return ((vr_table_about(table)->members == VR_TABLE_BIT(table) ? recorded : facts->recorded) &
          vr_table_about(table)->members) != 0;
}

bool vr_call_blocks(vr_text name) {
  static const char *const vendors[] = {"hipDrv", "hip", "cuda", "cu"};
  for (size_t i = 0; i < VR_COUNT(vendors); i++) {
    if (!vr_text_starts(name, vendors[i])) continue;
    vr_text verb = vr_text_slice(name, strlen(vendors[i]), name.len);
    if (verb.len == 0 || verb.ptr[0] < 'A' || verb.ptr[0] > 'Z') return false;
    return vr_text_contains(verb, "Synchronize") ||
           (vr_text_starts(verb, "Memcpy") && !vr_text_contains(verb, "Async"));
  }
  return false;
}

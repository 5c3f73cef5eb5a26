// What the rules have asked.
#include "runtime/engine/asks.h"

typedef struct {
  uint32_t query;
  vr_format format;
  vr_value captures;
} question;

static bool asks_it(const void *item, const void *key) {
  const vr_ask *ask = item;
  const question *wanted = key;
  return ask->query == wanted->query && ask->format == wanted->format &&
         vr_value_order(vr_list(ask->captures, wanted->captures.len), wanted->captures) == 0;
}

vr_ask *vr_asks_find(vr_asks *asks, const vr_pack *pack, uint32_t query, vr_format format,
                     const vr_value *captures, bool adding) {
  size_t count = vr_query_capture_count(pack, &pack->queries.items[query]);
  question wanted = {query, format, vr_list(captures, count)};
  uint64_t hash = vr_hash_mix(vr_value_hash(wanted.captures), (uint64_t)query * VR_FORMAT_COUNT + format);
  vr_ask *ask = vr_map_find(&asks->map, hash, asks_it, &wanted);
  if (ask || !adding) return ask;
  vr_value *copies = VR_NEW_ARRAY(&asks->arena, vr_value, count);
  for (size_t i = 0; i < count; i++)
    copies[i] = vr_lasting(vr_value_copy(&asks->arena, captures[i]));
  ask = VR_NEW(&asks->arena, vr_ask);
  *ask = (vr_ask){.query = query, .format = format, .captures = copies};
  vr_map_add(&asks->map, hash, ask);
  VR_PUSH(asks->all, ask);
  return ask;
}

void vr_asks_free(vr_asks *asks) {
  for (size_t i = 0; i < asks->all.count; i++)
    vr_tally_free(&asks->all.items[i]->tally);
  for (size_t i = 0; i < asks->origins.count; i++)
    vr_facts_free(&asks->origins.items[i]->facts);
  free(asks->origins.items);
  free(asks->all.items);
  vr_map_free(&asks->map);
  vr_arena_free(&asks->arena);
}

const vr_value *vr_ask_last_captures(const vr_pack *pack, const vr_ask *ask) {
  const vr_query *query = &pack->queries.items[ask->query];
  return ask->captures + vr_query_capture_count(pack, query) - query->captures;
}

vr_folding vr_ask_folding(const vr_pack *pack, const vr_ask *ask) {
  const vr_query *query = &pack->queries.items[ask->query];
  bool has_parameter = vr_aggregate_about(query->aggregate)->has_parameter;
  return (vr_folding){query->aggregate, query->kind,
                      has_parameter ? vr_ask_last_captures(pack, ask)[-1] : vr_missing()};
}

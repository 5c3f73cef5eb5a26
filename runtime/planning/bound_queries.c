// Finds a bound query by its query, its format and the values of its captures.
#include "runtime/planning/bound_queries.h"

typedef struct {
  uint32_t query;
  vr_format format;
  vr_value captures;
} query_key;

static bool has_same_key(const void *item, const void *key) {
  const vr_bound_query *bound = item;
  const query_key *wanted = key;
  return bound->query == wanted->query && bound->format == wanted->format &&
         vr_value_order(vr_list(bound->captures, wanted->captures.len), wanted->captures) == 0;
}

vr_bound_query *vr_bound_queries_find(vr_bound_queries *bound_queries, const vr_pack *pack, uint32_t query,
                                      vr_format format, const vr_value *captures, bool adding) {
  size_t count = vr_query_capture_count(pack, &pack->queries.items[query]);
  query_key wanted = {query, format, vr_list(captures, count)};
  uint64_t hash = vr_hash_mix(vr_value_hash(wanted.captures), (uint64_t)query * VR_FORMAT_COUNT + format);
  vr_bound_query *bound = vr_map_find(&bound_queries->map, hash, has_same_key, &wanted);
  if (bound || !adding) return bound;
  vr_value *copies = VR_NEW_ARRAY(&bound_queries->arena, vr_value, count);
  for (size_t i = 0; i < count; i++)
    copies[i] = vr_lasting(vr_value_copy(&bound_queries->arena, captures[i]));
  bound = VR_NEW(&bound_queries->arena, vr_bound_query);
  *bound = (vr_bound_query){.query = query, .format = format, .captures = copies};
  vr_map_add(&bound_queries->map, hash, bound);
  VR_PUSH(bound_queries->all, bound);
  return bound;
}

void vr_bound_queries_free(vr_bound_queries *bound_queries) {
  for (size_t i = 0; i < bound_queries->all.count; i++)
    vr_accumulator_free(&bound_queries->all.items[i]->accumulator);
  for (size_t i = 0; i < bound_queries->origins.count; i++)
    vr_facts_free(&bound_queries->origins.items[i]->facts);
  free(bound_queries->origins.items);
  free(bound_queries->all.items);
  vr_map_free(&bound_queries->map);
  vr_arena_free(&bound_queries->arena);
}

const vr_value *vr_bound_query_last_captures(const vr_pack *pack, const vr_bound_query *bound) {
  const vr_query *query = &pack->queries.items[bound->query];
  return bound->captures + vr_query_capture_count(pack, query) - query->captures;
}

vr_aggregation vr_bound_query_aggregation(const vr_pack *pack, const vr_bound_query *bound) {
  const vr_query *query = &pack->queries.items[bound->query];
  bool has_parameter = vr_aggregate_about(query->aggregate)->has_parameter;
  return (vr_aggregation){.aggregate = query->aggregate,
                          .kind = query->kind,
                          .parameter =
                              has_parameter ? vr_bound_query_last_captures(pack, bound)[-1] : vr_missing()};
}

// Tells the kinds of NVTX event apart, and reads those that are not timed but name a domain or a thread. A
// domain is a library's own group of ranges, such as NCCL's.
#include "runtime/readers/nsys/export.h"

enum { MARK = 34, THREAD_NAME = 39, PUSHED_RANGE = 59, STARTED_RANGE = 60, DOMAIN_NAME = 75 };
// The same three kinds of timed event, when they were imported from an NVTXT file.
enum { IMPORTED_MARK = 65, IMPORTED_PUSHED_RANGE = 70, IMPORTED_STARTED_RANGE = 71 };

vr_nsys_event_kind vr_nsys_kind_of_event(const vr_sql_value *cells) {
  switch (vr_nsys_code(cells[VR_NSYS_EVENT_TYPE])) {
  case MARK:
  case IMPORTED_MARK: return VR_NSYS_MARK;
  case PUSHED_RANGE:
  case STARTED_RANGE:
  case IMPORTED_PUSHED_RANGE:
  case IMPORTED_STARTED_RANGE: return VR_NSYS_RANGE;
  default: return VR_NSYS_UNTIMED;
  }
}

typedef struct {
  int64_t process_id, id;
  vr_text name;
} domain;

static bool is_same_domain(const void *item, const void *key) {
  const domain *a = item, *b = key;
  return a->process_id == b->process_id && a->id == b->id;
}

static uint64_t hash_of(const domain *key) {
  return vr_hash_mix((uint64_t)key->process_id << (unsigned)VR_NSYS_ID_BITS, (uint64_t)key->id);
}

// False if the event is in no domain.
static bool key_of(const vr_sql_value *cells, domain *key) {
  *key = (domain){.process_id = vr_nsys_process_id(cells[VR_NSYS_GLOBAL_ID])};
  return key->process_id >= 0 && vr_sql_integer(cells[VR_NSYS_DOMAIN], &key->id);
}

const vr_text *vr_nsys_domain_name(const vr_nsys_export *file, const vr_sql_value *cells) {
  domain key;
  const domain *found =
      key_of(cells, &key) ? vr_map_find(&file->domains, hash_of(&key), is_same_domain, &key) : NULL;
  return found ? &found->name : NULL;
}

static bool take_name(void *context, const vr_sql_value *cells) {
  vr_nsys_export *file = context;
  int64_t type = vr_nsys_code(cells[VR_NSYS_EVENT_TYPE]);
  if (type != THREAD_NAME && type != DOMAIN_NAME) return true;
  bool has_name = cells[VR_NSYS_NAME].type == SQLITE_TEXT;
  vr_text name = vr_text_copy(&file->arena, vr_sql_text(cells[VR_NSYS_NAME], &(vr_sql_digits){0}));
  vr_nsys_thread thread = {0, has_name ? VR_NSYS_NAMED_BY_PROGRAM : VR_NSYS_UNNAMED, name};
  if (type == THREAD_NAME && vr_sql_integer(cells[VR_NSYS_GLOBAL_ID], &thread.global_id))
    VR_PUSH(file->threads, thread);
  domain key;
  if (type != DOMAIN_NAME || !has_name || !key_of(cells, &key)) return true;
  domain *known = vr_map_find(&file->domains, hash_of(&key), is_same_domain, &key);
  if (!known)
    vr_map_add(&file->domains, hash_of(&key), known = vr_arena_copy(&file->arena, &key, sizeof key));
  // Of two names, the one that is kept does not depend on the order of the rows.
  if (vr_text_compare(name, known->name) > 0) known->name = name;
  file->has_mpi_domain |= vr_text_is(name, "MPI");
  return true;
}

bool vr_nsys_read_nvtx_names(vr_nsys_export *file, vr_nsys_source *source) {
  return vr_sql_rows_scan(&source->rows, source->head, take_name, file, file->error);
}

// Pairs the two rows of a CUDA call. repeats.h explains why. The C and the SQL here must agree.
#include "runtime/readers/nsys/repeats.h"

#define VERSION_PATTERN "*_v[0-9][0-9][0-9][0-9]*"
#define RUNTIME "CUPTI_ACTIVITY_KIND_RUNTIME"
#define VERSIONED \
  "eventClass IS NOT 67 AND nameId IN (SELECT id FROM StringIds WHERE value GLOB '" VERSION_PATTERN "')"
#define REPEATS(condition)                                                                               \
  "(globalTid, correlationId) IN (SELECT globalTid, correlationId FROM " RUNTIME " WHERE correlationId " \
  "AND " condition ")"

vr_sql_rows vr_nsys_unrepeated_calls(vr_database *database) {
  // clang-format off
  return vr_sql_rows_of_query(database, RUNTIME " NOT INDEXED WHERE CASE "
                              "WHEN eventClass = 1 OR (" VERSIONED ") THEN 0 "
                              "WHEN " REPEATS(VERSIONED) " THEN 0 "
                              "WHEN eventClass = 67 AND " REPEATS("eventClass = 1") " THEN 0 ELSE 1 END");
  // clang-format on
}

bool vr_nsys_has_version(const char *name) {
  return sqlite3_strglob(VERSION_PATTERN, name) == 0;
}

static bool repeats(const vr_nsys_call *doubtful, const vr_nsys_call *other) {
  return doubtful->correlation == other->correlation && doubtful->thread == other->thread &&
         doubtful->correlation != 0 && (other->is_versioned || (other->is_driver && doubtful->is_backtrace));
}

// Pairs the waiting rows that repeat this call, looking at the latest first.
static void release_repeats(vr_nsys_pairing *pairing, const vr_nsys_call *call) {
  for (size_t back = 1; pairing->waiting && back <= VR_NSYS_NEIGHBOURS; back++) {
    vr_nsys_call *earlier = &pairing->recent[(pairing->count - back) % VR_NSYS_NEIGHBOURS];
    if (!earlier->is_waiting || !repeats(earlier, call)) continue;
    earlier->is_waiting = false;
    pairing->waiting--;
  }
}

bool vr_nsys_pair_call(vr_nsys_pairing *pairing, const vr_sql_value *cells, bool has_version) {
  int64_t class = vr_nsys_code(cells[VR_NSYS_CLASS]);
  vr_nsys_call call = {.is_versioned = has_version && class != VR_NSYS_BACKTRACE_CLASS,
                       .is_driver = class == VR_NSYS_DRIVER_CLASS,
                       .is_backtrace = class == VR_NSYS_BACKTRACE_CLASS};
  if (!vr_sql_integer(cells[VR_NSYS_GLOBAL_ID], &call.thread) ||
      !vr_sql_integer(cells[VR_NSYS_CORRELATION], &call.correlation))
    call.correlation = 0;
  bool is_doubtful = call.is_waiting = !call.is_versioned && !call.is_driver;
  if (!is_doubtful) release_repeats(pairing, &call);
  for (size_t i = 0; call.is_waiting && i < VR_NSYS_NEIGHBOURS; i++)
    call.is_waiting = !repeats(&call, &pairing->recent[i]);

  vr_nsys_call *oldest = &pairing->recent[pairing->count % VR_NSYS_NEIGHBOURS];
  pairing->has_unpaired |= oldest->is_waiting;
  pairing->waiting = pairing->waiting - oldest->is_waiting + call.is_waiting;
  *oldest = call;
  if (pairing->count < VR_NSYS_NEIGHBOURS) pairing->first[pairing->count] = call;
  pairing->count++;
  return is_doubtful;
}

bool vr_nsys_finish_pairing(vr_nsys_pairing *pairing, const vr_nsys_pairing *next) {
  for (size_t i = 0; next && i < VR_NSYS_NEIGHBOURS; i++)
    release_repeats(pairing, &next->first[i]);
  return !pairing->has_unpaired && pairing->waiting == 0;
}

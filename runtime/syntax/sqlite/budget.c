// Limits SQL by its steps and, since one step can copy or sort a great deal, by processor time as well.
#include "runtime/syntax/sqlite/budget.h"

#include "base/system.h"
#include "runtime/syntax/sqlite/functions.h"

// Only a query far worse than a few sorts of the file runs out.
enum { BASE_STEPS = 100 * 1000 * 1000, STEPS_PER_BYTE = 100, STEPS_PER_TICK = 200 };
enum { SECOND = 1000 * 1000 * 1000, BASE_SECONDS = 10, NANOSECONDS_PER_BYTE = 10 * 1000 };
// The length of a value is limited too, since nothing can interrupt a step.
enum { BASE_VALUE_BYTES = 256 << 10, MAX_VALUE_BYTES = 64 << 20 };

// The thread's clock takes a system call, so it is read only when the coarse one has moved. A connection may
// pass from one thread to another.
static void update_time(vr_sql_budget *budget) {
  int64_t wall_clock = vr_coarse_clock();
  if (wall_clock == budget->wall_clock) return;
  int64_t thread_clock = vr_thread_clock();
  if (budget->wall_clock && pthread_equal(budget->thread, pthread_self()) &&
      thread_clock > budget->thread_clock)
    budget->time += thread_clock - budget->thread_clock;
  budget->wall_clock = wall_clock;
  budget->thread_clock = thread_clock;
  budget->thread = pthread_self();
}

static int on_progress(void *context) {
  vr_sql_budget *budget = context;
  budget->steps += STEPS_PER_TICK;
  update_time(budget);
  return budget->steps > budget->max_steps || budget->time > budget->max_time;
}

void vr_sql_budget_install(vr_sql_budget *budget, sqlite3 *handle, uint64_t file_size) {
  *budget =
      (vr_sql_budget){.max_steps = BASE_STEPS + STEPS_PER_BYTE * file_size,
                      .max_time = (int64_t)BASE_SECONDS * SECOND + NANOSECONDS_PER_BYTE * (int64_t)file_size};
  uint64_t longest = BASE_VALUE_BYTES + 4 * file_size;
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, longest < MAX_VALUE_BYTES ? (int)longest : MAX_VALUE_BYTES);
  sqlite3_progress_handler(handle, STEPS_PER_TICK, on_progress, budget);
  vr_limit_functions(&budget->functions, handle);
}

bool vr_sql_budget_fail(const vr_sql_budget *budget, const char *shown, vr_error *error) {
  if (budget->functions.stopped) return vr_function_limit_fail(&budget->functions, shown, error);
  if (budget->steps > budget->max_steps)
    return VR_FAIL(error,
                   "%s: the query passed the limit of %d SQL steps, and %d more for each byte of the file",
                   shown, BASE_STEPS, STEPS_PER_BYTE);
  return VR_FAIL(
      error,
      "%s: the query passed the limit of %d s of processor time, and %d s more for each MB of the file",
      shown, BASE_SECONDS, NANOSECONDS_PER_BYTE / 1000);
}

// Limits the steps and processor time that SQL may take on a connection, so that an endless query ends in an
// error and does not hang a CI job.
#ifndef VR_SYNTAX_SQLITE_BUDGET_H
#define VR_SYNTAX_SQLITE_BUDGET_H

#include "runtime/syntax/sqlite/functions.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdint.h>

typedef struct {
  uint64_t max_steps, steps; // of SQLite's virtual machine
  int64_t max_time, time;    // on the processor, in nanoseconds
  // The last readings of the clocks, and the thread that took them.
  int64_t wall_clock, thread_clock;
  pthread_t thread;
  vr_function_limit functions;
} vr_sql_budget;

// The budget grows with the size of the file, and must outlive the connection.
void vr_sql_budget_install(vr_sql_budget *budget, sqlite3 *handle, uint64_t file_size);
// Says which limit interrupted a query, and is false.
bool vr_sql_budget_fail(const vr_sql_budget *budget, const char *shown, vr_error *error);

#endif

// Puts a wrapper in the place of each costly function. It looks at the arguments' lengths, and then has
// SQLite's own function do the work on a second connection, so that the results are exactly SQLite's.
#include "runtime/syntax/sqlite/functions.h"

#include "base/system.h"
#include "base/text.h"

// A call is refused if the product of the lengths passes the first figure, and timed if it passes the second.
enum { MAX_PRODUCT = 1000 * 1000 * 1000, TIMED_PRODUCT = 100 * 1000 };
enum { MAX_SECONDS = 3, FREE_NANOSECONDS_PER_BYTE = 100 };

typedef struct {
  const char *name, *arguments;
} function;

static const function costly[] = {{"instr", "?,?"}, {"replace", "?,?,?"}, {"trim", "?,?"},   {"ltrim", "?,?"},
                                  {"rtrim", "?,?"}, {"like", "?,?"},      {"like", "?,?,?"}, {"glob", "?,?"},
                                  {"unhex", "?,?"}, {"json_patch", "?,?"}};

typedef struct {
  const function *about;
  vr_function_limit *limit;
  sqlite3 *plain; // opened at the first call
  sqlite3_stmt *original;
} wrapper;

static void free_wrapper(void *context) {
  wrapper *self = context;
  sqlite3_finalize(self->original);
  sqlite3_close(self->plain);
  free(self);
}

static bool prepare_original(wrapper *self, sqlite3 *caller) {
  if (!self->plain && sqlite3_open_v2(":memory:", &self->plain, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                                      NULL) != SQLITE_OK)
    vr_out_of_memory();
  sqlite3_limit(self->plain, SQLITE_LIMIT_LENGTH, sqlite3_limit(caller, SQLITE_LIMIT_LENGTH, -1));
  sqlite3_limit(self->plain, SQLITE_LIMIT_LIKE_PATTERN_LENGTH,
                sqlite3_limit(caller, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, -1));
  char sql[64];
  sqlite3_snprintf(sizeof sql, sql, "SELECT %s(%s)", self->about->name, self->about->arguments);
  return sqlite3_prepare_v2(self->plain, sql, -1, &self->original, NULL) == SQLITE_OK;
}

static void call_original(wrapper *self, sqlite3_context *call, int count, sqlite3_value **arguments) {
  bool ok = self->original || prepare_original(self, sqlite3_context_db_handle(call));
  for (int i = 0; ok && i < count; i++)
    ok = sqlite3_bind_value(self->original, i + 1, arguments[i]) == SQLITE_OK;
  if (ok && sqlite3_step(self->original) == SQLITE_ROW) {
    sqlite3_result_value(call, sqlite3_column_value(self->original, 0));
  } else {
    sqlite3_result_error(call, sqlite3_errmsg(self->plain), -1);
    sqlite3_result_error_code(call, sqlite3_errcode(self->plain));
  }
  sqlite3_reset(self->original);
}

// Asking for the length of a number would turn it into text.
static int64_t length_of(sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  return type == SQLITE_TEXT || type == SQLITE_BLOB ? sqlite3_value_bytes(value) : 0;
}

static void call_within_limit(sqlite3_context *call, int count, sqlite3_value **arguments) {
  wrapper *self = sqlite3_user_data(call);
  int64_t first = length_of(arguments[0]), second = length_of(arguments[1]);
  if (first * second > MAX_PRODUCT || self->limit->time_left < 0) {
    self->limit->stopped = self->about->name;
    sqlite3_result_error_code(call, SQLITE_INTERRUPT);
    return;
  }
  int64_t start = first * second > TIMED_PRODUCT ? vr_thread_clock() : 0;
  call_original(self, call, count, arguments);
  int64_t excess = start ? vr_thread_clock() - start - FREE_NANOSECONDS_PER_BYTE * (first + second) : 0;
  if (excess > 0) self->limit->time_left -= excess;
}

void vr_limit_functions(vr_function_limit *limit, sqlite3 *handle) {
  *limit = (vr_function_limit){.time_left = MAX_SECONDS * INT64_C(1000000000)};
  for (const function *about = costly; about < costly + VR_COUNT(costly); about++) {
    wrapper *self = vr_alloc(1, sizeof *self);
    *self = (wrapper){.about = about, .limit = limit};
    int count = (int)(strlen(about->arguments) + 1) / 2;
    if (sqlite3_create_function_v2(handle, about->name, count,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, self,
                                   call_within_limit, NULL, NULL, free_wrapper) != SQLITE_OK)
      vr_out_of_memory();
  }
}

bool vr_function_limit_fail(const vr_function_limit *limit, const char *shown, vr_error *error) {
  if (limit->time_left < 0)
    return VR_FAIL(error,
                   "%s: %s() and its kin passed the limit of %d s of processor time; give them shorter texts",
                   shown, limit->stopped, MAX_SECONDS);
  return VR_FAIL(error,
                 "%s: the lengths of the first two arguments of %s(), multiplied, pass the limit of %d",
                 shown, limit->stopped, MAX_PRODUCT);
}

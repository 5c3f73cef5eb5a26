// The limits on SQL's processor time, lowered so that the test need not spend it.
#include "runtime/syntax/sqlite/budget.h"
#include "tests/support/unit.h"

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

static void assert_stopped_by_time(const char *sql) {
  sqlite3 *handle = NULL;
  vr_sql_budget budget;
  vr_error error;
  assert_int_equal(sqlite3_open(":memory:", &handle), SQLITE_OK);
  vr_sql_budget_install(&budget, handle, 0);
  assert_int_equal(sqlite3_exec(handle, "SELECT randomblob(200000)", NULL, NULL, NULL), SQLITE_OK);
  budget.max_time /= 200;
  assert_int_equal(sqlite3_exec(handle, sql, NULL, NULL, NULL), SQLITE_INTERRUPT);
  assert_false(vr_sql_budget_fail(&budget, "a.db", &error));
  assert_non_null(strstr(error.message, "a.db: the query passed the limit of 10 s of processor time"));
  sqlite3_close(handle);
}

static void costly_steps_run_out_of_time(void **state) {
  (void)state;
  assert_stopped_by_time(ENDLESS "SELECT max(randomblob(200000)) FROM n");
  assert_stopped_by_time(ENDLESS
                         "SELECT max(replace(printf('%.*c', 100000 + i % 2, 'a'), 'a', 'bb')) FROM n");
  assert_stopped_by_time(ENDLESS "SELECT randomblob(100000) FROM n ORDER BY 1");
}

static void assert_function_stopped(const char *sql, const char *message) {
  sqlite3 *handle = NULL;
  vr_sql_budget budget;
  vr_error error;
  assert_int_equal(sqlite3_open(":memory:", &handle), SQLITE_OK);
  vr_sql_budget_install(&budget, handle, 0);
  budget.functions.time_left /= 200;
  assert_int_equal(sqlite3_exec(handle, sql, NULL, NULL, NULL), SQLITE_INTERRUPT);
  assert_false(vr_sql_budget_fail(&budget, "a.db", &error));
  assert_non_null(strstr(error.message, message));
  sqlite3_close(handle);
}

#define LONG_TEXTS "printf('%.*c', 200000, 'a'), printf('%.*c', 100000, 'a') || 'b'"

TEST(a_quadratic_function_is_stopped) {
  assert_function_stopped("SELECT instr(" LONG_TEXTS ")", "arguments of instr(), multiplied, pass the limit");
  assert_function_stopped("SELECT rtrim(" LONG_TEXTS ")", "arguments of rtrim()");
  assert_function_stopped("SELECT replace(" LONG_TEXTS ", '')", "arguments of replace()");
  assert_function_stopped(
      ENDLESS "SELECT max(trim(printf('%.*c', 2000 + i % 2, 'a'), printf('%.*c', 2000, 'b') || 'a')) FROM n",
      "a.db: trim() and its kin passed the limit of 3 s");
}

// The quoted result of an expression, or its error.
static void evaluate(sqlite3 *handle, const char *expression, char *out, int size) {
  sqlite3_stmt *query = NULL;
  sqlite3_snprintf(size, out, "SELECT quote(%s)", expression);
  assert_int_equal(sqlite3_prepare_v2(handle, out, -1, &query, NULL), SQLITE_OK);
  bool ok = sqlite3_step(query) == SQLITE_ROW;
  sqlite3_snprintf(size, out, "%s",
                   ok ? (const char *)sqlite3_column_text(query, 0) : sqlite3_errmsg(handle));
  sqlite3_finalize(query);
}

TEST(limited_functions_give_what_sqlite_does) {
  static const char *const expressions[] = {"instr('é€x', 'x')",
                                            "instr(x'0102', x'02')",
                                            "instr(12345, 34)",
                                            "instr(NULL, 'a')",
                                            "replace(5, '', 1)",
                                            "replace('abab', 'b', 'é')",
                                            "trim('€a€', '€')",
                                            "ltrim(1.5, 1)",
                                            "rtrim('', '')",
                                            "'Ab' LIKE 'a_'",
                                            "'a%' LIKE 'a!%' ESCAPE '!'",
                                            "'a' LIKE 'a' ESCAPE 'xx'",
                                            "'Ab' GLOB '[a-z]b'",
                                            "json_patch('{', '{}')",
                                            "json_array(json_patch('{}', '{\"a\":1}'))"};
  sqlite3 *plain = NULL, *limited = NULL;
  vr_sql_budget budget;
  assert_int_equal(sqlite3_open(":memory:", &plain), SQLITE_OK);
  assert_int_equal(sqlite3_open(":memory:", &limited), SQLITE_OK);
  vr_sql_budget_install(&budget, limited, 0);
  for (size_t i = 0; i < VR_COUNT(expressions); i++) {
    char expected[128], found[128];
    evaluate(plain, expressions[i], expected, sizeof expected);
    evaluate(limited, expressions[i], found, sizeof found);
    assert_string_equal(found, expected);
  }
  sqlite3_close(plain);
  sqlite3_close(limited);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(costly_steps_run_out_of_time),
                                     cmocka_unit_test(a_quadratic_function_is_stopped),
                                     cmocka_unit_test(limited_functions_give_what_sqlite_does)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

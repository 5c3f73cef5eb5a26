"""Legacy queries compare as Python does, under validate-rocpd and as a pack."""
import json
import operator
import sqlite3
from contextlib import closing

import harness
from synth import rocpd, rows

COMPARISONS = {"equals": operator.eq, "not_equals": operator.ne, "greater_than": operator.gt,
               "greater_than_or_equal": operator.ge, "less_than": operator.lt,
               "less_than_or_equal": operator.le}
NO_ROW = "SELECT 1 WHERE 0"
RESULTS = {"SELECT 1": 1, "SELECT 1.0": 1.0, "SELECT '1'": "1", "SELECT NULL": None, NO_ROW: None,
           "SELECT x'31'": b"1", "SELECT 9007199254740993": 2**53 + 1, "SELECT 5, -2 AS count;": -2,
           "SELECT 0, 1 AS COUNT UNION ALL SELECT 1, 1": 0}
EXPECTED = [1, True, -0.5, "1", None, [1], 2**53]


class Queries(harness.FolderTest):
    def setUp(self):
        super().setUp()
        self.database = self.folder / "synthetic.db"
        self.rules = self.folder / "rules.json"
        rocpd.write(rows.parse("calls name=hipMalloc start=1 end=2"), self.database)

    def execute(self, script):
        with closing(sqlite3.connect(self.database)) as connection:
            connection.executescript(script)

    def write(self, queries, **table):
        queries = [{"description": "holds", "error_message": "broken", **query} for query in queries]
        self.rules.write_text(json.dumps({"required_tables": [
            {"required_columns": [], "validation_queries": queries, **(table or {"name": "regions"})}]}))

    def validate(self, *flags):
        return harness.vrun("validate-rocpd", "-db", self.database, "-r", self.rules, *flags)

    def verdicts(self):
        report = json.loads(harness.vrun(self.rules, self.database, "--report", "json").stdout)
        return [rule["verdict"] for rule in report["rules"]]

    def test_comparisons_that_python_can_make(self):
        queries, holds = [], []
        for name, compare in COMPARISONS.items():
            for sql, actual in RESULTS.items():
                for expected in EXPECTED:
                    try:
                        holds.append(compare(actual, expected))
                    except TypeError:
                        continue
                    queries.append({"query": sql, "comparison": name, "expected_result": expected})
        self.write(queries)
        lines = [line for line in self.validate().stdout.splitlines() if line[:5] in ("Pass:", "Fail:")]
        self.assertEqual([line.startswith("Pass") for line in lines], holds)
        vacuous = [query["query"] == NO_ROW and query["comparison"] == "not_equals" for query in queries]
        self.assertEqual(self.verdicts()[1:], ["fail" if not held else "unchecked" if empty else "pass"
                                               for held, empty in zip(holds, vacuous)])

    def test_comparisons_that_python_cannot_make(self):
        for sql, expected in (("SELECT NULL", 1), (NO_ROW, 1), ("SELECT '2'", 1), ("SELECT 2", "1"),
                              ("SELECT 2", None), ("SELECT 2", [1]), ("SELECT x'32'", "1")):
            with self.subTest(sql=sql, expected=expected):
                self.write([{"query": sql, "comparison": "greater_than", "expected_result": expected}])
                self.assertEqual(self.validate().returncode, 1)
                self.assertIn(harness.vrun(self.rules, self.database).returncode, (1, 2))

    def test_text_stays_text(self):
        text = 'a"""b" ${env("HOME")} \\ \n} rule x { skip "y" } # \u00b5\u2028\x7f\t\r'
        self.write([{"query": f"SELECT '{text}'", "expected_result": text, "description": text,
                     "error_message": text}], name="regions", _comment=text)
        self.assertEqual(self.verdicts(), ["pass", "pass"])
        self.assertEqual(self.validate("--strict").returncode, 0)

    def test_each_table_with_the_prefix_must_pass(self):
        self.execute("CREATE TABLE t_a(x); INSERT INTO t_a VALUES (1); CREATE VIEW t_b AS SELECT 1 AS x;"
                     "CREATE TABLE T_other(y); CREATE TABLE tXc(y)")
        self.write([{"query": "SELECT {table_name}.x FROM {table_name}", "expected_result": 1}],
                   name_prefix="t_", required_columns=["x"])
        self.assertIn("queries: 2 passed, 0 failed", self.validate().stdout)
        self.assertEqual(self.verdicts(), ["pass", "pass"])
        self.execute("CREATE VIEW t_c AS SELECT 2 AS x; CREATE VIEW t_d AS SELECT 1 AS X")
        self.assertIn("queries: 2 passed, 1 failed", self.validate().stdout)
        self.assertEqual(self.verdicts(), ["fail", "fail"])

    def test_a_table_whose_name_is_sql_fails(self):
        self.execute('CREATE TABLE "regions WHERE 0"(x)')
        self.write([], name_prefix="regions ", min_rows=0)
        self.assertEqual(self.validate().returncode, 65)
        self.assertEqual(self.verdicts(), ["fail"])

    def test_any_schema_will_do_and_nothing_is_written(self):
        self.database.unlink()
        self.execute("CREATE TABLE regions(x); INSERT INTO regions VALUES (1)")
        before = self.database.read_bytes()
        self.write([{"query": "DELETE FROM regions", "expected_result": None},
                    {"query": "SELECT x FROM regions", "expected_result": 1}])
        result = self.validate()
        self.assertEqual(result.returncode, 65)
        self.assertIn("queries: 1 passed, 1 failed", result.stdout)
        self.assertEqual(self.database.read_bytes(), before)

    def test_a_row_from_one_table_does_not_excuse_another(self):
        self.execute("CREATE VIEW t_a AS SELECT 1 AS x; CREATE VIEW t_b AS SELECT 0 AS x")
        self.write([{"query": "SELECT x FROM {table_name} WHERE x", "comparison": "not_equals",
                     "expected_result": 5}], name_prefix="t_")
        self.assertEqual(self.verdicts(), ["pass", "unchecked"])

    def test_the_default_rules(self):
        sound = """CREATE TABLE top_kernels(name, total_calls, total_duration, average, percentage);
                   CREATE TABLE kernels(name, start, end, id, category, queue, stream);
                   CREATE TABLE threads(name, start, end, tid); CREATE TABLE regions(name, start, end, tid);
                   INSERT INTO top_kernels(name) VALUES ('k'); INSERT INTO regions(start) VALUES (1);
                   INSERT INTO kernels(name, start, end) VALUES ('k', 1, 2);"""
        for fault in ("", "UPDATE top_kernels SET name = NULL", "UPDATE kernels SET name = NULL",
                      "UPDATE kernels SET end = 1", "UPDATE regions SET start = 0", "DELETE FROM regions",
                      "DROP TABLE threads"):
            with self.subTest(fault=fault):
                self.database.unlink()
                self.execute(sound + fault)
                result = harness.vrun("validate-rocpd", "-db", self.database)
                self.assertEqual(result.returncode, 65 if fault else 0, result.stdout)

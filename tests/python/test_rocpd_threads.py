"""A rocpd file that is read on several threads gives what one thread gives, however odd or damaged it is."""
import gzip
import json
import sqlite3
import unittest
from contextlib import closing

import harness
from synth import rocpd
from synth.rows import Process

ROWS = 4000
PAGE = 4096
RULES = """rule r {
  expect [count(calls), count(kernels), sum(int(args.size) of calls)] == [0]
  no calls where start > 3990ns
  no kernels
}"""
WHOLE = f"[{ROWS}, {sum(range(ROWS))}]\n"
TOTALS = "[count(calls), sum(int(args.size) of calls)]"


class RocpdThreads(harness.FolderTest):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "7_results.db"
        calls = [{"name": "hipMalloc", "start": i + 1, "end": i + 2, "args": {"ptr": "0x1", "size": str(i)}}
                 for i in range(ROWS)]
        (self.folder / "pack.vrule").write_text(RULES)
        self.write({"calls": calls})

    def write(self, tables):
        self.path.unlink(missing_ok=True)
        rocpd.write([Process(7, tables=tables)], self.path)
        with closing(sqlite3.connect(self.path)) as database:
            names = [name for name, in database.execute("SELECT name FROM sqlite_master WHERE rootpage")]
        self.strings = next(name for name in names if name.startswith("rocpd_string_"))
        self.tables = {kind: next(name for name in names if name.startswith(f"rocpd_{kind}_"))
                       for kind in ("region", "arg", "event")}

    def change(self, script):
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(script.format(string=self.strings, **self.tables))

    def enlarge(self):
        """A large file is searched for damage by its pages alone."""
        self.change("CREATE TABLE filler AS SELECT zeroblob(9000000)")

    def leaves(self, kind):
        """Where the table's leaves begin, but for the last."""
        with closing(sqlite3.connect(self.path)) as database:
            query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
            root, = database.execute(query, [self.tables[kind]]).fetchone()
        page = self.path.read_bytes()[(root - 1) * PAGE:root * PAGE]
        self.assertEqual(page[0], 5)
        cells = [int.from_bytes(page[12 + 2 * i:14 + 2 * i], "big")
                 for i in range(int.from_bytes(page[3:5], "big"))]
        return [(int.from_bytes(page[at:at + 4], "big") - 1) * PAGE for at in cells]

    def alike(self, *arguments):
        results = [harness.vrun(*arguments, self.path, jobs, cwd=self.folder)
                   for jobs in ("-j1", "-j2", "-j5")]
        for result in results[1:]:
            self.assertEqual((result.returncode, result.stdout, result.stderr),
                             (results[0].returncode, results[0].stdout, results[0].stderr))
        return results[0]

    def assert_whole(self):
        self.assertEqual(self.alike("query", TOTALS).stdout, WHOLE)
        self.assertEqual(self.alike("pack.vrule", "--report", "json").returncode, 1)

    def test_a_private_copy(self):
        self.path.write_bytes(gzip.compress(self.path.read_bytes(), compresslevel=0))
        self.assert_whole()

    def test_kernels_and_copies(self):
        times = [{"start": 10 * i + 1, "end": 10 * i + 5} for i in range(1500)]
        tables = {"kernels": [{"name": f"k{i % 7}", **time} for i, time in enumerate(times)],
                  "copies": [{"direction": "h2d", "bytes": i, **time} for i, time in enumerate(times)]}
        self.write(tables)
        result = self.alike("query", '[count(kernels where name == "k0"), sum(bytes of copies) / 1B]')
        self.assertEqual(result.stdout, f"[215, {sum(range(1500))}]\n")
        self.assertEqual(self.alike("pack.vrule", "--report", "json").returncode, 1)

    def test_markers_with_repeated_and_unique_messages(self):
        # The long messages are more than a thread remembers.
        names = [f"layer {i % 7}" if i % 2 else f'"{i}" ' + "x" * 1500 for i in range(2400)]
        markers = [{"name": name, "start": 10 * i + 1, "end": 10 * i + 5} for i, name in enumerate(names)]
        self.write({"markers": markers})
        for change in "", "DELETE FROM {region} WHERE id = 1; DELETE FROM {event} WHERE id = 1":
            self.change(change)
            report = json.loads(self.alike("query", "--report", "json", "markers").stdout)
            listed = report["results"][0]["value"]
            self.assertEqual([row["name"] for row in listed], names[bool(change):])

    def test_categories_that_first_appear_in_a_later_part(self):
        self.change("""INSERT INTO {string} (id, string) VALUES (9999, 'HIP_X');
                       UPDATE {event} SET stack_id = id, category_id = iif(id > 3500, 9999, category_id)""")
        question = '[count(calls where category == "HIP_X"), sum(correlation of calls)]'
        self.assertEqual(self.alike("query", question).stdout, f"[500, {sum(range(ROWS + 1))}]\n")

    def test_a_lost_row_is_noticed(self):
        self.enlarge()
        data = bytearray(self.path.read_bytes())
        data[self.leaves("region")[3] + 4] -= 1  # the number of rows in the page
        self.path.write_bytes(data)
        result = self.alike("query", "count(calls)")
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn("has cells that do not add up to its size", result.stderr)

    def test_ids_with_gaps_and_at_the_limits(self):
        self.change("""UPDATE {region} SET id = id - 9223372036854775807 WHERE id < 10;
                       UPDATE {region} SET id = 9223372036854775807 - id WHERE id > 3000;
                       UPDATE {arg} SET id = id + 1000000 WHERE id > 7997;
                       UPDATE {event} SET id = 3 * id + 9000 WHERE id > 2500;
                       UPDATE {region} SET event_id = 3 * event_id + 9000 WHERE event_id > 2500;
                       UPDATE {arg} SET event_id = 3 * event_id + 9000 WHERE event_id > 2500""")
        self.assert_whole()

    def test_ids_that_are_not_the_key(self):
        self.change("""CREATE TABLE old AS SELECT * FROM {region} ORDER BY id DESC; DROP TABLE {region};
                       CREATE TABLE {region} AS SELECT * FROM old""")
        self.assert_whole()

    def test_an_argument_given_twice_in_distant_rows(self):
        self.change("""INSERT INTO {arg} (guid, event_id, position, type, name, value)
                       SELECT guid, event_id, position, type, name, value + 1 FROM {arg}
                       WHERE name = 'size'""")
        self.assertEqual(self.alike("query", TOTALS).returncode, 0)

    def test_a_damaged_id_is_an_error(self):
        self.enlarge()
        sound = self.path.read_bytes()
        for kind in self.tables:
            for leaf, high_byte in (5, 0xff), (-5, 0x81):
                with self.subTest(kind=kind, leaf=leaf):
                    data = bytearray(sound)
                    page = self.leaves(kind)[leaf]
                    cell = page + int.from_bytes(data[page + 12:page + 14], "big")
                    self.assertEqual([byte >> 7 for byte in data[cell:cell + 3]], [0, 1, 0])
                    data[cell + 1] = high_byte
                    self.path.write_bytes(data)
                    for question in TOTALS, "count(threads)":
                        result = self.alike("query", question)
                        self.assertEqual((result.returncode, result.stdout), (2, ""))
                        self.assertRegex(result.stderr, f"in table rocpd_{kind}_.*ids that are out of order")

    def test_a_damaged_page_is_noticed_whatever_is_read(self):
        self.enlarge()
        sound = self.path.read_bytes()
        places = [(kind, self.leaves(kind)[leaf]) for kind in self.tables for leaf in (1, -1)]
        for kind, page in places:
            self.path.write_bytes(sound[:page] + bytes(PAGE) + sound[page + PAGE:])
            for question in TOTALS, "count(calls)", "count(threads)":
                with self.subTest(kind=kind, page=page, question=question):
                    result = self.alike("query", question)
                    self.assertEqual((result.returncode, result.stdout), (2, ""))
                    self.assertRegex(result.stderr, "7_results.db: .*(damaged|malformed)")


if __name__ == "__main__":
    unittest.main()

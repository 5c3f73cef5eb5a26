"""SQLite traces as they are found on disk: still open, compressed, read-only, cut short or many."""
import gzip
import os
import shutil
import sqlite3
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

import harness
from synth import rocpd
from synth.rows import Process

PAGE = 4096
COUNT = "count(calls)"
SQL_COUNT = 'sum(n of sql("""SELECT count(*) AS n FROM regions"""))'


def process(pid=7, count=3, **row):
    calls = [{"name": "hipFree", "start": i, "end": i + 1, **row} for i in range(count)]
    return Process(pid, tables={"calls": calls})


def stored(database, table):
    query = "SELECT name, rootpage FROM sqlite_master WHERE type = 'table' AND name GLOB ?"
    return database.execute(query, [f"rocpd_{table}_*"]).fetchone()


def double_regions(database):
    table, _ = stored(database, "region")
    database.execute(f"INSERT INTO {table} SELECT NULL, guid, nid, pid, tid, start, end, name_id, event_id "
                     f"FROM {table}")


class SqliteInputs(unittest.TestCase):
    def setUp(self):
        root = tempfile.TemporaryDirectory()
        self.addCleanup(root.cleanup)
        self.root = Path(root.name)
        self.folder = self.root / "a run?x=1#%41"
        self.scratch = self.root / "scratch"
        self.folder.mkdir()
        self.scratch.mkdir()
        self.path = self.folder / "7_results.db"
        rocpd.write([process()], self.path)

    def contents(self):
        files = {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in self.folder.iterdir()}
        return files, self.folder.stat().st_mtime_ns

    def query(self, expression):
        """Every run also shows that the input is unchanged and that no temporary file is left."""
        before = self.contents()
        result = harness.vrun("query", expression, self.folder, env={"TMPDIR": str(self.scratch)})
        self.assertTrue(before == self.contents())
        self.assertEqual(os.listdir(self.scratch), [])
        return result

    def assert_gives(self, expression, value):
        result = self.query(expression)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, f"{value}\n", ""))

    def assert_count(self, count):
        for expression in (COUNT, SQL_COUNT):
            self.assert_gives(expression, count)

    def assert_refused(self, cause):
        for expression in (COUNT, SQL_COUNT, "count(threads)"):
            result = self.query(expression)
            self.assertEqual((result.returncode, result.stdout), (2, ""), expression)
            self.assertRegex(result.stderr, f"7_results.db.*{cause}")

    def live_wal(self):
        """A writer that has doubled the calls twice, in its log alone."""
        database = sqlite3.connect(self.path, isolation_level=None)
        self.addCleanup(database.close)
        database.execute("PRAGMA journal_mode = WAL")
        double_regions(database)
        double_regions(database)
        return database, Path(f"{self.path}-wal")

    def test_read_only_directory(self):
        with closing(sqlite3.connect(self.path)) as database:
            database.execute("PRAGMA journal_mode = WAL")
        self.path.chmod(0o444)
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        self.assert_count(3)

    def test_compressed(self):
        packed = gzip.compress(self.path.read_bytes())
        self.path.unlink()
        Path(f"{self.path}.gz").write_bytes(packed)
        self.assert_count(3)
        Path(f"{self.path}.gz").write_bytes(packed[:-20])
        self.assert_refused("cut short")

    def test_live_log_is_read_whole(self):
        self.live_wal()
        self.assert_count(12)

    def test_log_that_was_restarted(self):
        database, _ = self.live_wal()
        database.execute("PRAGMA wal_checkpoint(RESTART)")
        double_regions(database)
        self.assert_count(24)

    def test_log_beside_the_target_of_a_link(self):
        self.live_wal()
        link = self.root / "link.db"
        link.symlink_to(self.path)
        self.assertEqual(harness.vrun("query", COUNT, link).stdout, "12\n")

    def test_damaged_log(self):
        _, wal = self.live_wal()
        sound = wal.read_bytes()
        self.folder = self.root / "copy"
        self.folder.mkdir()
        shutil.copy(self.path, self.folder)
        for damaged in (sound[:-100], sound[:-1] + bytes([sound[-1] ^ 1]), sound[:10], bytes(len(sound))):
            (self.folder / wal.name).write_bytes(damaged)
            self.assert_refused("write-ahead log")

    def test_journal_is_refused_only_during_a_write(self):
        with closing(sqlite3.connect(self.path)) as database:
            database.execute("PRAGMA journal_mode = PERSIST")
            double_regions(database)
            self.assert_refused("write that has not finished")
            database.commit()
            self.assert_count(6)

    def test_writer_without_a_journal_file(self):
        for mode, count in ("MEMORY", 6), ("OFF", 12):
            with closing(sqlite3.connect(self.path)) as database:
                database.execute(f"PRAGMA journal_mode = {mode}")
                double_regions(database)
                # Not self.query(): closing any handle on the file drops this process's locks.
                result = harness.vrun("query", COUNT, self.path)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn("locked it for a write", result.stderr)
                database.commit()
                self.assert_count(count)

    def test_path_longer_than_sqlite_opens(self):
        self.folder = self.root.joinpath(*["d" * 200] * 4)
        self.folder.mkdir(parents=True)
        shutil.copy(self.path, self.folder)
        self.assert_count(3)

    def test_damaged_record_is_not_taken_for_a_missing_row(self):
        with closing(sqlite3.connect(self.path)) as database:
            database.execute(f"CREATE TABLE padding AS SELECT zeroblob({9 * 2**20})")
            _, page = stored(database, "info_process")
        whole = bytearray(self.path.read_bytes())
        start = (page - 1) * PAGE
        cell = start + int.from_bytes(whole[start + 8:start + 10], "big")
        # The length of the record's header follows that of the record, and its id.
        header = cell + (2 if whole[cell] < 0x80 else 3)
        whole[header:header + 2] = b"\xff\x7f"
        self.path.write_bytes(whole)
        result = self.query(COUNT)
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertRegex(result.stderr, "damaged|malformed")

    def test_empty_blob_is_empty_text(self):
        self.assert_gives("""list([a, b] of sql("SELECT x'' AS a, zeroblob(0) AS b"))""", '[["", ""]]')

    def test_columns_that_share_a_name(self):
        rows = 'sql("SELECT 1 AS a, 2 AS a, 3 AS b")'
        self.assert_gives(f"sum(b of {rows})", 3)
        result = self.query(f"sum(a of {rows})")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("two columns named `a`", result.stderr)

    def test_chain_of_with_clauses(self):
        def chain(length):
            links = "".join(f", c{i + 1} AS (SELECT a FROM c{i})" for i in range(length))
            return f'sum(a of sql("WITH c0 AS (SELECT 7 AS a){links} SELECT a FROM c{length}"))'
        self.assert_gives(chain(998), 7)
        self.assertIn("limit of 1000 queries", self.query(chain(999)).stderr)

    def test_chain_of_views(self):
        with closing(sqlite3.connect(self.path)) as database:
            arms = "\nUNION ALL\n".join(["SELECT 1 AS a"] * 400)
            for name in "v0", "wide", "wider":
                database.execute(f"CREATE VIEW {name} AS {arms}")
            self.assert_count(3)
            database.execute("BEGIN")
            for i in range(1000):
                database.execute(f"CREATE VIEW v{i + 1} AS -- UNION ALL\nSELECT a FROM v{i}")
            database.commit()
        self.assert_refused("limit of 1000 queries")

    def test_cut_short(self):
        whole = self.path.read_bytes()
        for size in (16, 99, PAGE, len(whole) // 2, len(whole) - PAGE, len(whole) - 1):
            self.path.write_bytes(whole[:size])
            self.assert_refused(f"byte {size}: the database is cut short")

    def test_damage_in_a_table_that_no_rule_reads(self):
        for padding in (0, 9 * 2**20):
            rocpd.write([process()], self.path)
            with closing(sqlite3.connect(self.path)) as database:
                database.execute(f"CREATE TABLE padding AS SELECT zeroblob({padding})")
                _, page = stored(database, "info_node")
            self.assert_count(3)
            with self.path.open("r+b") as file:
                file.seek((page - 1) * PAGE)
                file.write(bytes(PAGE))
            self.assert_refused("damaged|malformed")

    def test_more_databases_than_sqlite_attaches(self):
        for pid in range(8, 19):
            rocpd.write([process(pid)], self.folder / f"{pid}_results.db")
        self.assert_count(36)
        self.assert_gives("len(set(rank of calls))", 12)

    def test_arguments_that_do_not_fit_in_memory(self):
        calls = [{"name": "f", "start": i, "args": {"big": "x" * (2**20 + i), "n": i}} for i in range(48)]
        rocpd.write([Process(7, tables={"calls": calls})], self.path, ids="shuffled")
        own = "len(args.big) == 1048576 + args.n and start == args.n * 1ns"
        self.assert_gives(f"count(calls where {own})", 48)

    def test_filter_sees_a_mended_name(self):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            table, _ = stored(database, "string")
            database.execute(f"UPDATE {table} SET string = CAST(x'61ff' AS TEXT) WHERE string = 'hipFree'")
        self.assert_gives('count(calls where name == "a\ufffd")', 3)


if __name__ == "__main__":
    unittest.main()

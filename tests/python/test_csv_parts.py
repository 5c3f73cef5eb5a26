"""A CSV trace that is read in parts gives the rows, lines and errors of one thread. All are synthetic."""

import gzip
import shutil
import tempfile
import unittest
from pathlib import Path

import harness

COUNT = 4000
HEADER = "Domain,Function,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"
# The rows that offend lie in different parts, and the report gives the line of each.
RULE = f"expect count(calls) == {COUNT}; no calls where correlation in [1, 1700, {COUNT}]"


def row(i, name="hipMalloc"):
    return f'"HIP_RUNTIME_API","{name}",7,{i + 1},{10 ** 12 + 10 * i},{10 ** 12 + 10 * i + 3}\n'


def table(name=lambda i: f"hipCall{i % 7}"):
    return HEADER + "".join(row(i, name(i)) for i in range(COUNT))


class PartsTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def run_on(self, content, *command, status, name="1_hip_api_trace.csv"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        alone, *shared = (harness.vrun(*command, f"-j{count}", self.folder) for count in (1, 2, 7))
        self.assertEqual(alone.returncode, status, alone.stdout + alone.stderr)
        for result in shared:
            self.assertEqual((result.returncode, result.stdout, result.stderr),
                             (status, alone.stdout, alone.stderr))
        return alone.stdout + alone.stderr

    def assert_lines(self, content, lines=(2, 1701, COUNT + 1)):
        report = self.run_on(content, "-e", RULE, status=1)
        self.assertNotIn("count(calls)", report)
        for line in lines:
            self.assertRegex(report, rf"line {line}\b")

    def assert_damage(self, content, message):
        self.assertIn(message, self.run_on(content, "-e", RULE, status=2))

    def test_files_as_they_are_saved(self):
        text = table()
        for content in (text, text[:-1], text.replace("\n", "\r\n").encode("utf-8-sig"),
                        text.replace("\n", "\r"), text.encode("utf-16"), gzip.compress(text.encode())):
            self.assert_lines(content)
        self.assert_lines("A title\n\n" + text.replace("\n", "\n\n"), (5, 3403, 2 * COUNT + 3))

    def test_quoted_newlines(self):
        self.assert_lines(table(lambda i: "one,\ntwo"), (2, 3400, 2 * COUNT))

    def test_quoted_lines_that_look_like_rows(self):
        inner = "\n" + 5 * row(0).replace('"', "")
        self.assert_lines(table(lambda i: inner), (2, 2 + 7 * 1699, 2 + 7 * (COUNT - 1)))

    def test_a_cell_that_is_longer_than_a_part(self):
        long = "\n" * 600_000
        self.assert_lines(table(lambda i: long if i == 1000 else "hipFree"), (2, 601701, 600001 + COUNT))

    def test_damage_around_a_boundary(self):
        # Two threads cut the file at the line after its middle.
        text = table()
        middle = text.count("\n", 0, len(text) // 2)
        for i in 10, middle - 1, middle, middle + 1, COUNT - 1:
            lines = text.splitlines(keepends=True)
            lines[i + 1] = lines[i + 1].replace(",7,", ",")
            self.assert_damage("".join(lines), f"line {i + 2}: the row has 5 cells")

    def test_the_first_damage_is_reported(self):
        self.assert_damage(table().replace(",7,1500,", ",x,1500,") + "more,cells\n", "line 1501: `Thread_Id`")

    def test_a_repeated_header(self):
        self.assert_damage(table() + table(), f"line {COUNT + 2}: the header is repeated")

    def test_a_cut_last_line(self):
        for length in 3, 20, 40:
            self.assert_damage(table()[:-length], f"line {COUNT + 1}: the file is cut short")

    def test_processes_that_begin_in_a_later_part(self):
        text = "Guid," + HEADER + "".join(f"g{i // 1500},{row(i)}" for i in range(COUNT))
        answer = self.run_on(text, "query", "list(count(c) for c in calls by process)", status=0)
        self.assertEqual(answer, "[1500, 1500, 1000]\n")

    def test_agent_numbers_whose_meaning_depends_on_order(self):
        agents = "Node_Id,Logical_Node_Id,Agent_Type\n1,0,GPU\n2,1,GPU\n"
        (self.folder / "1_agent_info.csv").write_text(agents)

        def ask(first, others, status):
            rows = (f"KERNEL_DISPATCH,Agent {others if i else first},a_kernel,{10 ** 12},{10 ** 12 + 1}\n"
                    for i in range(COUNT))
            text = "Kind,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n" + "".join(rows)
            return self.run_on(text, "query", "sum(device of kernels)", status=status,
                               name="1_kernel_trace.csv")

        self.assertEqual(ask(0, 1, 0), f"{COUNT - 1}\n")
        self.assertEqual(ask(2, 1, 0), "1\n")
        self.assertIn("line 3: agent 2 is a node id", ask(1, 2, 2))

    def test_counters_whose_instances_lie_in_several_parts(self):
        for values in ["3.000000", "1.000000", "20.000000"], ["0.1", "1e15", "0.7"]:
            text = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value\n" + "".join(
                f"{i % 10},GPU 0,row_{i}_{'x' * 60},SQ_WAVES,{values[i % 3]}\n" for i in range(COUNT))
            total = 0.0
            for i in range(7, COUNT, 10):
                total += float(values[i % 3])
            rule = f"no counters where dispatch == 7 and value == {total!r} and kernel ~ /row_7_/"
            report = self.run_on(text, "-e", rule, status=1, name="1_counter_collection.csv")
            self.assertRegex(report, r"line 9\b")

    def test_pc_samples(self):
        text = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Correlation_Id\n" + "".join(
            f'{10 ** 12 + i},{2 ** 64 - 1},{i + 1},"v_add_f32 v0, v1, v2",1\n' for i in range(COUNT))
        answer = self.run_on(text, "query", "sum(dispatch of pc_samples)", status=0,
                             name="1_pc_sampling_host_trap.csv")
        self.assertEqual(answer, f"{COUNT * (COUNT + 1) // 2}\n")


if __name__ == "__main__":
    unittest.main()

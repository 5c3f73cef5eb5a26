"""What vrule remembers to save work changes no result: mutate's cached rows, and values of names."""
import json
import random

import harness
from synth import chrome, rows

TRAINING = harness.ROOT / "examples" / "training" / "train-clean.json.gz"


class Remembered(harness.FolderTest):
    def test_cached_rows_give_the_report_of_parsed_ones(self):
        (total,) = harness.answers("sum(blocks.x of kernels)", TRAINING).values()
        narrow = 'count(kernels where text(op.args["Input type"] ?? "") ~ /BFloat16/)'
        (count,) = harness.answers(narrow, TRAINING).values()
        pack = self.folder / "pack.vrule"
        pack.write_text(f"""
            rule blocks {{ expect sum(blocks.x of kernels) == {total} }}
            rule typed {{ expect {narrow} == {count} }}
            rule launched {{ every gpu: has launch and end > start }}""")
        # Without a folder for temporary files there is no cache.
        reports = [harness.vrun("mutate", pack, TRAINING, "--report", "json", "-j", threads, env=env).stdout
                   for threads, env in [(1, {"TMPDIR": str(self.folder / "none")}), (3, None)]]
        self.assertEqual(reports[0], reports[1])
        caught = {(fault["kind"], rule) for fault in json.loads(reports[0])["faults"]
                  for rule in fault["caught_by"]}
        self.assertLessEqual({("change", "blocks"), ("dtype", "typed"), ("swap", "launched")}, caught)

    def test_a_value_of_several_names_is_that_of_each_row(self):
        chance = random.Random(1)
        lines, expected = ["process pid=1"], []
        for i in range(600):
            marker, operator, kernel = (f"{word}_{chance.randrange(3)}" for word in ("m", "aten::o", "k"))
            at = 100 * (i + 1)
            lines += [f"markers name={marker} start={at}us end={at + 9}us",
                      f"calls api=torch name={operator} start={at + 1}us end={at + 8}us",
                      f"calls api=cuda name=cudaLaunchKernel start={at + 2}us end={at + 3}us "
                      f"correlation={i + 1}",
                      f"kernels name={kernel} start={at + 4}us end={at + 5}us correlation={i + 1}"]
            expected.append([kernel[-1] + operator[-1], f"{marker}/{operator}/cudaLaunchKernel"])
        chrome.write(rows.parse("\n".join(lines)), self.folder / "t.json")
        values = 'list([split(name, "_")[1] + split(op.name, "_")[1], join(stack, "/")] of kernels)'
        self.assertEqual(harness.answers(values, self.folder / "t.json"), {"chrome": expected})

"""Runs pytest with the plugin on small suites, whose commands note in the file `ran` that they ran."""
import os
import xml.etree.ElementTree as ET

import pytest

pytest_plugins = ["pytester"]

SUITE = """
param sizes = [1, 10]
param limit = 100
workload count {
  tags smoke
  matrix n in sizes
  run ["sh", "-c", "echo ${n} >> ran; seq ${n}"]
  rule short { expect count(output) <= limit }
}
workload other {
  run ["sh", "-c", "echo other >> ran; echo fine"]
  rule fine {
    tags nightly
    expect output ~ /fine/
  }
}
"""


class Project:
    def __init__(self, pytester):
        self.pytester = pytester

    def write(self, **suites):
        for name, text in suites.items():
            path = self.pytester.path / f"{name}.vrule"
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def run(self, *words):
        return self.pytester.runpytest("--strict-markers", *words)

    def collect(self, *words):
        return [line for line in self.run("--collect-only", "-q", *words).outlines if "::" in line]

    def ran(self):
        """Returns what has run since the last call."""
        path = self.pytester.path / "ran"
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return lines


@pytest.fixture
def project(pytester, monkeypatch, tmp_path):
    # An installed wheel and a checkout then load the plugin in the same way.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "vrule.pytest_plugin")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for name in ("VRULE_UPDATE", "SHARD_INDEX", "TOTAL_SHARDS"):
        monkeypatch.delenv(name, raising=False)
    pytester.makeini("[pytest]")
    return Project(pytester)


def test_collecting_lists_the_cells_and_runs_nothing(project):
    probe = 'workload probe { run ["echo", output_of(["sh", "-c", "echo probe >> ran"])] }'
    project.write(test_a=SUITE + probe, pack="rule r { expect log ~ /x/ }")
    names = ["count[n=1]", "count[n=10]", "other", "probe"]
    assert project.collect() == [f"test_a.vrule::{name}" for name in names]
    assert project.ran() == []


@pytest.mark.parametrize("words, ran", [
    ([], ["1", "10", "other"]),
    (["-k", "10"], ["10"]),
    (["test_a.vrule::count[n=1]"], ["1"]),
    (["-m", "smoke"], ["1", "10"]),
    (["-m", "nightly"], ["other"]),
    (["-m", "not smoke"], ["other"]),
])
def test_selecting(project, words, ran):
    project.write(test_a=SUITE)
    project.run(*words).assert_outcomes(passed=len(ran))
    assert project.ran() == ran


def test_an_item_runs_its_own_cell_whatever_the_name_holds(project):
    names = ["a", "ab", "a*", "a?", "[ab]", "a.", "a::b", "a]", "é x"]
    listed = ", ".join(f'"{name}"' for name in names)
    project.write(test_a=f"""workload w {{
      matrix x in [{listed}]
      run ["sh", "-c", "echo \\"\\$0\\" >> ran", x]
    }}
    workload `aten::mm` {{ run ["true"] }}""")
    project.run(*reversed(project.collect())).assert_outcomes(passed=len(names) + 1)
    assert project.ran() == names[::-1]


def test_a_cell_that_has_gone_is_not_taken_for_a_glob(project):
    project.write(test_a='workload w { matrix x in ["a*"]\n run ["true"] }')
    project.pytester.makeconftest("""
        def pytest_runtest_setup(item):
            item.path.write_text(item.path.read_text().replace("a*", "ab"))
    """)
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["the suite no longer has the cell*"])


def test_a_failure_is_the_report_and_can_be_repeated(project):
    project.write(test_a=SUITE)
    result = project.run("--vrule-define", "limit=5", "--junitxml=r.xml")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["FAIL short", "  test_a.vrule:8  expect count(output) <= limit", "kept: *",
                                 "repeat: vrun run test_a.vrule -D limit=5 --cell *",
                                 "FAILED test_a.vrule::count* - short: expected at most 5*"])
    result.stdout.no_fnmatch_line("*.py*")
    cases = list(ET.parse("r.xml").iter("testcase"))
    assert [case.get("name") for case in cases] == ["count[n=1]", "count[n=10]", "other"]
    assert "short: expected at most 5, got 10" in cases[1].find("failure").get("message").splitlines()[0]
    assert "FAIL short" in cases[1].find("failure").text
    project.ran()
    project.run("--lf").assert_outcomes(passed=1)
    assert project.ran() == ["10"]


@pytest.mark.parametrize("body, cause", [
    ('run ["sh", "-c", "exit 3"]', "sh exited with status 3"),
    ('run ["true"]\n rule r { every kernels: duration < 1ms }', "UNCHECKED r"),
    ('if 1 > limit { run ["true"] }', "no command ran"),
    ('run ["sh", "-c", "echo { > x.json"] with cwd: outdir\n'
     'rule r { some read_json("x.json") where a == 1 }',
     "vrun: error: w: *x.json"),
])
def test_what_is_no_pass_fails(project, body, cause):
    project.write(test_a=f"param limit = 2\nworkload w {{\n{body}\n}}")
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"*{cause}*", "repeat: *"])
    result.stdout.no_fnmatch_line("*.py*")


@pytest.mark.parametrize("body, reason", [
    ('skip "no GPU" when not has which("no-such-program")\n run ["true"]', "no GPU"),
    ('run ["true"]\n rule r { skip "not today"\n expect output ~ /x/ }', "not today"),
    ('run ["echo"]\n rule r { expect output ~ /x/ }\n waive "r" "known"', "r is waived: known"),
])
def test_a_skip_has_its_reason(project, body, reason):
    project.write(test_a=f"workload w {{\n{body}\n}}")
    result = project.run("-rs")
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines([f"SKIPPED * test_a.vrule:1: {reason}"])


def test_a_warning_is_shown_and_fails_nothing(project):
    project.write(test_a='workload w { run ["echo"]\n rule r { severity warning\n'
                         'expect output ~ /x/ else "no x" } }')
    result = project.run("-W", "error::UserWarning")
    result.assert_outcomes(passed=1, warnings=1)
    result.stdout.fnmatch_lines(["*test_a.vrule:1: RuleWarning: r: no x"])


def test_a_rule_at_the_top_checks_every_cell(project):
    project.write(test_a=SUITE + "rule one_line { expect count(output) == 1 }")
    project.run().assert_outcomes(passed=2, failed=1)


def test_shard_variables_drop_no_cell(project, monkeypatch):
    monkeypatch.setenv("SHARD_INDEX", "2")
    monkeypatch.setenv("TOTAL_SHARDS", "2")
    project.write(test_a=SUITE + 'workload split { run ["test", shard.count, "=", 1] }')
    project.run().assert_outcomes(passed=4)


@pytest.mark.parametrize("text, cause", [
    ("rule r { expect cont(log) == 1 }", "test_a.vrule:1:*cont"),
    ("", "this pack has no rule"),
    ("rule r { expect log ~ /x/ }", "test_a.vrule has no workload and no test"),
    ('param n: int\nworkload w { run ["echo", n] }', "-D n=<int>"),
    ('param all: list = []\nworkload w { matrix x in all\n run ["echo", x] }', "the matrix is empty"),
])
def test_a_suite_without_items_is_an_error(project, text, cause):
    project.write(test_a=text)
    result = project.run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([f"*{cause}*"])
    result.stdout.no_fnmatch_line("*.py*")


def test_tests_of_rules_are_items(project):
    project.write(test_a=SUITE + """
        rule quiet { tags logs\n expect log !~ /error/ }
        test "aten::item" { given log = "error"\n fails quiet }
        test "aten::item, wrongly" { given log = "fine"\n fails quiet }
    """)
    project.run("test_a.vrule::test[aten::item]").assert_outcomes(passed=1)
    assert project.ran() == []
    result = project.run("-m", "logs")
    result.assert_outcomes(passed=4, failed=1)
    result.stdout.fnmatch_lines(["FAIL aten::item, wrongly", "*the rule passed"])


def test_no_tag_changes_an_outcome(project):
    markers = {"`skip`": "tag_skip", "skipif": "tag_skipif", "xfail": "tag_xfail", "`not`": "tag_not",
               "parametrize": "tag_parametrize", "usefixtures": "tag_usefixtures", "_own": "tag__own",
               "filterwarnings": "tag_filterwarnings", "timeout": "tag_timeout", "slow": "slow",
               "`multi-gpu`": "multi-gpu", "`a: (b)`": "a___b_", "parameterize": "parameterize"}
    project.pytester.makeini("[pytest]\nmarkers =\n  timeout(seconds): a plugin's\n  slow: the project's")
    project.write(test_a=f'workload w {{ tags {", ".join(markers)}\n run ["false"] }}\n'
                         f'workload v {{ tags {", ".join(markers)}\n run ["true"] }}')
    project.run("-m", " and ".join(markers.values())).assert_outcomes(passed=1, failed=1, warnings=0)


def test_values_go_to_the_suites_that_have_the_parameter(project):
    project.write(**{"sub/test_a": SUITE, "test_b": 'workload w { run ["true"] }'})
    project.pytester.makeini("[pytest]\nvrule_define =\n  sizes=2,3\n  limit=2")
    project.run().assert_outcomes(passed=3, failed=1)
    project.run("--vrule-define", "limit=3").assert_outcomes(passed=4)
    project.run("test_b.vrule").assert_outcomes(passed=1)


def test_a_wrong_value_is_an_error(project):
    project.write(test_a=SUITE)
    for value, cause in ("limt=1", "'limt'*has: limit, sizes"), ("limit=x", "-D limit: "):
        result = project.run("--vrule-define", value)
        result.assert_outcomes(errors=1)
        result.stdout.fnmatch_lines([f"*{cause}*"])
    assert project.run("--vrule-define", "limit").ret == pytest.ExitCode.USAGE_ERROR


def test_any_file_can_be_named(project):
    project.write(**{"suite": SUITE, "std/test_a": SUITE, "-x/test_a": SUITE})
    project.run("suite.vrule", "std", "./-x").assert_outcomes(passed=9)


def test_cells_run_where_pytest_was_started(project):
    project.write(test_b=SUITE)
    project.pytester.makepyfile(test_a="import os\ndef test_leaves(tmp_path): os.chdir(tmp_path)")
    project.run().assert_outcomes(passed=4)
    assert project.ran() == ["1", "10", "other"]


def test_the_fixture_and_the_update_option(project, monkeypatch):
    project.pytester.makepyfile("""
        import os, sys
        def test_it(vrule):
            assert vrule is sys.modules["vrule"]
            assert os.environ.get("VRULE_UPDATE") == "1"
    """)
    project.run("--vrule-update").assert_outcomes(passed=1)
    assert "VRULE_UPDATE" not in os.environ
    monkeypatch.setenv("VRULE_UPDATE", "1")
    project.run().assert_outcomes(failed=1)


def test_xdist(project):
    pytest.importorskip("xdist")
    # Each cell writes the same file in its outdir, and two suites have cells of the same names.
    own = """workload own {
      tags smoke
      matrix n in [1, 2, 3, 4]
      run ["sh", "-c", "echo ${n} >> mine; cat mine"] with cwd: outdir
      rule alone { severity warning\n expect count(output) == 1 and n < 4 }
    }"""
    project.write(test_a=SUITE + own, test_b=own)
    project.pytester.makepyfile("import os\ndef test_it(): assert os.environ['VRULE_UPDATE'] == '1'")
    result = project.run("-p", "xdist.plugin", "-n2", "--vrule-update", "--vrule-define=limit=5",
                         "-m", "not nightly")
    result.assert_outcomes(passed=10, failed=1)
    result.stdout.fnmatch_lines(["FAIL short", "FAILED test_a.vrule::count* - short: expected*"])
    assert sum("RuleWarning" in line for line in result.outlines) == 2
    assert sorted(project.ran()) == ["1", "10"]

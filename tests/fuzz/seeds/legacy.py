"""The rule files of cases and pages, and synthetic ones with every key."""
import json
from collections.abc import Iterator

from seeds import case_files

QUERY: dict[str, object] = {"query": "SELECT count(*) FROM {table_name}", "description": "it holds",
                            "error_message": "it is broken", "expected_result": 1,
                            "comparison": "greater_than"}
TABLE: dict[str, object] = {"name": "StringIds", "required_columns": ["id"], "min_rows": 1, "_comment": "a"}
PROFILE = {"min_rows_rules": [{"name": "t", "when_min_rows": 1, "min_rows": 2}],
           "min_rows_overrides": {"t": 3}, "expected_result_overrides": {"m": 2}, "skip_requires": ["m"]}
VARIANTS: list[dict[str, object]] = [
    {}, {"comparison": "not_equals", "expected_result": "a"}, {"comparison": "equals"},
    {"requires": "temp", "gpu_category_to_skip": ["apu"], "query": "SELECT '\\'"}]


def seeds() -> Iterator[bytes]:
    yield from (data for data in case_files("*.json") if b"required_tables" in data)
    yield json.dumps(PROFILE).encode()
    prefixed: dict[str, object] = {"name_prefix": "CUPTI", "required_columns": []}
    for more in VARIANTS:
        for table in (TABLE, prefixed):
            tables = [table | {"validation_queries": [QUERY | more]}]
            yield json.dumps({"commit": "1", "required_tables": tables}).encode()

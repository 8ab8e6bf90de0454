"""Whole runs against frozen values: R's for real data, and those of the hard inputs."""

import json
import re

import pytest
from conftest import INPUTS, ROOT, TESTS

import reportgen

NOT_TO_BE_COPIED = [ROOT.parent / "shared/reference" / name for name in ("loans/gam.yaml", "rows/counted.yaml")]
CASES = [
    *sorted([*TESTS.glob("reference/**/*.yaml"), *INPUTS.rglob("*.yaml")]),
    *(
        pytest.param(path, marks=pytest.mark.skipif(not path.exists(), reason="the loans may not be copied here"))
        for path in NOT_TO_BE_COPIED
    ),
]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, tmp_path):
    lines = list(map(json.loads, path.with_suffix(".expected.jsonl").read_text(encoding="utf-8").splitlines()))
    ending = next((line for line in lines if "exit" in line), {"exit": 0})
    out = tmp_path / "run"
    if ending["exit"] == 2:
        with pytest.raises(reportgen.InputError) as raised:
            reportgen.run(path, out=out, formats="json")
        assert all(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", str(raised.value)) for word in ending["message"])
        assert not out.exists()
        return
    assert reportgen.run(path, out=out, formats="json").exit_code == ending["exit"]
    results = json.loads((out / "results.json").read_bytes(), parse_constant=pytest.fail)
    assert results["format"] == 2
    for line in (line for line in lines if "table" in line):
        rows = [row for row in results[line["table"]] if line["where"].items() <= row.items()]
        assert bool(rows) != line.get("absent", False), line
        for row in rows:
            for name, value in line.get("values", {}).items():
                is_number = isinstance(value, int | float)
                assert row[name] == (
                    pytest.approx(value, rel=line.get("tol", 0), abs=line.get("tol", 0)) if is_number else value
                ), line

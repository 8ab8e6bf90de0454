"""No output names a person, or a group so small that it could point to one."""

import numpy as np
import pytest
from conftest import SCORE, book, codes, one, spec
from pages import prose


def everything_in(run):
    return prose(run) + (run.folder / "results.json").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("column", "spelling", "rows_each"),
    [("home", "{} Secret Street", 4), ("contact", "Secret{}@example.org", 18), ("customer_name", "Secret {}", 15)],
)
def test_a_repeating_identifier_is_no_predictor(column, spelling, rows_each, compute):
    frame = book(900).assign(**{column: [spelling.format(at // rows_each) for at in range(900)]})
    run = compute(spec(models=["logit"]), frame, formats="html")
    assert one(run, "findings", code="identifier")["variable"] == column and "Secret" not in everything_in(run)


def test_many_large_categories_are_a_predictor(compute):
    frame = book(3000).assign(state=[f"S{at % 50}" for at in range(3000)])
    assert "identifier" not in codes(compute(spec(models=["logit"]), frame))


def test_small_groups_are_pooled_and_unnamed(compute):
    frame = book(900)
    test = np.flatnonzero(frame.split == "test")
    frame.loc[test[:120], "region"] = [f"Secret {at // 3}" for at in range(120)]
    frame["branch"] = np.where(frame.index == test[0], "Secret branch", "main")
    checks = [{"metric": "auc", "variable": "region", "warn_below": 0.99}]
    run = compute(spec(segments=["region", "branch"], checks=checks), frame, formats="html")
    assert {"drift", "unseen_level"} <= codes(run) and "Secret" not in everything_in(run)
    keys = {"split": "test", "criterion": "Youden", "level": "(small groups)"}
    pool, lone = (one(run, "segments", variable=name, **keys) for name in ("region", "branch"))
    assert (pool["n"], pool["events"]) == (120, sum(frame.bad[test[:120]] == "yes"))
    assert (lone["n"], lone["events"], lone["tp"]) == (1, None, None)
    bins = run.stability_bins.query("variable == 'region'")
    assert bins.psi.sum() == pytest.approx(one(run, "stability", variable="region")["psi"]) and bins.n.sum() == 300


def test_findings_about_a_fit_name_only_large_groups(compute):
    frame = book().assign(team="usual")
    frame.loc[frame.query("bad == 'no' and split == 'train'").index[:32], "team"] = ["Secret"] * 2 + ["watch"] * 30
    frame["team"] = frame.team.replace("usual", "A")
    run = compute(spec(models={kind: {"formula": "~ a + team"} for kind in ("logit", "qda")} | SCORE), frame)
    assert "(watch and 1 rare category)" in one(run, "findings", code="separation")["seen"]
    assert "not_fitted" in codes(run) and "Secret" not in "".join(run.findings.message)

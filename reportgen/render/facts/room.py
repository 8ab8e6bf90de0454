"""How much of each finding fits on the first page. Every size is in characters of running text."""

from typing import NamedTuple

from reportgen.render.facts.report import Report
from reportgen.render.facts.summary import FindingGroup

PAGE = 1500
MODEL_ROW, CHECK_ROW, WARNING_TITLE, NOTE_TITLE = 40, 60, 50, 70
HISTORY, ACCOUNT, BUSINESS_CASE = 240, 260, 400
# What a note, and a warning's remedy, must leave for the findings after them.
SPARED_BY_NOTE, SPARED_PER_WARNING = 400, 250


class Mention(NamedTuple):
    group: FindingGroup
    in_full: bool
    with_action: bool


class Fitted(NamedTuple):
    mentions: list[Mention]
    skipped: list[FindingGroup]


def fitted_findings(report: Report, groups: list[FindingGroup], checks: int, accounts: int, has_case: bool) -> Fitted:
    """Every warning is named. Where they are many, each is said more briefly; notes take what room is left."""
    warnings, fitted = sum(group.status == "warn" for group in groups), Fitted([], [])
    left = PAGE - MODEL_ROW * len(report.leading(6)) - CHECK_ROW * checks - WARNING_TITLE * warnings
    left -= HISTORY * bool(report.tables["history"]) + ACCOUNT * accounts + BUSINESS_CASE * has_case
    for at, group in enumerate(groups):
        first, warns = group.findings[0], group.status == "warn"
        is_aside = report.has_champion and first.model not in (None, report.focus.model) and not warns
        in_full = not is_aside and (at == 0 or left > len(first.seen) + SPARED_BY_NOTE * (not warns))
        if not (in_full or warns):
            fitted.skipped.append(group)
            continue
        left -= len(first.seen) * in_full + NOTE_TITLE * (not warns)
        with_action = in_full and warns and left > SPARED_PER_WARNING * (warnings - at)
        left -= len(group.action) * with_action
        fitted.mentions.append(Mention(group, in_full, with_action))
    return fitted

"""What may be said of what has changed, and why."""

from dataclasses import dataclass

from reportgen.render.facts.report import Report
from reportgen.render.facts.timeline import Timeline, places_of_runs, timelines
from reportgen.tables.groups import Period
from reportgen.tables.monitoring import Attribution, Cause, Move, WeakSpot
from reportgen.tables.review import Change


@dataclass(frozen=True)
class Account:
    move: Move
    causes: list[Cause]
    rose: bool
    holds: str | None
    """How much of the events beyond those expected lies in the first cause's group: part, or all."""
    doubt: str | None
    """Why a change counts as noise: chance, small or unclear."""

    @property
    def is_nearly_exact(self) -> bool:
        """Whether the share of the score that the linear fit explains rounds to 100%."""
        return round(self.move.explained or 0, 2) == 1


def _holds(report: Report, move: Move, cause: Cause) -> str | None:
    """At a declared prevalence the totals are no counts, and a move towards 1 leaves no excess to speak of."""
    if (
        report.prevalence
        or move.is_hidden
        or not (move.excess and cause.excess)
        or move.excess * (move.now - move.before) < 0
    ):
        return None
    return None if (part := cause.excess / move.excess) < 0.5 else "part" if part <= 1 else "all"


def _doubt(report: Report, move: Move) -> str:
    """The built-in tests are one-sided, so chance is given the credit only well clear of their level."""
    alpha = report.policy.alpha
    return "chance" if move.p_value is None or move.p_value >= 2 * alpha else "small" if move.is_small else "unclear"


def _account(report: Report, move: Move) -> Account:
    causes = report.tables.where(Cause, model=move.model, measure=move.measure)
    return Account(
        move=move,
        causes=causes,
        rose=move.now > move.before,
        holds=_holds(report, move, causes[0]) if move.state == "found" else None,
        doubt=_doubt(report, move) if move.state == "noise" else None,
    )


def _clarity(account: Account) -> float:
    return (account.causes[0] if account.move.state == "found" else account.move).p_value or 0


@dataclass(frozen=True)
class Monitoring:
    is_the_job: bool
    """Whether one given model is followed over periods or runs."""
    timelines: list[Timeline]
    moved: list[Account]
    """Those with a cause first, the clearest leading."""
    unmoved: list[Account]
    attribution: list[Attribution]
    """Of the variable that best accounts for a change in observed over expected since train."""
    spots: list[WeakSpot]
    was_searched: bool
    limits: list[Change]
    """Those that have changed since the last run, the loosened ones first."""

    @property
    def cause(self) -> Account | None:
        return next((each for each in self.moved if each.move.state == "found"), None)


def monitoring_facts(report: Report) -> Monitoring:
    tables, name = report.tables, report.focus.model
    has_periods = len(tables.where(Period, model=name, split=report.split)) > 1
    has_runs = len(set(places_of_runs(tables).values())) > 1 and not report.findings("same_data")
    is_one_model = report.has_champion or len(report.models) == 1
    is_the_job = is_one_model and not report.result.run["spec"]["decision"]
    is_the_job = is_the_job and ((has_periods and not report.focus.fitted) or has_runs)
    accounts = [_account(report, move) for move in tables.where(Move, model=name)]
    moved = [each for each in accounts if not each.doubt and (is_the_job or each.move.searched)]
    # Beside a plain cause, one that the whole hides is most often its echo. A score's shift echoes only in the AUC.
    plain = {each.move.measure for each in moved if each.move.state == "found" and not each.move.is_hidden}
    echoes = {"auc"} if plain == {"score"} else {each.move.measure for each in moved if plain}
    moved = [each for each in moved if not (each.move.is_hidden and each.move.measure in echoes)]
    moved.sort(key=lambda each: (each.move.state != "found", each.move.measure == "score", _clarity(each)))
    level = [each.causes[0] for each in moved if each.move.measure == "observed_expected" and each.causes]
    return Monitoring(
        is_the_job=is_the_job,
        timelines=timelines(report),
        moved=moved,
        unmoved=[each for each in accounts if each.doubt and (is_the_job or moved)],
        attribution=tables.where(Attribution, model=name, split=report.split, variable=level[0].variable)
        if level and level[0].stands_out
        else [],
        spots=tables.where(WeakSpot, model=name, confirmed=True),
        was_searched=bool(tables.where(WeakSpot, model=name)),
        limits=sorted(
            (row for row in tables.where(Change) if row.topic in ("limit", "check")), key=lambda row: not row.loosened
        ),
    )

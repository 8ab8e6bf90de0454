"""Every threshold that a judgement rests on. A run keeps its own copy, which its documents quote."""

from dataclasses import dataclass

# A group of fewer rows could point to a person, so it is pooled with others like it and never named.
FEWEST_NAMED = 10
POOLED_LEVEL = "(small groups)"


@dataclass(frozen=True)
class Policy:
    alpha: float = 0.05
    strict_alpha: float = 0.01
    """For the test of recent periods, whose standard errors are rough."""

    leaking_auc: float = 0.95
    material_lead: float = 0.005
    """A smaller lead in AUC does not decide the recommendation."""
    material_auc_drop: float = 0.02
    large_auc_gap: float = 0.05
    wide_auc_margin: float = 0.02
    """From this half-width on, a failure to tell models apart is put down to the sample's size."""

    lowest_level: float = 0.9
    highest_level: float = 1.1
    lowest_slope: float = 0.8
    highest_slope: float = 1.25
    material_decile_gap: float = 0.2
    """As a share of the rarer outcome's rate."""

    material_psi: float = 0.1
    material_rate_gap: float = 0.1
    unstable_span: float = 0.2
    """The sensitivity that a cutoff's interval must span for the cutoff to be called unstable."""
    inflated_variance: float = 5
    material_share_of_rows: float = 0.05
    """Of rows that are left out, or that have a new category."""

    few_events: int = 50
    enough_events: int = 100
    few_clusters: int = 30
    events_per_parameter: int = 10
    group_events: int = 10
    """A group needs so many of each outcome to be judged."""
    group_rows: int = 30
    """And so many rows for its share called positive to be compared."""

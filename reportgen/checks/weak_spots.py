"""The groups that a search found, judged on the rows that it did not see."""

from scipy.special import ndtr, ndtri

from reportgen.checks.budget import Inquiry, Test
from reportgen.checks.calibration import own_noise
from reportgen.checks.review import Review
from reportgen.tables.models import Model
from reportgen.tables.monitoring import WeakSpot


def weak_spots(review: Review, model: Model) -> Inquiry:
    spots = [spot for spot in review.tables.where(WeakSpot, model=model.model) if spot.p_value is not None]
    noise = own_noise(review, model, review.split)
    tests = [Test(float(ndtr(ndtri(spot["p_value"]) / noise)), spot.material) for spot in spots]

    def conclude() -> None:
        for spot in (spot for spot, test in zip(spots, tests, strict=True) if test.failed):
            spot.confirmed = True
            review.evidence.find("weak_segment", "warn", model.model, case=spot.fault, spot=spot)

    return Inquiry(tests, conclude, weight=0.5)

"""Each row's scores, for those who ask for them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from reportgen.core.dataset import Dataset
from reportgen.core.design import Design
from reportgen.core.scores import Scores


def _of_split(split: str, dataset: Dataset, design: Design, scores: Mapping[str, Scores]) -> pd.DataFrame:
    cases = design.splits[split]
    event = pd.array(cases.outcome, dtype="Int8")
    if cases.pending is not None:
        event[cases.pending] = pd.NA
    columns = {"row": dataset.source_rows[cases.rows] + 1, "split": split, "event": event}
    weight = None if cases.weight is None else cases.in_weight_units(cases.weight)
    extras = {"count": cases.count, "weight": weight, "fold": None if cases.fold is None else cases.fold + 1}
    columns |= {name: values for name, values in extras.items() if values is not None}
    for name, of_model in scores.items():
        columns[f"score_{name}"] = of_model.scale.shown(values := of_model.samples[split].scores)
        if of_model.scale.is_probability:
            columns[f"log_odds_{name}"] = of_model.scale.log_odds(values)
    return pd.DataFrame(columns, index=np.asarray(cases.rows))


def predictions(dataset: Dataset, design: Design, scores: Mapping[str, Scores]) -> pd.DataFrame:
    parts = (_of_split(split, dataset, design, scores) for split in design.splits)
    return pd.concat(parts).sort_index(kind="stable")

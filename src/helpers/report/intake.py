"""What a page says about a user's cohort before any model is fitted."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.evaluation import Binary, evaluate
from helpers.tables import FEWEST_SHOWN, Cohort, Column, compare_groups, share, spread

SEPARATING = 0.98
#: A low guess at the yearly death rate at 60, and at its rise with each year of age.
_DYING_AT_60, _RISE = 0.005, 0.09


def counts(cohort: Cohort) -> dict[str, float]:
    """The results that every table that was read has."""
    gone = len(cohort.excluded)
    read = len(cohort.frame) + sum(cohort.left_out.values())
    return {"rows_read": read, "rows_left_out": gone} if cohort.sources else {}


def account(cohort: Cohort) -> list[str]:
    """What became of the rows of a table, in sentences."""
    if not cohort.sources:
        return []
    reasons = [f"{reason}: {count:,}." for reason, count in cohort.left_out.items() if count]
    gone = sum(cohort.left_out.values())
    start = f"Of the {len(cohort.frame) + gone:,} rows of your table,"
    return [f"{start} {gone:,} are left out.", *reasons] if gone else [f"{start} none is left out."]


def _summary(values: pd.Series, column: Column) -> str:
    known = values.dropna()
    if column.kind in ("id", "text", "category"):
        return f"{known.nunique():,} different values"
    if len(known) < FEWEST_SHOWN:
        return "too few to show"
    if column.kind == "sex":
        return f"female: {share(known == 'female')}"
    if column.kind == "event":
        return f"fracture: {share(known == 1)}; death: {share(known == 2)}"
    return f"yes: {share(known)}" if column.kind == "flag" else spread(known)


def column_table(cohort: Cohort, reference: Mapping[str, str]) -> pd.DataFrame:
    """Each mapped column's definition and distribution, beside the paper's."""
    rows = [
        {
            "column": column.label + (f" ({column.unit})" if column.unit else ""),
            "read_from": cohort.sources[column.name],
            "definition": column.definition,
            "yours": _summary(cohort.frame[column.name], column),
            "blank": int(cohort.frame[column.name].isna().sum()),
            "the_paper": reference.get(column.name, "–"),
        }
        for column in cohort.schema.columns
        if column.name in cohort.frame and column.name in cohort.sources
    ]
    return pd.DataFrame(rows).drop(columns=[] if reference else ["the_paper"])


def _outcome(cohort: Cohort) -> Column | None:
    present = (c for c in cohort.schema.columns if c.name in cohort.frame)
    return next((c for c in present if c.outcome and c.kind in ("flag", "event")), None)


def _compared(cohort: Cohort, columns: list[Column]) -> pd.DataFrame:
    """Those left out, beside the rest. An event is shown as the share who had it."""
    columns = [c for c in columns if c.name in cohort.frame and c.name in cohort.excluded]
    events = [c.name for c in columns if c.kind == "event"]
    groups = {
        name: frame.assign(**{event: frame[event].replace(2, 0) for event in events})
        for name, frame in {"Analysed": cohort.frame, "Left out": cohort.excluded}.items()
    }
    return compare_groups(groups, {column.name: column.label for column in columns})


def tables(cohort: Cohort, reference: Mapping[str, str]) -> dict[str, tuple[pd.DataFrame, str]]:
    """The tables that describe what was read, by name and with their captions."""
    if not cohort.sources:
        return {}
    caption = "How your columns were read. Numbers show the median and quartiles."
    found = {"columns": (column_table(cohort, reference), caption)}
    if min(len(cohort.excluded), len(cohort.frame)) >= FEWEST_SHOWN:
        shown = [c for c in cohort.schema.columns if c.kind not in ("id", "text", "category")]
        found["left_out"] = _compared(cohort, shown), "Those left out, beside the rest"
    return found


def _unlike_the_rest(cohort: Cohort, outcome: Column) -> list[str]:
    if outcome.name not in cohort.excluded:
        return []
    kept, gone, p = _compared(cohort, [outcome]).iloc[-1]
    text = (
        f"Those left out differ from the rest in their outcome. It occurred in {gone} of them, "
        f"and in {kept} of those analysed. So the results may not hold for everyone in your table."
    )
    return [text] * bool(p < 0.01)


def _nobody_dies(cohort: Cohort) -> list[str]:
    frame = cohort.frame
    events = [c for c in cohort.schema.columns if c.name in frame and c.time in frame]
    if not events or (frame[[c.name for c in events]] == 2).any(axis=None):
        return []
    expected = frame[events[0].time] * _DYING_AT_60 * np.exp(_RISE * (frame.get("age", 60) - 60))
    text = (
        "No deaths are recorded, though a cohort followed for this long would have some. If they "
        "were coded as censored, each risk here is that of a world in which nobody dies. Code "
        "them as 2, or name their column under `death`."
    )
    return [text] * bool(expected.sum() >= 10)


def warning_signs(cohort: Cohort) -> list[str]:
    """Doubts about a table: who is missing, effects that point the wrong way, a given-away outcome."""
    frame, outcome = cohort.frame, _outcome(cohort)
    if not (outcome and cohort.sources):
        return []
    signs = _unlike_the_rest(cohort, outcome) + _nobody_dies(cohort)
    if (gone := len(cohort.excluded)) > len(frame) / 3:
        signs.append(f"{gone:,} rows are left out, and {len(frame):,} remain. Check the reasons.")
    for column in (c for c in cohort.schema.columns if c.name in frame and not c.outcome):
        if column.kind not in ("number", "count", "flag", "sex"):
            continue
        known = frame[frame[column.name].notna()]
        case, values = known[outcome.name] == 1, known[column.name]
        if min(case.sum(), (~case).sum()) < 5:
            continue
        score = values == "female" if column.kind == "sex" else values
        auc = evaluate(Binary(case), {"": score}, measures=["auc"]).summary.iloc[0]
        if max(auc.estimate, 1 - auc.estimate) >= SEPARATING:
            signs.append(
                f"{column.label} alone separates the outcome (AUC {auc.estimate:.2f}). "
                "Check that it was recorded before the outcome, and not derived from it."
            )
        elif (column.direction > 0 and auc.high < 0.5) or (column.direction < 0 and auc.low > 0.5):
            signs.append(
                f"The effect of {column.label} is the reverse of the established one "
                f"(AUC {auc.estimate:.2f} on its own). Check its codes, and the outcome's."
            )
    return signs

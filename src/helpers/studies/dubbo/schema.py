"""The columns of a cohort and of its repeated scans. A chapter reads only those that it uses."""

from typing import Any

from helpers.tables import Column, Schema

SITES = {
    "any": "Any fracture",
    "hip": "Hip fracture",
    "vertebral": "Vertebral fracture",
    "wrist": "Wrist fracture",
}
_BMD: dict[str, Any] = {"unit": "g/cm2", "limits": (0.1, 2.5)}


def _predictor(name: str, kind: Any, label: str, definition: str = "", **more: Any) -> Column:
    return Column(name, kind, label, definition, required=False, blank="keep", **more)


def follow_up(site: str) -> list[str]:
    """The names of a fracture site's time and event."""
    return [f"time_{site}", f"event_{site}"]


def _outcome(site: str) -> tuple[Column, Column]:
    time, event = follow_up(site)
    shared: dict[str, Any] = {"required": False, "outcome": True}
    until = "From baseline to that fracture, death or the last contact"
    return (
        Column(
            time,
            "time",
            f"Time to {SITES[site].lower()}",
            until,
            "years",
            (0, 60),
            (0, 25),
            **shared,
        ),
        Column(event, "event", SITES[site], "How that time ended", time=time, **shared),
    )


COHORT = Schema(
    (
        Column("id", "id", "Identifier", "Needed to join genotypes or scans", required=False, blank="keep"),
        Column("sex", "sex", "Sex", required=False, blank="exclude"),
        _predictor("age", "number", "Age", "At baseline", unit="years", limits=(5, 110), direction=1),
        _predictor("weight", "number", "Weight", unit="kg", limits=(15, 250), median=(30, 110)),
        _predictor("height", "number", "Height", unit="cm", limits=(100, 220)),
        _predictor("bmi", "number", "BMI", "Else from weight and height", unit="kg/m2", limits=(8, 80)),
        _predictor("bmd_neck", "number", "Femoral neck BMD", "By DXA, at baseline", direction=-1, **_BMD),
        _predictor("bmd_spine", "number", "Lumbar spine BMD", "By DXA, at baseline", direction=-1, **_BMD),
        _predictor("t_score", "number", "T-score", "At the femoral neck", limits=(-9, 9), direction=-1),
        _predictor("prior_fractures", "count", "Prior fractures", "Since age 50", limits=(0, 50), direction=1),
        _predictor("falls", "count", "Falls", "In the past 12 months", limits=(0, 365), direction=1),
        _predictor("sway", "number", "Body sway", "Area while standing, in any one unit", limits=(0, 1e6)),
        _predictor("strength", "number", "Muscle strength", "Of the quadriceps", unit="kg", limits=(0, 150)),
        _predictor("smoking", "flag", "Smoking", "Now or in the past"),
        _predictor("alcohol", "flag", "Alcohol", "Drinks it"),
        _predictor("calcium", "number", "Calcium intake", "From food", unit="mg/day", limits=(0, 10_000)),
        _predictor("activity", "number", "Physical activity", unit="hours/week", limits=(0, 168)),
        _predictor("score", "number", "Genetic score", "In place of genotypes. Higher is worse"),
        *(column for site in SITES for column in _outcome(site)),
        Column(
            "hip_fracture",
            "flag",
            "Hip fracture (yes or no)",
            "For the hip network, in place of a time and an event",
            required=False,
            outcome=True,
        ),
    )
)  # fmt: skip

SCANS = Schema(
    (
        Column("id", "id", "Identifier", "As in the cohort"),
        Column(
            "years",
            "number",
            "Time of the scan",
            "From any origin, or a date",
            "years",
            (-60, 150),
            any_origin=True,
        ),
        Column("bmd", "number", "BMD", "One site, on one scanner", blank="exclude", **_BMD),
    ),
    unique=("id", "years"),
)

_LABELS = COHORT.labels | {"baseline_bmd": "BMD at the first scan"}


def label(name: str) -> str:
    """A column's name for a page."""
    return _LABELS.get(name, name)


def per_unit(name: str) -> str:
    """The same, with the step to which a coefficient belongs."""
    column = COHORT.by_name.get(name)
    steps = {"sex": "female", "score": "per SD", "baseline_bmd": "per g/cm²"}
    step = steps.get(name) or (f"per {column.unit}" if column and column.unit else "")
    return (
        f"{label(name)} ({step.replace('years', 'year').replace('2', '²')})"
        if step
        else label(name)
    )


def in_unit(name: str) -> str:
    """The same, with the unit of its values."""
    unit = COHORT.by_name[name].unit
    return f"{label(name)} ({unit.replace('2', '²')})" if unit else label(name)

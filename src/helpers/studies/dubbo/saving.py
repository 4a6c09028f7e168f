"""The fitted models of this part, as files that hold no patient's data."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from helpers.bone.saved_models import Equation, SavedModel, Term, inputs_of, year_grid
from helpers.evaluation import Outcome, TimeToEvent
from helpers.learning.networks import Network
from helpers.studies.dubbo.schema import SEXES, SITES
from helpers.studies.dubbo.study import Study
from helpers.survival.cox import HazardModel


def _origin(study: Study) -> Literal["synthetic", "user"]:
    return "synthetic" if study.simulation else "user"


def hazard_model(study: Study, fits: Mapping[str, HazardModel], site: str, kind: Any) -> SavedModel:
    """Fits for "Women" and "Men", or one for "Everyone", as a model that another site can use."""
    sexes: dict[str, Any] = {name: sex for sex, name in SEXES.items()}
    if study.groups.nunique() == 1:  # a model of women says nothing of men
        sexes["Everyone"] = sexes.get(study.groups.iloc[0])
    equations = [
        Equation(
            sex=sexes.get(group),
            terms=[Term(input=str(n), coefficient=b) for n, b in fit.summary["coef"].items()],
            years=year_grid(fit.longest),
            hazard=[fit.hazard(year) for year in year_grid(fit.longest)],
        )
        for group, fit in fits.items()
    ]
    names = ["sex"] * bool(equations[0].sex) + [term.input for term in equations[0].terms]
    return SavedModel(
        kind=kind,
        outcome=SITES[site].lower(),
        data=_origin(study),
        inputs=inputs_of(study.people, study.schema, dict.fromkeys(names)),
        equations=equations,
    )


def outcome_name(outcome: Outcome, oversampled: bool) -> str:
    """What a saved model's number is the risk of."""
    if isinstance(outcome, TimeToEvent):
        name = f"hip fracture within {outcome.horizon:g} years, in women"
    else:
        name = "the outcome given as hip_fracture, in women"
    return f"{name} (cases were oversampled: a rank, not a risk)" if oversampled else name


def save_network(
    path: Path, network: Network, study: Study, inputs: list[str], **about: object
) -> None:
    """The `.keras` file, and beside it a JSON file of its inputs in order, with their medians."""
    network.to_keras().save(path)
    described = [entry.model_dump() for entry in inputs_of(study.people, study.schema, inputs)]
    notes = {"data": _origin(study), **about, "inputs": described}
    path.with_suffix(".inputs.json").write_text(json.dumps(notes, indent=1), encoding="utf-8")


def logistic_model(pipeline: Any, study: Study, inputs: list[str], outcome: str) -> SavedModel:
    """A fitted pipeline of imputer, scaler and logistic regression, on the inputs' own scales."""
    scaler, regression = pipeline[-2], pipeline[-1]
    slopes = regression.coef_[0] / scaler.scale_
    equation = Equation(
        intercept=regression.intercept_[0] - slopes @ scaler.mean_,
        terms=[Term(input=n, coefficient=b) for n, b in zip(inputs, slopes, strict=True)],
        sex="female" if "sex" in study.people else None,
    )
    return SavedModel(
        kind="logistic",
        outcome=outcome,
        data=_origin(study),
        inputs=inputs_of(study.people, study.schema, ["sex"] * bool(equation.sex) + inputs),
        equations=[equation],
    )

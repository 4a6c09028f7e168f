"""The cohort as the chapters see it, whether it was read or generated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from helpers import genetics
from helpers.bone.density import t_score
from helpers.bone.saved_models import as_number
from helpers.errors import listing
from helpers.studies.dubbo.generator import Simulation
from helpers.studies.dubbo.schema import COHORT, SEXES, label
from helpers.studies.dubbo.scoring import per_sd, raw_score
from helpers.tables import Schema


@dataclass(frozen=True)
class Study:
    """One row a person. With genotypes, `score` is in SD within each sex, and higher is worse."""

    people: pd.DataFrame
    schema: Schema
    alignment: genetics.Alignment | None = None
    simulation: Simulation | None = None

    @property
    def scored(self) -> bool:
        return "score" in self.people

    @property
    def groups(self) -> pd.Series:
        """Each person's group: Women or Men or, if sex was not recorded, Everyone."""
        if "sex" not in self.people:
            return pd.Series("Everyone", self.people.index, name="group")
        return self.people["sex"].map(SEXES).rename("group")

    def usable(self, names: Iterable[str]) -> list[str]:
        """The predictors that the cohort has, and that vary. A T-score stands in for neck BMD."""
        stand_in = {} if "bmd_neck" in self.people else {"bmd_neck": "t_score"}
        wanted = dict.fromkeys(stand_in.get(name, name) for name in names)
        return [n for n in wanted if n in self.people and self.people[n].nunique() > 1]

    def left_out(self, names: Iterable[str]) -> str:
        """A sentence on the predictors that are not usable, or nothing."""
        absent = [label(name) for name in dict.fromkeys(names) if not self.usable([name])]
        why = "Left out, because your data lack them or they do not vary"
        return f"{why}: {listing(absent, 20)}. So is whatever needs them." if absent else ""

    def numbers(self, names: Sequence[str]) -> pd.DataFrame:
        """These columns as floats, with sex as 1 for female."""
        return pd.DataFrame({n: as_number(self.people[n]) for n in names}, self.people.index)


def with_derived(people: pd.DataFrame, reference: Any) -> pd.DataFrame:
    """Add BMI and, given a `reference`, the T-score, where only their sources are there."""
    if "bmi" not in people and {"weight", "height"} <= set(people):
        people = people.assign(bmi=people["weight"] / (people["height"] / 100) ** 2)
    if reference and "t_score" not in people and "bmd_neck" in people:
        people = people.assign(t_score=t_score(people["bmd_neck"], reference))
    return people


def synthetic(made: Simulation) -> Study:
    """A simulation as a study, with its score computed from its genotypes like any other."""
    aligned, people = genetics.align(made.genotypes, made.weights), with_derived(made.people, None)
    people = people.assign(score=raw_score(people, aligned, "bmd"))
    return Study(people.assign(score=per_sd(people)), COHORT, aligned, made)

"""The genetic score as the chapters use it: higher is worse, in SD within each sex."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from helpers import genetics
from helpers.advice import Fix
from helpers.cache import cached
from helpers.errors import InputError, UnmetNeed, all_of
from helpers.tables import FEWEST_SHOWN, Cohort, Request, open_table
from helpers.tables.formats import spreadsheets

_MEANING = {"bmd": "more bone", "fracture": "more fractures"}


@cached
def _aligned(
    files: list[Path], weights: pd.DataFrame, how: tuple[str, str], **options: Any
) -> genetics.Alignment:
    return genetics.align(genetics.read_genotypes(files[0], weights, *how), weights, **options)


def direction(trait: str, stated: str, listed_for: str = "") -> str:
    """What a positive weight means, by the header, or else as stated, or else by the file's rows."""
    trait = trait or listed_for * (stated == "auto")
    bone = any(
        word in trait.lower() for word in ("bmd", "mineral density", "bone density", "t-score")
    )
    breaks = any(word in trait.lower() for word in ("fracture", "osteoporosis"))
    found = (
        "" if bone == breaks or "low" in trait.lower().split() else "bmd" if bone else "fracture"
    )
    if stated != "auto" and found not in ("", stated):
        raise InputError(
            f'The weights are for "{trait}", and weights_for says {stated}.',
            Fix(["weights_for"], found, "as their file says. If that is wrong, mend it"),
        )
    if stated == "auto" and not found:
        said = f'are for "{trait}"' if trait else "name no trait"
        raise InputError(
            f"The weights {said}, so it is unclear which way they point.",
            Fix(["weights_for"], note="bmd, if a positive weight means more bone, or fracture"),
        )
    return found or stated


class Genes(NamedTuple):
    """The parameters that name a user's genotypes and weights."""

    genotypes: str = ""
    weights: str = ""
    columns: dict[str, Any] | None = None
    weights_for: str = "auto"
    keep_ambiguous: bool = False
    least_matched: float = 0.75

    @property
    def files(self) -> list[Path]:
        return genetics.genotype_files(self.genotypes) if self.genotypes else []

    def read(self, request: Request) -> list[Any]:
        """The aligned genotypes, if there are any, what their weights are for, and notes on those."""
        if not self.genotypes:
            return [None, ""]

        def weighted() -> pd.DataFrame:
            with request.opening("weights") as how:
                return genetics.read_weights(self.weights, self.columns, *how)

        def has_its_sheet() -> None:
            """Asked now, since the genotypes cannot be read until the weights are."""
            if Path(self.genotypes).suffix.lower() in spreadsheets.SUFFIXES:
                with request.opening("genotypes") as how:
                    open_table(self.genotypes, *how)

        weights, _ = all_of(weighted, has_its_sheet)
        options = {"keep_ambiguous": self.keep_ambiguous, "least_matched": self.least_matched}

        def aligned() -> genetics.Alignment:
            with request.opening("genotypes") as how:
                return _aligned(self.files, weights, how, **options)

        said = weights.attrs
        found = all_of(
            aligned, lambda: direction(said["trait"], self.weights_for, said["listed_for"])
        )
        return [*found, *said["notes"]]


def _sex(people: pd.DataFrame) -> pd.Series:
    return people["sex"] if "sex" in people else pd.Series("female", people.index)


def _summed(cohort: Cohort, aligned: genetics.Alignment, weights_for: str) -> Cohort:
    people, variants = cohort.frame, aligned.variants
    if (
        "sex" not in people
        and (variants["weight_female"] != variants["weight_male"])[variants["used"]].any()
    ):
        raise UnmetNeed('The weights differ by sex, so the cohort needs the column "sex".')
    score = genetics.polygenic_score(aligned, _sex(people).set_axis(people["id"]))
    if score.isna().all():
        raise InputError(
            f"None of the cohort's {len(people):,} people has a score. Their identifiers must be "
            f"spelt as in the genotypes, which hold {len(aligned.dosages):,} people."
        )
    turned = score.set_axis(people.index) * (-1 if weights_for == "bmd" else 1)
    unused = (~variants["used"]).sum()
    return replace(cohort, frame=people.assign(score=turned)).adding(
        f"A positive weight is taken to mean {_MEANING[weights_for]}." * bool(cohort.sources),
        cautions=[f"{unused:,} of the score's {len(variants):,} variants could not be used."]
        * bool(unused),
        alignment=aligned,
    )


def scored(
    cohort: Cohort, aligned: genetics.Alignment | None, weights_for: str, *notes: str
) -> Cohort:
    """With `score` from the genotypes or else the table, in SD from the mean of the person's sex."""
    cohort = _summed(cohort.adding(*notes), aligned, weights_for) if aligned else cohort
    if "score" not in cohort.frame:
        return cohort
    if (unscored := cohort.frame["score"].isna()).any():
        cohort = cohort.without(unscored, "No genetic score")
    alike = cohort.frame["score"].groupby(_sex(cohort.frame))
    few = (alike.transform("size") < FEWEST_SHOWN) | ~(alike.transform("std") > 0)
    if few.all():
        raise UnmetNeed(
            f"A score in SD needs {FEWEST_SHOWN} people of one sex, whose scores differ."
        )
    scaled = (cohort.frame["score"] - alike.transform("mean")) / alike.transform("std")
    cohort = replace(cohort, frame=cohort.frame.assign(score=scaled))
    return (
        cohort.without(few, "Too few of their sex to give the score in SD") if few.any() else cohort
    )

"""The synthetic cohort: who fractures, their clinical data, and the spines to be drawn."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from helpers import published
from helpers.imaging import LEVELS
from helpers.studies.radiomics.arithmetic import paper
from helpers.studies.radiomics.phantom import Array, Spine
from helpers.studies.radiomics.schema import PATIENTS

#: So many of the training scans are like the study's, which is all that a brief training can learn.
PLAIN_FIRST = 12
_T_SCORES = ["t_score_lumbar", "t_score_femoral_neck", "t_score_total_hip"]
_FRAX = ["frax_major_percent", "frax_hip_percent"]


@dataclass(frozen=True)
class Simulation:
    """The women, with their `true_risk`, and each one's spine at both visits."""

    women: pd.DataFrame
    baseline: list[Spine]
    follow_up: list[Spine]

    @property
    def clearest(self) -> int:
        """The woman whose new fracture takes the most height, for a picture."""
        new = self.women.index[self.women["fracture"] == 1]
        return max(new, key=lambda woman: self.follow_up[woman].fractures[-1][1])

    def expected_with_fracture(self, name: str) -> float:
        """The mean of a clinical number that the women who fracture would have but for chance.

        Age is drawn first and raises the risk. The others are drawn afterwards, from Table 1.
        """
        if name == "age_years":
            return float(np.average(self.women[name], weights=self.women["true_risk"]))
        return float(paper(f"table_1.continuous.{name}.fracture.mean"))


def _with_fracture(spine: Spine, rng: np.random.Generator) -> Spine:
    """The same spine with one more level broken."""
    settings = published.settings("radiomics")["fractures"]
    whole = ~np.isin(np.arange(1, len(LEVELS) + 1), [label for label, *_ in spine.fractures])
    shares = whole * settings["level_shares"]
    label = 1 + int(rng.choice(len(LEVELS), p=shares / shares.sum()))
    loss, wedge = rng.uniform(*settings["height_loss"]), rng.random() < settings["wedge_share"]
    return replace(spine, fractures=(*spine.fractures, (label, loss, wedge)))


def _spines(n: int, rng: np.random.Generator) -> list[Spine]:
    age, odds = (
        paper("cohort.age_years"),
        published.settings("radiomics")["fractures"]["baseline_log_odds"],
    )
    ends = (np.array(age["range"]) - age["mean"]) / age["sd"]
    older_by = stats.truncnorm.rvs(*ends, scale=age["sd"], size=n, random_state=rng).round(1)
    quality = rng.normal(size=n)
    at_140 = paper("test_set_classification.rows.kvp_140.n") / paper("models.split.n.test")
    kvp = np.where(rng.permutation(n) < round(n * at_140), 140, 120)
    columns = (rng.integers(2**62, size=n), older_by, quality, kvp)
    spines = [Spine(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
    log_odds = odds["intercept"] + odds["per_year"] * older_by + odds["per_sd_of_quality"] * quality
    broken = rng.random(n) < special.expit(log_odds)
    return [_with_fracture(s, rng) if b else s for s, b in zip(spines, broken, strict=True)]


def training_spines(n: int, seed: int) -> list[Spine]:
    """Other women, for the network to learn from. Most are varied, and all have fractures.

    A network that has seen few sunken end plates draws them flat.
    """
    rng = np.random.default_rng([seed, 1])
    spines = [
        replace(s, varied=i >= PLAIN_FIRST and i % 4 > 0) for i, s in enumerate(_spines(n, rng))
    ]
    for turn in range(3):
        spines = [_with_fracture(s, rng) if turn < 1 or not s.varied else s for s in spines]
    return spines


def _within_groups(values: Array, fracture: Array) -> Array:
    groups = pd.Series(values).groupby(fracture)
    return ((values - groups.transform("mean")) / groups.transform("std")).fillna(0).to_numpy()


def _scores(age: Array, quality: Array, rng: np.random.Generator) -> dict[str, Array]:
    """A standard normal score for each clinical number, with the assumed correlations."""
    r = published.settings("radiomics")["correlations"]

    def mixed(*parts: tuple[float, Array]) -> Array:
        rest = np.sqrt(1 - sum(weight**2 for weight, _ in parts))
        return sum(weight * part for weight, part in parts) + rest * rng.normal(size=len(age))

    shared = np.sqrt(r["t_scores_with_each_other"])
    density = mixed((r["t_scores_with_quality"] / shared, quality))
    scores = {name: mixed((shared, density)) for name in _T_SCORES}
    frax = mixed((r["frax_with_age"], age), (r["frax_with_femoral_neck"], scores[_T_SCORES[1]]))
    return scores | dict.fromkeys(_FRAX, frax) | {"therapy_months": mixed(), "bmi": mixed()}


def _clinical(scores: dict[str, Array], fracture: Array, rng: np.random.Generator) -> pd.DataFrame:
    """Table 1's variables, drawn for each outcome, with as many blanks as its counts imply."""
    table, n, everyone = paper("table_1"), len(fracture), paper("cohort.n")

    def by_group(row: dict[str, Any], key: str) -> Array:
        return np.where(fracture, *((row[g] or {key: 0})[key] for g in ("fracture", "no_fracture")))

    columns = {}
    for row in (row for row in table["continuous"] if row["variable"] in scores):
        name, mean, sd = row["variable"], by_group(row, "mean"), by_group(row, "sd")
        values = mean + sd * scores[name]
        if name not in _T_SCORES:  # these are positive and skewed
            values = stats.gamma.ppf(
                special.ndtr(scores[name]), (mean / sd) ** 2, scale=sd**2 / mean
            )
        columns[name] = np.clip(values, *PATIENTS.by_name[name].limits or ()).round(1)
    for row in table["binary"]:
        recorded = row["overall"]["n"] / row["overall"]["percent"] * 100 / everyone
        flags = rng.random(n) < by_group(row, "percent") / 100
        columns[row["variable"]] = np.where(rng.random(n) < recorded, flags, np.nan)
    names = [
        row["variable"].replace("_", " ").replace("gnrh", "GnRH") for row in table["therapy_type"]
    ]
    counts = np.transpose([by_group(row, "n") for row in table["therapy_type"]])
    women = pd.DataFrame(columns).assign(therapy=[rng.choice(names, p=c / c.sum()) for c in counts])
    order = rng.permutation(n) / n
    for group, count in ((_T_SCORES, "dxa_available"), (_FRAX, "frax_available")):
        women.loc[order >= paper(f"cohort_in_text.rows.{count}.n") / everyone, group] = np.nan
    return women


def generate(n: int, seed: int, effect: float = 1.0, events: int | None = None) -> Simulation:
    """`n` women, of whom the paper's share, or exactly `events`, go on to fracture.

    Each SD less of bone quality adds `effect` to the log odds. Baseline scans are drawn before
    the outcome, so `effect` changes who fractures and leaves those scans as they are.
    """
    baseline, rng = _spines(n, np.random.default_rng([seed, 0])), np.random.default_rng([seed, 2])
    older_by, quality = np.transpose([(spine.older_by, spine.quality) for spine in baseline])
    ages = paper("table_1.continuous.age_years")
    per_year = (ages["fracture"]["mean"] - ages["no_fracture"]["mean"]) / ages["overall"]["sd"] ** 2
    log_odds = per_year * older_by - effect * quality
    count = events or round(n * paper("cohort.new_vertebral_fracture.n") / paper("cohort.n"))
    # A logistic model in its latent form, with the threshold set to give exactly that count.
    fracture = stats.rankdata(-log_odds - rng.logistic(size=n)) <= count
    intercept = optimize.brentq(lambda a: special.expit(a + log_odds).sum() - count, -50, 50)

    scores = _scores(_within_groups(older_by, fracture), _within_groups(quality, fracture), rng)
    first = {
        "id": [f"W{number:03}" for number in range(1, n + 1)],
        "fracture": fracture.astype(int),
        "age_years": (ages["overall"]["mean"] + older_by).round(1),
    }
    women = pd.DataFrame(first).join(_clinical(scores, fracture, rng))
    women = women.assign(
        kvp=[s.kvp for s in baseline], true_risk=special.expit(intercept + log_odds)
    )
    later = [replace(spine, visit=1) for spine in baseline]
    follow_up = [
        _with_fracture(s, rng) if new else s for s, new in zip(later, fracture, strict=True)
    ]
    return Simulation(women, baseline, follow_up)

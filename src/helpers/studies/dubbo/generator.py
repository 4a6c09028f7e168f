"""The synthetic cohort that all five chapters share. Its settings are in data/synthetic/dubbo."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from helpers.arrays import Floats
from helpers.bone.density import t_score
from helpers.bone.garvan import garvan_risk
from helpers.cache import cached
from helpers.genetics import Genotypes
from helpers.genetics.alignment import other_strand
from helpers.published import paper, settings
from helpers.studies.dubbo.schema import SITES, follow_up
from helpers.tables import SEXES

#: The years at which the hazards are matched to Garvan's risks.
MATCHED_AT = 10


@dataclass(frozen=True)
class Simulation:
    """A cohort as a study would hold it, and the `truth` that no study has.

    `truth` holds the score with no call missing, each site's yearly hazard, the hazard of death at
    baseline, and the yearly change in BMD.
    """

    people: pd.DataFrame
    genotypes: Genotypes
    weights: pd.DataFrame
    scans: pd.DataFrame
    truth: pd.DataFrame


def true_risk(truth: pd.DataFrame, site: str, years: float, *, death_competes: bool) -> Floats:
    """Each person's risk of a fracture at this site: the best that any model could predict."""
    rate = truth[site].to_numpy()
    if not death_competes:
        return -np.expm1(-rate * years)
    growth, edges = settings("dubbo")["death"]["per_year"], np.linspace(0, years, 101)
    middles = (edges[1:] + edges[:-1]) / 2
    alive = np.exp(-np.outer(truth["death"], np.expm1(growth * middles) / growth))
    return (-np.diff(np.exp(-np.outer(rate, edges))) * alive).sum(axis=1)


def true_effects(people: pd.DataFrame) -> dict[str, float]:
    """What each SD of the score does to neck BMD, in g/cm², and its percent of the variance."""
    given = settings("dubbo")
    share = given["variants"]["share_of_bmd_variance"]
    _, sd = _for(people["sex"].to_numpy(), given["measurements"]["bmd_neck"])
    return {"bmd": -np.sqrt(share) * sd.mean(), "variance": 100 * share}


def _for(sex: np.ndarray, values: dict[str, Any]) -> Floats:
    """Each person's value, or pair of values, for their sex."""
    return np.array([values["male"], values["female"]])[(sex == "female").astype(int)].T


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / values.std()


def _genes(
    ids: pd.Index, sex: np.ndarray, rng: np.random.Generator
) -> tuple[Genotypes, pd.DataFrame, Floats]:
    """Genotypes as a laboratory would send them, their weights, and the true score in SD."""
    given, count = (
        settings("dubbo")["variants"],
        paper("dubbo", "thesis.genetic_risk_score.n_variants"),
    )
    frequency, size = (
        rng.uniform(given[k][0], given[k][1], count) for k in ("frequency", "weight")
    )
    common = size * rng.choice([-1, 1], count)
    betas = common * np.exp(rng.normal(0, given["sex_difference"], (2, count)))
    spread = np.sqrt(betas**2 @ (2 * frequency * (1 - frequency)))
    betas = (betas / spread[:, None] * np.sqrt(given["share_of_bmd_variance"])).round(5)
    effect, other = rng.choice([[*p] for p in ("AG", "GA", "CT", "TC", "AC", "GT")], count).T
    names = pd.Index([f"snp{number:02}" for number in range(1, count + 1)], name="variant")
    alleles = {"locus": "", "effect_allele": effect, "other_allele": other}
    weights = pd.DataFrame(alleles | {"weight_female": betas[0], "weight_male": betas[1]}, names)

    swapped, flipped = (rng.random(count) < given[kind] for kind in ("swapped", "flipped"))
    counted, uncounted = (
        np.where(flipped, list(map(other_strand, pair)), pair)
        for pair in (np.where(swapped, other, effect), np.where(swapped, effect, other))
    )
    variants = pd.DataFrame({"name": names, "locus": "", "counted": counted, "other": uncounted})
    dosages = rng.binomial(2, frequency, (len(ids), count)).astype(np.float32)
    women, men = betas @ (dosages - 2 * frequency).T
    score = -np.where(sex == "female", women, men) / np.sqrt(given["share_of_bmd_variance"])
    dosages = np.where(swapped, 2 - dosages, dosages)
    dosages[rng.random(dosages.shape) < given["missing_calls"]] = np.nan
    return Genotypes(pd.DataFrame(dosages, ids), variants), weights, score


def _baseline(
    sex: np.ndarray, score: Floats, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, Floats]]:
    """The measurements, and the z-scores behind them, each with the part that is its own."""
    given, n = settings("dubbo"), len(sex)
    older = given["years_over_youngest"]
    years = np.minimum(rng.gamma(older["shape"], older["scale"], n), older["most"])
    age = (paper("dubbo", "papers.decision_curve_2021.minimum_age_years") + years).round(1)
    z, people = {"age": _standard(age)}, pd.DataFrame({"sex": sex, "age": age})
    for name, parents in given["paths"].items():
        explained = sum((slope * z[parent] for parent, slope in parents.items()), np.zeros(n))
        if name == "bmd_neck":
            explained -= np.sqrt(given["variants"]["share_of_bmd_variance"]) * score
        z[f"own_{name}"] = rng.normal(0, np.sqrt(1 - explained.var()), n)
        z[name] = np.clip(explained + z[f"own_{name}"], -4, 4)
    for name, values in given["measurements"].items():
        mean, sd = _for(sex, values)
        people[name] = np.maximum(mean + sd * z[name], mean / 4).round(3 if "bmd" in name else 1)
    for name, (median, sd) in given["skewed"].items():
        people[name] = (median * np.exp(sd * z[name])).round(1)
    for name, share in given["habits"].items():
        people[name] = (rng.random(n) < _for(sex, share)).astype(int)
    for name, count in given["counts"].items():
        ratio = np.exp(sum(slope * z[parent] for parent, slope in count["per_sd"].items()))
        people[name] = rng.poisson(_for(sex, count["rate"]) * ratio)
    women, men = (t_score(people["bmd_neck"], given["young_adult_neck"][s]) for s in SEXES.values())
    people["t_score"] = np.where(sex == "female", women, men).round(2)
    return people, z


def _tilted(rate: Floats, log_ratio: Floats, sex: np.ndarray) -> Floats:
    """Hazards times a ratio, rescaled so that each sex keeps its mean ten-year risk."""
    tilted = rate * np.exp(log_ratio)

    def excess(shift: float, rows: np.ndarray) -> float:
        free = np.exp(-MATCHED_AT * rate[rows]), np.exp(-MATCHED_AT * np.exp(shift) * tilted[rows])
        return float(np.mean(free[0] - free[1]))

    for name in pd.unique(sex):
        tilted[sex == name] *= np.exp(optimize.brentq(excess, -20, 20, (sex == name,)))
    return tilted


def _hazards(
    people: pd.DataFrame, z: dict[str, Floats], genetic: Floats, interaction: float
) -> pd.DataFrame:
    """Constant yearly hazards. Those of the separate sites add up to that of any fracture."""
    given, sex = settings("dubbo"), people["sex"].to_numpy()
    hip, whole = (
        -np.log1p(-np.minimum(garvan_risk(people, site, MATCHED_AT).to_numpy(), 0.999)) / MATCHED_AT
        for site in ("hip", "any")
    )
    others = _tilted(np.maximum(whole - hip, given["least_other_share"] * whole), genetic, sex)
    held = {
        name: np.clip(v, -given["hip"]["z_limit"], given["hip"]["z_limit"]) for name, v in z.items()
    }
    beyond = genetic + sum(slope * z[name] for name, slope in given["hip"]["per_sd"].items())
    beyond += interaction * sum(held[a] * held[b] for a, b in given["hip"]["pairs"])
    sites = {site: others * _for(sex, share) for site, share in given["other_sites"].items()}
    rates = pd.DataFrame({"hip": _tilted(hip, beyond, sex), **sites})
    rates["elsewhere"] = others - sum(sites.values())
    return rates


def _scans(
    people: pd.DataFrame, own: Floats, change: Floats, seen: Floats, rng: np.random.Generator
) -> pd.DataFrame:
    """Repeated scans of the neck. The first is the baseline one, and each has its own error.

    The first scan's error is a part of `own`, the z-score of what nothing else explains. So a high
    reading is more often too high, and the error is independent of the true BMD.
    """
    given = settings("dubbo")["scans"]
    gap = paper("dubbo", "other_dubbo_papers.bone_loss_1994.mean_scan_interval_years")
    shape = len(people), given["most"]
    years = gap * np.arange(given["most"]) + rng.uniform(-1, 1, shape) * given["jitter_years"]
    attended, error = rng.random(shape) < given["attendance"], rng.normal(0, given["error"], shape)
    years[:, 0], attended[:, 0] = 0, True
    _, sd = _for(people["sex"].to_numpy(), settings("dubbo")["measurements"]["bmd_neck"])
    share = (given["error"] / (sd * own.std())) ** 2
    error[:, 0] = share * sd * own + np.sqrt(1 - share) * error[:, 0]
    start = people["bmd_neck"].to_numpy() - error[:, 0]
    bmd = start[:, None] * (1 + change[:, None] / 100 * years) + error
    person, visit = np.nonzero(attended & (years <= seen[:, None]))
    columns = {"years": years[person, visit].round(2), "bmd": bmd[person, visit].round(3)}
    return pd.DataFrame({"id": people["id"].to_numpy()[person], **columns})


@cached
def generate(n: int, seed: int, **effects: float) -> Simulation:
    """`n` people, with women and men in the 2021 paper's proportions.

    `direct_effect`, `loss_effect` and `interaction` default to the settings. Changing one leaves
    the people and their luck as they were, so two cohorts differ by that effect alone.
    """
    given, design = settings("dubbo"), paper("dubbo", "papers.decision_curve_2021")
    if unknown := set(effects) - set(given["effects"]):
        raise TypeError(f"generate() has no effect {unknown.pop()!r}")
    effects = given["effects"] | effects
    genes, body, luck, visits = np.random.default_rng(seed).spawn(4)
    women = round(n * design["n"]["women"] / sum(design["n"].values()))
    sex = body.permutation(np.where(np.arange(n) < women, "female", "male")).astype(object)
    ids = pd.Index([f"D{number:04}" for number in range(1, n + 1)])
    genotypes, weights, score = _genes(ids, sex, genes)
    people, z = _baseline(sex, score, body)
    people.insert(0, "id", ids)

    rates = _hazards(people, z, effects["direct_effect"] * score, effects["interaction"])
    growth, watch = given["death"]["per_year"], given["follow_up"]
    dying = _for(sex, given["death"]["rate_at_70"]) * np.exp(
        growth * (people["age"].to_numpy() - 70)
    )
    death = np.log1p(growth * luck.exponential(size=n) / dying) / growth
    planned = luck.uniform(watch["shortest"], design["maximum_follow_up_years"], n)
    last = np.minimum(planned, luck.exponential(1 / watch["lost_per_year"], n))
    seen, fractures = np.minimum(death, last), luck.exponential(size=rates.shape) / rates
    fractures["any"], rates["any"] = fractures.min(axis=1), rates.sum(axis=1)
    for site in SITES:
        time, event = follow_up(site)
        people[time] = np.maximum(np.minimum(fractures[site], seen).round(3), 0.001)
        people[event] = np.select([fractures[site] <= seen, death <= last], [1, 2], 0)

    loss = paper("dubbo", "other_dubbo_papers.bone_loss_1994.femoral_neck_annual_loss_percent")
    change = -_for(sex, {code: loss[name]["mean"] for name, code in SEXES.items()})
    change -= effects["loss_effect"] * score + given["loss"]["per_sd_of_age"] * z["age"]
    change += visits.normal(0, given["loss"]["sd"], n)
    truth = rates[list(SITES)].assign(score=score, death=dying, change=change)
    scans = _scans(people, z["own_bmd_neck"], change, seen, visits)
    return Simulation(people, genotypes, weights, scans, truth)

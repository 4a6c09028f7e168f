"""The papers' claims, and the rules that turn a reproduced value into a verdict."""

import math
from typing import Any, Literal, NamedTuple

import pydantic

from helpers import published
from helpers.locations import book_root


class Found(NamedTuple):
    """Our value for a claim. A claim that is `recovered` is judged against the `truth`."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    truth: float = math.nan
    #: How often a study of the paper's size shows the effect that the generator was given.
    power: float = math.nan


class Claim(pydantic.BaseModel):
    """One entry under `claims` in `data/published/claims/<study>.yaml`."""

    model_config = pydantic.ConfigDict(extra="forbid")

    id: str
    #: One of the study's own, or one of another part, such as `real/screening`.
    chapter: str
    #: Worded as the paper asserts it, so that `agrees` always favours the paper.
    claim: str
    where: str = ""
    headline: bool = False
    evidence: Literal["recomputed", "real", "recovered", "emergent", "uncheckable"]
    #: A number, or the path of one in the study's published figures.
    published: float | str | None = None
    rule: Literal["within", "covers", "above", "below", "none"] = "none"
    tolerance: float = 0
    #: Whether we had seen the result before the rule was set.
    seen_before: bool = False
    #: What our number is, where the claim does not make that plain; or why there can be none.
    note: str = ""

    @property
    def bar(self) -> str:
        """The rule, as words that follow "must"."""
        target = "zero" if self.published is None and self.evidence != "recovered" else "it"
        return {
            "within": f"be within {self.tolerance:g} of {target}" if self.tolerance else "be equal",
            "covers": "have an interval that covers it",
            "above": f"lie wholly above {target}",
            "below": f"lie wholly below {target}",
            "none": "",
        }[self.rule]

    def verdict(self, found: Found) -> str:
        """`agrees` if the whole interval meets the rule, and `differs` if none of it does."""
        target = float(self.published or 0) if math.isnan(found.truth) else found.truth
        low, high = (found.low, found.high) if found.low <= found.high else [found.value] * 2
        least, most = target - self.tolerance - 1e-12, target + self.tolerance + 1e-12
        meets = low <= most and least <= high
        wholly, partly = {
            "within": (least <= low and high <= most, meets),
            "covers": (meets, meets),
            "above": (found.low > target, not found.high <= target),
            "below": (found.high < target, not found.low >= target),
        }[self.rule]
        return "agrees" if wholly else "inconclusive" if partly else "differs"

    def record(self, found: Found | None, *, judged: bool) -> dict[str, Any]:
        """The entry of results.json."""
        found, verdict = Found(*found or ()), "not_judged"
        due = self.rule != "none" and (judged or self.evidence == "recomputed")
        if due and math.isfinite(found.value):
            verdict = self.verdict(found)
        return {
            "id": self.id,
            "published": self.published,
            **{name: finite(number) for name, number in found._asdict().items()},
            "evidence": self.evidence,
            "verdict": verdict,
        }


def found_in(record: dict[str, Any]) -> Found:
    """Our value again, from its entry in results.json."""
    return Found(*(math.nan if record[name] is None else record[name] for name in Found._fields))


def finite(number: float) -> float | None:
    """JSON has no NaN."""
    return float(number) if math.isfinite(number) else None


def studies() -> dict[str, Any]:
    """Each study's file of claims and notes, in the order of its `number`."""
    files = (book_root() / "data" / "published" / "claims").glob("*.yaml")
    found = {file.stem: published.read(file) for file in files}
    return dict(sorted(found.items(), key=lambda item: item[1]["number"]))


def claims_of(study: str) -> dict[str, Claim]:
    """A study's claims by their id, with published values and chapters' full names."""
    claims = [Claim.model_validate(entry) for entry in studies().get(study, {}).get("claims", [])]
    for claim in claims:
        claim.chapter = claim.chapter if "/" in claim.chapter else f"{study}/{claim.chapter}"
        if isinstance(claim.published, str):
            claim.published = float(published.paper(study, claim.published))
    return {claim.id: claim for claim in claims}


def claims_in(chapter: str) -> dict[str, Claim]:
    """The claims that a chapter computes, of whichever study."""
    found = (claim for study in studies() for claim in claims_of(study).values())
    return {claim.id: claim for claim in found if claim.chapter == chapter}


def is_quoted(result: str) -> bool:
    """Whether a study's conclusion quotes the result of this name."""
    texts = (
        notes.get(key, "") for notes in studies().values() for key in ("finding", "on_real_people")
    )
    return any(f"{{{result}:" in text or f"{{{result}}}" in text for text in texts)

"""What a user asks to have judged, and how their table of outcomes and risks is read for it."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import pandas as pd

from helpers import tables
from helpers.advice import Fix
from helpers.errors import InputError, UnmetNeed, listing
from helpers.evaluation import Binary, Outcome, TimeToEvent
from helpers.practice import example, provenance
from helpers.tables import Cohort, Column, cells, headings, units
from helpers.tables.vocabulary import CODES

MOST_GROUPS, MOST_MODELS = 20, 10


def one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only in case or spacing, or that name the same sex, become one."""
    keys = cells.each(labels, cells.code)
    sexes = {word: sex for sex, words in CODES["sex"].items() for word in words}
    if keys.dropna().isin([*sexes, "na"]).all() and keys.isin(sexes).any():
        return keys.map(sexes)
    return keys.map(labels.groupby(keys).first())


@dataclass(frozen=True)
class Question:
    """What the user asked to have judged. The fields are the chapter's parameters."""

    risks: list[str] = field(default_factory=list)
    scores: dict[str, str] = field(default_factory=dict)
    outcome: str = ""
    time: str = ""
    event: str = ""
    horizon: float | None = None
    death: str = "unstated"
    by: str = ""
    case_control: bool = False
    prevalence: float | None = None

    def check(self) -> None:
        """Refuse a question that no table could make clear."""
        if len([*self.risks, *self.scores]) > MOST_MODELS:
            raise InputError(f"At most {MOST_MODELS} columns can be judged at once.")
        if self.risks or self.scores:
            return self.check_outcome()
        return self.check_outcome(
            ["Name the columns to judge, in `risks` or `scores`."],
            [Fix(["risks"], note="your headings, such as [frax, ours]")],
        )

    def check_outcome(
        self, problems: list[str] | None = None, fixes: list[Fix] | None = None
    ) -> None:
        """Refuse an unclear outcome, together with any `problems` that were found already."""
        timed = {"time": self.time, "event": self.event, "horizon": self.horizon}
        names = [*self.risks, *self.scores, self.outcome, self.time, self.event, self.by]
        names, problems, fixes = [name for name in names if name], problems or [], fixes or []
        if self.outcome and (self.time or self.event):
            problems.append("Give either `outcome`, or all of `time`, `event` and `horizon`.")
        elif not self.outcome and not all(timed.values()):
            problems.append("Give either `outcome`, or all of `time`, `event` and `horizon`.")
            notes = {
                "time": "the heading of the follow-up",
                "event": "the heading of what ended it",
                "horizon": "in years",
            }
            fixes += [Fix([name], note=notes[name]) for name, value in timed.items() if not value]
        rules = {
            "A case-control sample has a yes/no `outcome`, and no follow-up.": self.outcome
            or not (self.case_control or self.prevalence),
            "A column can play only one part.": len(set(names)) == len(names),
        }
        if problems := problems + [message for message, holds in rules.items() if not holds]:
            raise (InputError if names else UnmetNeed)("\n".join(problems), *fixes)

    @property
    def absolute(self) -> list[str]:
        """The columns whose size can be judged, and not only their order."""
        return [] if self.case_control and not self.prevalence else self.risks

    @property
    def why_only_ranks(self) -> str:
        if self.risks:
            return (
                "This cannot be judged in a case-control sample, unless you state a `prevalence`."
            )
        return "This cannot be judged for point scores, which are not risks."

    def schema(self) -> tables.Schema:
        def own(name: str, kind: Any, definition: str, *more: Any, **other: Any) -> Column:
            return replace(Column(name, kind, name, definition, *more, **other), own=True)

        columns = [
            own(
                name,
                "number",
                "A predicted risk",
                "proportion",
                (0, 1),
                blank="exclude",
                direction=1,
            )
            for name in self.risks
        ]
        columns += [
            own(
                name,
                "number",
                f"A score, {way} when worse",
                blank="exclude",
                direction=1 if way == "higher" else -1,
            )
            for name, way in self.scores.items()
        ]
        if self.outcome:
            columns.append(own(self.outcome, "flag", "The outcome", outcome=True))
        else:
            columns.append(own(self.time, "time", "Follow-up", "years", (0, 1e6), outcome=True))
            columns.append(own(self.event, "event", "What ended it", outcome=True, time=self.time))
        if self.by:
            columns.append(own(self.by, "category", "The subgroups", blank="keep"))
        return tables.Schema((tables.PERSON,)) + tables.Schema(tuple(columns))

    def outcome_of(self, frame: pd.DataFrame) -> Outcome:
        if self.outcome:
            return Binary(frame[self.outcome], self.prevalence)
        event = frame[self.event]
        return TimeToEvent(
            frame[self.time], event == 1 if self.death == "censors" else event, self.horizon or 0
        )

    def ranks_of(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        """Every judged column, turned so that higher is worse."""
        turned = {
            name: frame[name] if way == "higher" else -frame[name]
            for name, way in self.scores.items()
        }
        return {name: frame[name] for name in self.risks} | turned

    def summary(self, frame: pd.DataFrame, in_years: bool) -> str:
        """How the outcome is counted, in words."""
        if self.outcome:
            sampled = (
                f"weighted to a prevalence of {self.prevalence:.1%}"
                if self.prevalence
                else "with no stated prevalence"
            )
            return (
                f"The outcome is yes or no, in a case-control sample {sampled}."
                if self.case_control or self.prevalence
                else "The outcome is yes or no."
            )
        deaths = int(((frame[self.event] == 2) & (frame[self.time] <= self.horizon)).sum())
        role = "censors follow-up" if self.death == "censors" else "competes with the event"
        counted = (
            f"Death {role}; {deaths:,} people died first, by the horizon."
            if (frame[self.event] == 2).any()
            else "No deaths are recorded, so none competes."
        )
        unit = "years" if in_years else "on the follow-up's own scale, which has no unit"
        return f"{counted} The horizon is {self.horizon:g} {unit}."


_DEATH = (
    "competes, if the model allows for death (FRAX, KFRS), or censors (Garvan, a plain Cox model)"
)


def check(**values: Any) -> None:
    """The question that a chapter's parameters ask must be clear, and must come with a table."""
    asked = Question(**{each.name: values[each.name] for each in fields(Question)})
    if values.get("update_by_group") and values["data"] and not asked.by:
        raise InputError("`update_by_group` needs subgroups.", Fix(["by"], note="their heading"))
    if values["data"]:
        asked.check()
    elif replace(asked, death="unstated", horizon=None) != Question():
        raise InputError(
            "These parameters describe a table of your own. Name it with -p data FILE."
        )


def _as_scores(asked: Question, wrong: list[str]) -> list[Fix]:
    kept = Fix(["risks"], [name for name in asked.risks if name not in wrong])
    return [kept, *(Fix(["scores", name], "higher", "only its order is judged") for name in wrong)]


def _match_horizons(draft: tables.Draft, asked: Question, years: dict[str, float]) -> None:
    """A risk can be judged only at its own horizon."""
    found = draft.found
    ours = headings.period(found.sources.get(asked.outcome, "")) if asked.outcome else asked.horizon
    if not asked.outcome and not found.units.get(asked.time):  # follow-up on a scale of its own
        years = {
            n: y
            for n, y in years.items()
            if ours not in (12 * y, 52 * y, 365 * y) and abs((ours or 0) - 365.25 * y) > 1
        }
    if not ours or not (wrong := {n: y for n, y in years.items() if abs(y - ours) > 0.02}):
        return
    if len(set(years.values())) == 1 and not asked.outcome:
        fixes = [Fix(["horizon"], f"{max(years.values()):g}", "that of the risks")]
    else:
        fixes = _as_scores(asked, list(wrong))
    what = listing(f'"{name}" is a risk within {y:g} years' for name, y in wrong.items())
    found.problem(
        f"{what}, but the outcome is counted at {ours:g}. If a name misleads, rename its column.",
        *fixes,
    )


def _match_sites(draft: tables.Draft, asked: Question, sites: dict[str, str]) -> None:
    """A risk of hip fracture cannot be judged against other fractures, nor the reverse."""
    heading = draft.found.sources.get(asked.outcome or asked.event, "")
    ours = provenance.site_of(heading)
    if wrong := [name for name, site in sites.items() if ours and site not in ("", ours)]:
        text = f'By their names, {listing(wrong)} and the outcome "{heading}" are about different fractures.'
        draft.found.problem(text, *_as_scores(asked, wrong))


def _check_unit_of_horizon(draft: tables.Draft, asked: Question) -> None:
    """Follow-up with a stated unit becomes years, so a horizon in that unit lies past its end."""
    unit = draft.found.units.get(asked.time, "")
    size = (units.factor(unit, "years") if unit else None) or 1
    if (
        size < 1
        and asked.horizon
        and asked.horizon > draft.frame[asked.time].max() >= asked.horizon * size
    ):
        text = (
            f"The follow-up was converted from {unit} to years, so `horizon` must be in years too."
        )
        draft.found.problem(
            text, Fix(["horizon"], f"{asked.horizon * size:.3g}", f"{asked.horizon:g} {unit}")
        )


def _with_death(draft: tables.Draft, asked: Question, rules: dict[str, str]) -> Question:
    """The rule for death: the user's, or else the one that all the risks came with."""
    if asked.event not in draft.frame or not (draft.frame[asked.event] == 2).any():
        return asked
    found, shared = draft.found, set(rules.values())
    if asked.death == "unstated" and len(shared) == 1 and "" not in shared:
        found.notes.append(
            f"The risks come from a model in which death {min(shared)}, and are judged so."
        )
        return replace(asked, death=min(shared))
    if asked.death == "unstated":
        found.problem(
            "Some people died first, and it is not stated how that counts.",
            Fix(["death"], note=_DEATH),
        )
    elif others := [name for name, rule in rules.items() if rule not in ("", asked.death)]:
        way = "high" if asked.death == "competes" else "low"
        found.cautions.append(
            f"{listing(others)} came from a model with the other rule for death. Judged as you "
            f"chose, even its right risks will look too {way}."
        )
    return asked


def settled(draft: tables.Draft, asked: Question, rules: dict[str, str]) -> Question:
    """The question, once its horizon and its rule for death are checked against the table."""
    _check_unit_of_horizon(draft, asked)
    return _with_death(draft, asked, rules)


def load(request: tables.Request, asked: Question, *, simulate: example.Settings) -> Cohort:
    """The people to judge on. Linked is the `question`, with whatever the table has settled."""
    check(data=request.data, **vars(asked))
    if not request.data:
        death = "censors" if asked.death == "censors" else "competes"
        years, risks = asked.horizon or 7, list(example.RISKS)
        asked = Question(risks, {"age": "higher"}, "", "time_years", "event", years, death, "sex")
        clinic = example.clinic(*simulate)
        clinic = clinic.assign(**{name: 1 - (1 - clinic[name]) ** (years / 7) for name in risks})
        note = f"The seven-year risks were scaled to {years:g} years, at a constant hazard."
        return Cohort(clinic, asked.schema(), "synthetic").adding(
            note * (years != 7), question=asked, in_years=True
        )

    table = tables.requested(request)
    draft = tables.Draft(table, asked.schema(), replace(request, horizon=asked.horizon))
    sources, frame = draft.found.sources, draft.frame
    came = {name: provenance.of(sources[name], table) for name in asked.risks if name in sources}
    _match_horizons(draft, asked, {name: each.years for name, each in came.items() if each.years})
    _match_sites(draft, asked, {name: each.site for name, each in came.items()})
    asked = settled(draft, asked, {name: each.death for name, each in came.items()})
    if asked.by in frame:
        frame[asked.by] = one_spelling(frame[asked.by])
        if frame[asked.by].nunique() > min(MOST_GROUPS, len(frame) / 5):
            text = f"`by` has too many different values to be subgroups. The most is {MOST_GROUPS}."
            draft.found.problem(text, Fix(["by"], "", "no subgroups"))
    cautions, in_years = (
        [each.caution for each in came.values()],
        bool(draft.found.units.get(asked.time)),
    )
    return draft.cohort().adding(cautions=cautions, question=asked, in_years=in_years)

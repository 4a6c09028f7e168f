"""What a user asks to have judged, and how their table of outcomes and risks is read for it."""

from dataclasses import dataclass, field

import pandas as pd

from helpers import tables
from helpers.errors import InputError
from helpers.evaluation import Binary, Outcome, TimeToEvent
from helpers.tables import cells
from helpers.tables.schema import VOCABULARY

MOST_GROUPS, MOST_MODELS = 20, 10

LONGEST_YEARS = 50


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only in case or spacing, or that name the same sex, become one."""
    keys = cells.each(labels, cells.code)
    sexes = {word: sex for sex, words in VOCABULARY["sex"].items() for word in words}
    if keys.dropna().isin(sexes).all():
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

    def _check(self) -> None:
        timed = [self.time, self.event, self.horizon]
        names = [
            n
            for n in (*self.risks, *self.scores, self.outcome, self.time, self.event, self.by)
            if n
        ]
        rules = {
            "Name the columns to judge: -p risks '[frax, ours]', or -p scores '{t_score: lower}'.": self.risks
            or self.scores,
            "Give either `outcome`, or all of `time`, `event` and `horizon`.": all(timed)
            != bool(self.outcome)
            and all(timed) == any(timed),
            "A case-control sample has a yes/no `outcome`, and no follow-up.": self.outcome
            or not (self.case_control or self.prevalence),
            "A column can play only one part.": len(set(names)) == len(names),
            f"At most {MOST_MODELS} columns can be judged at once.": len(self.risks)
            + len(self.scores)
            <= MOST_MODELS,
        }
        if broken := [message for message, holds in rules.items() if not holds]:
            raise InputError("\n".join(broken))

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
        column = tables.Column
        columns = [
            column(
                n,
                "number",
                n,
                "A predicted risk",
                "proportion",
                (0, 1),
                blank="exclude",
                direction=1,
            )
            for n in self.risks
        ]
        columns += [
            column(
                n,
                "number",
                n,
                f"A score, {way} when worse",
                blank="exclude",
                direction=1 if way == "higher" else -1,
            )
            for n, way in self.scores.items()
        ]
        if self.outcome:
            columns.append(column(self.outcome, "flag", self.outcome, "The outcome", outcome=True))
        else:
            columns.append(
                column(self.time, "time", self.time, "Follow-up", "years", (0, 1e6), outcome=True)
            )
            columns.append(
                column(
                    self.event, "event", self.event, "What ended it", outcome=True, time=self.time
                )
            )
        if self.by:
            columns.append(column(self.by, "category", self.by, "The subgroups", blank="keep"))
        if "id" not in [c.name for c in columns]:
            columns.insert(
                0,
                column(
                    "id",
                    "id",
                    "Patient",
                    "Used only to find repeats",
                    required=False,
                    aliases=("patient_id",),
                ),
            )
        return tables.Schema(tuple(columns))

    def read(self, request: tables.Request) -> tables.Cohort:
        """The user's table, once it is plain what its times and deaths mean."""
        self._check()
        cohort = tables.load(request, self.schema())
        frame = cohort.frame
        if self.by:
            frame[self.by] = _one_spelling(frame[self.by])
        if self.by and (frame[self.by].nunique() > min(MOST_GROUPS, len(frame) / 5)):
            raise InputError(
                f"`by` has too many different values to be subgroups. The most is {MOST_GROUPS}."
            )
        if self.horizon and (longest := frame[self.time].max()) > max(
            LONGEST_YEARS, 9 * self.horizon
        ):
            raise InputError(
                f"Follow-up runs to about {float(f'{longest:.2g}'):g} and the horizon is {self.horizon:g}, so their units may differ. "
                f"Give the horizon in years, and state the unit: -p columns '{{{self.time}: {{unit: days}}}}' (or months)"
            )
        if self.event and self.death == "unstated" and (frame[self.event] == 2).any():
            raise InputError(
                "Some people died first. Choose -p death competes, for a model of the risk that people really face "
                "(FRAX, KFRS), or -p death censors, for a model that ignores death (Garvan, any plain Cox model)."
            )
        return cohort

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

    def summary(self, frame: pd.DataFrame) -> str:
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
        deaths = int((frame[self.event] == 2).sum())
        role = "censors follow-up" if self.death == "censors" else "competes with the event"
        counted = (
            f"Death {role}; {deaths:,} people died first."
            if deaths
            else "No deaths are recorded, so none competes."
        )
        return f"{counted} The horizon is {self.horizon:g}, on the scale of the follow-up as it was read."

"""The words of the Word document: a methods paragraph from what was run, and the TRIPOD+AI list."""

import pandas as pd

from helpers import __version__
from helpers.development import Developed
from helpers.errors import listing
from helpers.evaluation import Outcome, TimeToEvent
from helpers.practice.developing import KINDS
from helpers.practice.question import Question
from helpers.tables import Cohort

#: Each topic of TRIPOD+AI (Collins and others, BMJ 2024;385:e078378), in our words: what only the
#: author can say, and the exhibits that answer it in a development and in a validation.
_TOPICS = {
    "Title and abstract": (
        "The kind of study, the people, the outcome and the main results",
        "",
        "",
    ),
    "Background and objectives": ("Why the model is needed, and who would use it", "", ""),
    "Source of the data": ("Where and when the people were recruited and followed", "", ""),
    "Participants": ("Who was eligible, and what treatment they had", "flow table_1", "flow"),
    "Preparing the data": (
        "Any cleaning before this table was made",
        "methods columns",
        "methods columns",
    ),
    "Outcome": ("How it was defined and found, and by whom", "methods", "methods"),
    "Predictors": (
        "Why these were chosen, and how and when each was measured",
        "methods table_1",
        "",
    ),
    "Sample size": ("How the size was arrived at", "methods sample_size", "methods"),
    "Missing values": ("Why they are missing", "methods missing", "methods left_out"),
    "Analysis": ("", "methods", "methods"),
    "Class imbalance": ("", "methods", "methods"),
    "Fairness": ("The groups for whom the model must work equally well", "", "subgroups"),
    "What the model gives": ("The threshold for acting, and why", "equation", "thresholds"),
    "Development against evaluation": (
        "How the two sets of people differ, if there are two",
        "methods",
        "",
    ),
    "Ethical approval": ("The committee, and consent", "", ""),
    "Open science": (
        "Funding, conflicts, protocol, registration, and access to data and code",
        "command",
        "command",
    ),
    "Patients and the public": ("How they were involved", "", ""),
    "People and events in the analysis": ("", "flow table_1", "flow methods"),
    "The model in full": ("For a model made elsewhere, its source", "coefficients equation", ""),
    "Performance": (
        "",
        "performance calibration decision_curve",
        "auc measures calibration decision_curve",
    ),
    "Updating": ("Whether an update is planned or was made", "", "recalibration recalibrated"),
    "Interpretation and limitations": ("What the results mean, and what could bias them", "", ""),
    "Use in care": ("What users must know, and what to do when an input is lacking", "", ""),
}


def checklist(*, developed: bool) -> dict[str, tuple[list[str], str]]:
    """For each topic, the names of what answers it, and what the author must add."""
    return {topic: (row[1 if developed else 2].split(), row[0]) for topic, row in _TOPICS.items()}


def _people(cohort: Cohort, outcome: Outcome, asked: Question) -> list[str]:
    gone = [f"{count:,} ({reason})" for reason, count in cohort.left_out.items() if count]
    by = ""
    if isinstance(outcome, TimeToEvent):
        by = f" by {outcome.horizon:g} {'years' if cohort.linked['in_years'] else 'units of follow-up'}"
    sentences = [
        f"We analysed {len(outcome):,} people, of whom {outcome.case.sum():,} had the outcome{by}."
    ]
    sentences.append(f"We left out {listing(gone, 20)}." * bool(gone))
    if isinstance(outcome, TimeToEvent):
        died = cohort.frame[asked.event] == 2
        role = "was treated as censoring" if asked.death == "censors" else "was a competing event"
        sentences.append(
            f"Death {role}; {(died & (outcome.time <= outcome.horizon)).sum():,} people died first, by that time."
            if died.any()
            else "No deaths were recorded."
        )
        how = (
            "weighted by the inverse chance of remaining uncensored"
            if (outcome.event == 2).any()
            else "completed for the censored by a Cox model on the predicted risks"
        )
        sentences.append(f"To judge the risks, outcomes were {how}." * bool(outcome.lost.any()))
    elif asked.case_control or asked.prevalence:
        sentences.append(asked.summary(cohort.frame, cohort.linked["in_years"]))
    return sentences


def _joined(sentences: list[str]) -> str:
    return " ".join(filter(None, [*sentences, f"The analysis used Bonebook {__version__}."]))


def of_development(
    cohort: Cohort, developed: Developed, needed: pd.Series, resamples: int, *, shrunk: bool
) -> str:
    """The methods paragraph for a new model."""
    plan, design, labels = cohort.linked["plan"], developed.design, cohort.schema.labels
    splines = [f"{labels[name]} ({knots} knots)" for name, knots in plan.splines.items()]
    pairs = [" by ".join(labels[name] for name in pair) for pair in design.pairs]
    gaps, failed = (
        int(developed.sample.frame.isna().any(axis=1).sum()),
        sum(developed.failed.values()),
    )
    return _joined(
        [
            *_people(cohort, developed.outcome, cohort.linked["question"]),
            f"We fitted a {KINDS[developed.kind]} on all of them, with {listing([labels[n] for n in design.predictors], 200)} as predictors.",
            f"Restricted cubic splines were used for {listing(splines, 200)}." * bool(splines),
            f"Interactions were included for {listing(pairs, 200)}." * bool(pairs),
            "No predictor was selected within this analysis, and the classes were not balanced.",
            f"For its {len(design.names)} coefficients, the criteria of Riley and others ask for {needed.max():,} people.",
            f"{gaps:,} people lacked a predictor. Gaps were imputed {len(developed.sample.matrices)} times by chained equations with predictive mean matching, using the outcome, and estimates were pooled by Rubin's rules."
            if gaps
            else "No predictor was missing.",
            f"The AUC, Brier score, calibration and net benefit were corrected for optimism in {resamples:,} bootstrap resamples, each of which repeated the {'imputation and the ' * bool(gaps)}fit.",
            f"Of those, {failed:,} could not be fitted and were left out." * bool(failed),
            f"The final coefficients were multiplied by {developed.shrinkage:.3f}, the ratio of the corrected calibration slope to the apparent one, and the baseline was estimated again. Performance is that of the model before this shrinkage."
            if shrunk
            else "The coefficients were not shrunk.",
        ]
    )


def of_validation(cohort: Cohort, outcome: Outcome, updated: list[str], how: str) -> str:
    """The methods paragraph for judging, and perhaps updating, existing models."""
    asked: Question = cohort.linked["question"]
    return _joined(
        [
            *_people(cohort, outcome, asked),
            "Everyone needed a value of every judged model. Nothing was imputed, and the classes were not balanced.",
            f"We judged the discrimination of {listing([*asked.risks, *asked.scores], 20)} by the AUC, with paired differences.",
            f"For {listing(asked.absolute, 20)} we also judged calibration (observed over expected, intercept, slope and a spline curve), the Brier score and net benefit."
            * bool(asked.absolute),
            f"The measures were repeated within groups of {asked.by}." * bool(asked.by),
            f"We updated {listing(updated, 20)} by logistic recalibration of {how}, and judged that by five-fold cross-validation."
            * bool(updated),
            "Intervals are 95%.",
        ]
    )

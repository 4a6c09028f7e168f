"""The words in which people head their columns and code their values."""

from typing import Any

#: The sexes as pages and papers name them, and as a table holds them.
SEXES: dict[str, Any] = {"women": "female", "men": "male"}

#: The words that stand for each value of a coded column.
CODES: dict[str, dict[Any, list[str]]] = {
    "flag": {1: ["1", "yes", "y", "true", "t"], 0: ["0", "no", "n", "false", "f"]},
    "sex": {"female": ["female", "f", "woman", "women", "w"], "male": ["male", "m", "man", "men"]},
    "event": {
        0: ["0", "censored", "censor", "none", "no", "false"],
        1: ["1", "fracture", "event", "yes", "true"],
        2: ["2", "death", "dead", "died"],
    },
}
#: Words within a longer label, such as "Alive at end", that point to one meaning.
DEATH = {"death", "dead", "died", "deceased"}
EVENT = {"fracture", "fractured", "fx", "event"}
ABSENCE = {"no", "non", "not", "none", "never", "without", "free", "absent", "negative", "control"}
ABSENCE |= {"alive", "censored", "censor", "censoring", "cens", "cnsr", "lost", "survived"}
ABSENCE |= {"nonsmoker", "nondrinker", "abstainer", "teetotal", "inactive", "sedentary"}

PEOPLE = ["patient", "subject", "participant", "person", "record"]
#: Other headings for our columns, in whichever study or model they occur.
NAMES: dict[str, list[str]] = {
    "id": [f"{who} {what}" for what in ("id", "no", "number") for who in PEOPLE]
    + [*PEOPLE[:-1], "mrn", "eid", "pid", "seqn"],
    "sex": ["gender"],
    "age_years": ["age"],
    "bmi": ["body mass index"],
    "weight": ["body weight"],
    "bmd_neck": ["fn bmd"],
    "bmd_spine": ["ls bmd", "lumbar bmd"],
    "prior_fractures": ["previous fractures", "fractures since 50"],
    "time_years": ["time", "follow up time", "fu"],
    "t_score_lumbar": ["t score spine", "t score lumbar spine"],
    "t_score_femoral_neck": ["t score neck"],
    "hemoglobin": ["hb", "hgb"],
    "hematocrit": ["hct"],
    "white_blood_cells": ["wbc"],
    "red_blood_cells": ["rbc"],
    "platelet_count": ["plt"],
    "urea_nitrogen": ["bun"],
}
#: Words that may or may not mean one of our columns, so that the user is asked.
HINTS: dict[str, list[str]] = {
    "smoking": ["smoker", "smoked", "smokes", "nonsmoker", "tobacco", "cigarettes"],
    "high_alcohol": ["drinker", "drinking", "drinks"],
    "prior_fractures": ["previous fx", "prior fx", "past fx"],
    "glucocorticoids": ["steroid", "steroids", "corticosteroids", "prednisolone", "prednisone"],
    "rheumatoid_arthritis": ["ra"],
    "score": ["grs", "prs", "pgs", "polygenic"],
    "urea_nitrogen": ["urea"],
    "sodium": ["na"],
    "potassium": ["k"],
    "chloride": ["cl"],
}
#: What else a heading may say of a column without changing its meaning, as a pattern.
QUALIFIERS = {
    "t_score": r"(femoral )?neck|fn|dxa|bmd",
    "bmd_neck": r"femoral|dxa",
    "bmd_spine": r"lumbar|l 1 (l )?4|dxa",
    "falls": r"(past |last |previous |prior |per )?(?<!\d )(12 (months?|mo?)|(1 |one )?(year|yr?))",
    "prior_fractures": r"(since|after) (age )?50",
    "time_any": "fracture",
    "event_any": "fracture",
}
FILLERS = {"in", "of", "the", "at", "to", "baseline", "entry", "enrolment", "enrollment", "status"}
FILLERS |= {"number", "count", "value", "risk", "factors", "patient"}
#: Each of these occurs in the headings of many unrelated columns.
GENERIC = {"score", "time", "event", "fracture", "fractures", "outcome", "years", "follow", "up"}
GENERIC |= {
    "total",
    "type",
    "index",
    "mean",
    "any",
    "hip",
    "high",
    "current",
    "blood",
    "cells",
    "t",
}

#: Where bone density is measured, and the site that each of our columns is for.
SITES = {
    "femoral neck": {"neck", "fn"},
    "spine": {"spine", "lumbar", "ls"},
    "total hip": {"total", "th", "trochanter", "ward", "wards"},
    "forearm": {"forearm", "radius", "wrist"},
    "heel": {"heel", "calcaneus"},
}
#: Headings of a column that says where each row was measured.
WHERE = {"site", "region", "roi"}
SITE_OF = dict.fromkeys(["t_score", "bmd_neck", "t_score_femoral_neck"], "femoral neck")
SITE_OF |= {"bmd_spine": "spine", "t_score_lumbar": "spine", "t_score_total_hip": "total hip"}

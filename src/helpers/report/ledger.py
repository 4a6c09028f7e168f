"""Claims as two tables: what we learn about a paper, and the tests of our own code."""

from collections.abc import Iterable
from typing import Any

from helpers.report.claims import Claim
from helpers.report.markup import Html, badge, grid, link, safe
from helpers.wording import with_interval

#: A claim, its record in results.json, and the page that computed it.
Entry = tuple[Claim, dict[str, Any], str]


def _row(claim: Claim, record: dict[str, Any], page: str) -> list[object]:
    ours = with_interval(record["value"], record.get("low"), record.get("high"))
    notes = [claim.where and f"{claim.where}.", claim.note]
    notes.append("We had seen this before the rule was set." * claim.seen_before)
    if (power := record.get("power")) is not None:
        notes.append(f"A study of this size shows our assumed effect {power:.0%} of the time.")
    target = "–" if claim.published is None else f"{claim.published:,.10g}".replace("-", "−")
    if record.get("truth") is not None:
        target = with_interval(record["truth"], None, None)
    text = f"<strong>{safe(claim.claim)}</strong>" if claim.headline else safe(claim.claim)
    rule = f"<small>{'must ' * bool(claim.bar)}{safe(claim.bar)}</small>"
    return [
        Html(f"{text}<small>{safe(' '.join(filter(None, notes)))}</small>"),
        target,
        "–" if record["value"] is None else link(ours, f"{page}#claim-{claim.id}"),
        badge(claim.evidence),
        Html(badge(record["verdict"]) + rule),
    ]


def tables(entries: Iterable[Entry]) -> str:
    """The paper's claims with its headlines first, and then the tests of our code."""
    ranked = sorted(entries, key=lambda entry: (not entry[0].headline, entry[0].rule == "none"))
    rest = ["Ours (95% interval)", "Evidence", "Verdict and rule"]
    bold = ". Headlines are bold" * any(entry[0].headline for entry in ranked)
    kinds = {
        False: (["Claim", "Published", *rest], f"What we learn about the paper{bold}"),
        True: (["Test", "Truth", *rest], "Does our code work? These say nothing of the paper"),
    }
    return "".join(
        grid(header, rows, caption)
        for ours, (header, caption) in kinds.items()
        if (rows := [_row(*e) for e in ranked if (e[0].evidence == "recovered") == ours])
    )

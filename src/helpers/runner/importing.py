"""Imports large libraries in less time, since loading them is most of a short run."""

import gc
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

#: These survive a fork. Only one of them loads TensorFlow, shap or a boosting library.
_SHARED, _HEAVY = "helpers|sklearn|imblearn|lifelines|statsmodels|optuna", "helpers.imaging.layers"
#: numba would set itself up anew in each process that calls a compiled function.
_COMPILER = "numba.core.registry:cpu_target.target_context.refresh"


def shared_by(scripts: Sequence[Path]) -> list[str]:
    """What to load once for all of these runs: the modules that their scripts import at the top."""
    text = "\n".join(script.read_text(encoding="utf-8") for script in dict.fromkeys(scripts))
    modules = ["matplotlib.backends.backend_agg"]
    for top, names in re.findall(rf"^from ((?:{_SHARED})\b\S*) import (\([^)]*|.*)", text, re.M):
        modules += [top, *(f"{top}.{name}" for name in re.findall(r"\w+", names))]
    light = [module for module in dict.fromkeys(modules) if not module.startswith(_HEAVY)]
    return light + [_COMPILER] * (len(scripts) > 4)


@contextmanager
def quickly() -> Iterator[None]:
    """Around imports: collect no garbage meanwhile, and never search what they create for any."""
    # If it finds this package, jsonschema spends a second on a grammar that no notebook needs.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    gc.disable()
    try:
        yield
    finally:
        del sys.modules["rfc3987_syntax"]
        gc.freeze()
        gc.set_threshold(50_000)  # the default of 700 suits programs with few objects
        gc.enable()

"""Shared code of Bonebook. Importing this package loads no scientific library."""

import os
import platform

__version__ = "0.1.0"

# TensorFlow reads this as it loads. Left alone, it uses these faster kernels only on the newest x86.
if platform.machine() in ("x86_64", "AMD64"):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

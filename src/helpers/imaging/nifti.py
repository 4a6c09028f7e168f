"""What ITK does not check in a NIfTI file: that it is all there, and that its axes are square."""

import gzip
import math
import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk


def is_whole(path: Path, header: sitk.ImageFileReader) -> bool:
    """ITK fills the missing end of a file with zeros."""
    start, bits = (int(float(header.GetMetaData(key))) for key in ("vox_offset", "bitpix"))
    needed = start + math.prod(header.GetSize()) * bits // 8
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return path.stat().st_size >= needed
        file.seek(-4, 2)
        if int.from_bytes(file.read(), "little") == needed % 2**32:  # gzip ends with its length
            return True
    try:
        with gzip.open(path) as unpacked:
            return unpacked.seek(0, 2) >= needed
    except EOFError, OSError, zlib.error:
        return False


def stated_axes(header: sitk.ImageFileReader) -> np.ndarray | None:
    """The axes of the sform, as columns. If they are skewed, ITK turns to the qform in silence."""
    if not int(header.GetMetaData("sform_code")):
        return None
    return np.array([header.GetMetaData(f"srow_{axis}").split()[:3] for axis in "xyz"], float)

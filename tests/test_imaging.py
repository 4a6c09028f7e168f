"""Heights, names, agreement and the checks of a scan, against shapes whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from helpers import imaging
from helpers.errors import InputError
from helpers.imaging import filters, naming, reading
from helpers.imaging.agreement import compare_levels
from helpers.imaging.checks import check_scan
from helpers.imaging.levels import NUMBERED
from helpers.imaging.morphometry import HEIGHTS, RATIOS
from helpers.studies.radiomics.phantom import Spine, as_image, draw


@pytest.fixture(scope="module")
def phantom():
    return draw(Spine(5, 0, 0, fractures=((1, 0.33, True), (4, 0.35, False))))


def wedge(front, back, tilt, spacing, turn):
    """A block 34 mm deep with plane end plates and a loose arch, on a grid turned any way."""
    size = np.ceil(100 / np.array(spacing)).astype(int)
    index = np.indices(size[::-1])[::-1].reshape(3, -1).T - size / 2
    x, y, z = (
        Rotation.from_euler("x", tilt, degrees=True).inv().apply(turn.apply(index * spacing)).T
    )
    height = (front + back) / 2 + (back - front) * y / 34
    body = (abs(x) < 22) & (abs(y) < 17) & (abs(z) < height / 2)
    arch = (abs(x) < 14) & (abs(y - 33) < 3) & (abs(z) < 12)
    mask = sitk.GetImageFromArray((body | arch).reshape(size[::-1]).astype(np.uint8))
    mask.SetSpacing(spacing)
    mask.SetDirection(turn.as_matrix().ravel())
    return mask


@settings(max_examples=15)
@given(
    front=st.floats(15, 30),
    tilt=st.floats(-30, 30),
    spacing=st.tuples(*[st.floats(0.8, 1.5)] * 3),
    angles=st.tuples(*[st.floats(-180, 180)] * 3),
)
def test_heights_hold_for_any_tilt_spacing_and_grid(front, tilt, spacing, angles):
    mask = wedge(front, 27, tilt, spacing, Rotation.from_euler("xyz", angles, degrees=True))
    found = imaging.measure_heights(mask, {"L1": 1}).loc["L1", HEIGHTS]
    np.testing.assert_allclose(found, [front, (front + 27) / 2, 27], atol=1.4 * max(spacing))


@pytest.mark.parametrize("orientation", ["LPS", "RAS", "PIR", "IAL"])
def test_fractures_are_found_however_the_mask_is_stored(phantom, orientation):
    mask = sitk.DICOMOrient(as_image(phantom.labels), orientation)
    heights = imaging.measure_heights(mask, NUMBERED)
    np.testing.assert_allclose(heights[HEIGHTS], phantom.heights, atol=2)
    assert list(imaging.grade(heights)) == [2, 0, 0, 2, 0]


def heights_of(*rows):
    table = pd.DataFrame(rows, columns=HEIGHTS, dtype=float)
    return table.assign(**{r: table[r[:2]] / table[r[3:]] for r in RATIOS})


def test_grades_begin_exactly_at_their_thresholds():
    table = heights_of(*[(front, 25, 25) for front in (20.1, 20, 18.75, 15)], (np.nan,) * 3)
    np.testing.assert_array_equal(imaging.grade(table), [0, 1, 2, 3, np.nan])


def test_a_new_fracture_needs_a_higher_grade_and_a_real_loss():
    before = heights_of((25, 25, 25), (20.2, 23, 25), (19, 22, 25), (19.5, 22, 25))
    after = heights_of((18, 22, 25), (19.8, 23, 25), (19, 22, 25), (14, 20, 25))
    assert list(imaging.new_fractures(before, after)) == [True, False, False, True]


def test_levels_are_counted_up_from_the_sacrum(phantom):
    perfect = np.moveaxis(np.eye(4, dtype=np.float32)[phantom.classes], -1, 0)
    scores = compare_levels(naming.name_levels(perfect), phantom.labels)
    assert scores.dice.min() > 0.9 and not scores.misnamed.any()
    assert compare_levels(
        np.where(phantom.labels, phantom.labels + 1, 0), phantom.labels
    ).misnamed.all()


def level(phantom, label):
    return np.flatnonzero(((phantom.labels == label) & (phantom.classes == 2)).any(axis=(1, 2)))


@pytest.mark.parametrize("fault", ["empty", "no sacrum", "merged", "missed", "fused to the sacrum"])
def test_what_cannot_be_counted_is_not_named(phantom, fault):
    classes, (_, y, x) = (
        phantom.classes.copy(),
        np.nonzero((phantom.labels == 4) & (phantom.classes == 2)),
    )
    column = np.s_[int(y.mean()) - 4 : int(y.mean()) + 8, int(x.mean()) - 4 : int(x.mean()) + 4]
    if fault in ("merged", "fused to the sacrum"):
        lower = level(phantom, 4)[3] if fault == "merged" else level(phantom, 5)[0] - 14
        classes[lower : lower + 24, *column] = 2
    classes[(phantom.labels == 3) & (fault == "missed")] = 0
    classes = {"empty": 0 * classes, "no sacrum": classes[level(phantom, 5)[3] :]}.get(
        fault, classes
    )
    reasons = {"merged": "merged", "missed": "not spaced", "fused to the sacrum": "merged with the"}
    with pytest.raises(InputError, match=reasons.get(fault, "no sacrum")):
        naming.name_levels(np.moveaxis(np.eye(4, dtype=np.float32)[classes], -1, 0))


def test_a_scan_that_ends_early_has_its_lower_levels_named(phantom):
    end = level(phantom, 2)[5]
    found = naming.name_levels(
        np.moveaxis(np.eye(4, dtype=np.float32)[phantom.classes[:end]], -1, 0)
    )
    assert not compare_levels(found, phantom.labels[:end]).misnamed[["L3", "L4", "L5"]].any()


def test_dice_counts_overlap():
    assert imaging.dice(np.array([1, 1, 1, 0], bool), np.array([0, 0, 1, 1], bool)) == 2 / 5


def test_icc_matches_the_example_of_shrout_and_fleiss():
    judges = [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]]
    assert imaging.icc(*(pd.DataFrame({"x": j}) for j in judges))["x"] == pytest.approx(
        0.29, abs=0.005
    )


@pytest.mark.parametrize("stated", ["", "nnunet", "1,2,3,4", "1,1,2,3,4", "0,1,2,3,4", "1,2,3,4,x"])
def test_the_label_scheme_is_never_guessed(stated):
    with pytest.raises(InputError, match="-p labels"):
        imaging.label_scheme(stated)


def test_a_mask_on_another_grid_is_resampled(phantom):
    image, mask = as_image(phantom.hounsfield), as_image(phantom.labels)
    fitted, usable, problems = check_scan(
        image, sitk.DICOMOrient(mask[2:, 3:, 4:], "PIR"), NUMBERED
    )
    assert (usable, problems) == (NUMBERED, [])
    np.testing.assert_array_equal(sitk.GetArrayFromImage(fitted), phantom.labels)


def test_missing_and_cut_off_levels_are_named_and_the_rest_kept(phantom):
    top = int(np.nonzero(phantom.labels == 1)[0].mean())
    mask = as_image(phantom.labels * (phantom.labels != 3))
    _, usable, problems = check_scan(as_image(phantom.hounsfield[:top]), mask, NUMBERED)
    assert list(usable) == ["L2", "L4", "L5"]
    assert problems == ["L1 is cut off by the edge of the image", "L3 is missing"]


@pytest.mark.parametrize(
    ("change", "shift", "scheme", "cause"),
    [
        (lambda hu: hu + 1024, 0, "1,2,3,4,5", "not Hounsfield"),
        (lambda hu: (hu - hu.mean()) / hu.std(), 0, "1,2,3,4,5", "not Hounsfield"),
        (lambda hu: np.clip(hu // 4 + 60, 0, 255), 0, "1,2,3,4,5", "not Hounsfield"),
        (lambda hu: hu[:, ::-1], 0, "1,2,3,4,5", "do not lie on bone"),
        (lambda hu: hu, 500, "1,2,3,4,5", "lie outside"),
        (lambda hu: hu, 0, "5,4,3,2,1", "head to feet"),
        (lambda hu: hu, 0, "verse", "no whole lumbar vertebra"),
    ],
)
def test_an_unusable_scan_is_refused_with_its_cause(phantom, change, shift, scheme, cause):
    mask = as_image(phantom.labels)
    mask.SetOrigin((shift, 0, 0))
    with pytest.raises(InputError, match=cause):
        check_scan(as_image(change(phantom.hounsfield)), mask, imaging.label_scheme(scheme))


def test_a_huge_scan_is_refused_from_its_header(tmp_path):
    header = "NRRD0004\ntype: short\ndimension: 3\nsizes: 2000 2000 2000\nendian: little\nencoding: raw\n\n"
    (tmp_path / "huge.nrrd").write_text(header)
    with pytest.raises(InputError, match=f"{reading.MOST_VOXELS:,}"):
        imaging.read_image(tmp_path / "huge.nrrd")


@pytest.mark.parametrize(
    "name", ["smith.nii.gz", "smith.nrrd", "smith.png", "smith", "absent/smith.nii"]
)
def test_a_bad_file_is_never_named(tmp_path, name, capfd):
    if "/" not in name:
        (tmp_path / name).write_bytes(b"not a scan" * 99) if "." in name else (
            tmp_path / name
        ).mkdir()
    with pytest.raises(InputError) as caught:
        imaging.read_image(tmp_path / name)
    assert "smith" not in str(caught.value) + "".join(capfd.readouterr())


def test_a_probability_map_is_no_label_map(tmp_path):
    sitk.WriteImage(as_image(np.full((4, 4, 4), 0.7, np.float32)), tmp_path / "mask.nrrd")
    with pytest.raises(InputError, match="fractions"):
        imaging.read_mask(tmp_path / "mask.nrrd")


@pytest.mark.parametrize("stride", [1, 2])
def test_convolve_equals_a_3d_convolution(stride):
    from keras import ops

    from helpers.imaging.layers import Convolve

    x = np.random.default_rng(0).normal(size=(2, 4, 6, 8, 3)).astype("float32")
    layer = Convolve(5, stride)
    ours = layer(x)
    kernel = layer.kernel.numpy().reshape(3, 3, 3, 3, 5).transpose(2, 0, 1, 3, 4)
    np.testing.assert_allclose(ours, ops.relu(ops.conv(x, kernel, stride, "same")), atol=1e-4)


def test_enlarge_equals_a_transposed_convolution():
    from keras import ops

    from helpers.imaging.layers import Enlarge

    x, layer = np.random.default_rng(0).normal(size=(2, 2, 3, 4, 3)).astype("float32"), Enlarge(5)
    ours = layer(x)
    kernel = layer.kernel.numpy().reshape(3, 2, 2, 2, 5).transpose(1, 2, 3, 4, 0)
    np.testing.assert_allclose(ours, ops.conv_transpose(x, kernel, 2), atol=1e-4)


@given(st.integers(0, 999), st.tuples(*[st.integers(3, 12)] * 3), st.integers(0, 3))
def test_the_fast_filters_equal_scipys(seed, shape, reach):
    rng = np.random.default_rng(seed)
    image = rng.random(shape, np.float32)
    sides = np.array([reach, 1, 2])
    theirs = ndimage.minimum_filter(image > 0.03, 2 * sides + 1)
    np.testing.assert_array_equal(filters.shrink(image > 0.03, sides), theirs)
    sigma = rng.uniform(0.1, 2, 3)
    for radius in (None, reach):
        theirs = ndimage.gaussian_filter(image, sigma, radius=radius)
        np.testing.assert_allclose(filters.blur(image, sigma, radius), theirs, atol=1e-6)

    volume, at = np.pad(image, 1), np.arange(-9, 9, 0.5)
    centre, (down, across) = rng.uniform(0, shape), rng.normal(0, 0.5, (2, 3))
    places = (centre + at[:, None, None] * down + at[:, None] * across).transpose(2, 0, 1)
    theirs = ndimage.map_coordinates(volume, places, order=1)
    np.testing.assert_allclose(filters.plane(volume, centre, down, across, at), theirs, atol=1e-6)


@pytest.mark.pyradiomics
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # lone voxels have no texture, in both
@given(st.integers(0, 999), st.tuples(*[st.integers(1, 12)] * 3), st.floats(0.05, 1))
def test_features_equal_plain_pyradiomics_on_any_mask(seed, shape, share):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    rng = np.random.default_rng(seed)
    inside = rng.random(shape) < share  # with holes, islands and voxels that touch at a corner
    assume(sum(len(set(places)) > 1 for places in np.nonzero(inside)) >= 2)
    image, mask = (
        sitk.GetImageFromArray(np.pad(values, 1).astype(np.int16))
        for values in (rng.normal(100, 60, shape), inside)
    )
    image.SetSpacing(rng.uniform(0.3, 3, 3))
    mask.CopyInformation(image)
    theirs = RadiomicsFeatureExtractor(additionalInfo=False).execute(image, mask)
    ours = imaging.extract_features(image, mask, [1]).loc[1]
    assert list(ours.index) == list(theirs)
    # A flat mask's least axis is the root of a rounding error.
    np.testing.assert_allclose(ours, [np.real(v) for v in theirs.values()], 1e-9, 1e-6)

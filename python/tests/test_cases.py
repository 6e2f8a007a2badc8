"""The rules of both languages, one small case each, on every back end.

A case has a name, a filter, `expr` (postfix) or `source` (infix), `inputs` and `expect`,
and may have `args`, `frame` and, for Select, `prop_inputs`. An input has a format, a size, and
`pixels` (a flat list for each plane) or `fill`. `expect` is an error at "create" or "frame", or any
of `pixels`, `fill`, `props` (null for one that must be absent), `format`, `length` and `tolerance`.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import vapoursynth as vs
from clips import format_id, painted

FILES = sorted(Path(__file__).with_name("cases").glob("*.json"))
CASES = [case for path in FILES for case in json.loads(path.read_text("utf-8"))]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["name"])


@each(CASES)
def test_cpu(case, target):
    check(case, case["filter"], upload=False)


@each([case for case in CASES if case["filter"] == "Expr"])
def test_vk_expr(case, gpu):
    check(case, "VkExpr", upload=False)


@each(CASES)
def test_gpu_frames(case, gpu):
    check(case, case["filter"], upload=True)


def number(value):
    if isinstance(value, list):
        return [number(item) for item in value]
    return float(value) if value in ("nan", "inf", "-inf") else value


def samples(spec, plane, shape):
    if "pixels" in spec:
        return np.reshape(number(spec["pixels"][plane]), shape)
    fill = number(spec.get("fill", 0))
    return np.full(shape, fill[plane] if isinstance(fill, list) else fill)


def make_clip(spec, upload):
    props = {key: number(value) for key, value in spec.get("props", {}).items()}
    layout = spec["format"], spec["width"], spec["height"]
    clip = painted(*layout, lambda _, *at: samples(spec, *at), spec.get("length", 1), props)
    if spec.get("variable"):
        clip = vs.core.std.Splice([clip, clip.std.BlankClip(format=vs.RGB48)], mismatch=True)
    return clip.std.GPUUpload() if upload else clip


def create(case, name, upload):
    args = dict(case.get("args", {}), **({"infix": 1} if "source" in case else {}))
    if "format" in args:
        args["format"] = format_id(args["format"])
    text = case.get("source", case.get("expr"))
    clips = [make_clip(spec, upload) for spec in case["inputs"]]
    if name == "Select":
        sources = [make_clip(spec, upload) for spec in case.get("prop_inputs", case["inputs"])]
        return vs.core.raddle.Select(clips, sources, text)
    return getattr(vs.core.raddle, name)(
        clips, (lambda: text) if name == "PropExpr" else text, **args
    )


def check(case, name, upload):
    expect, stage = case["expect"], "create"
    try:
        clip = create(case, name, upload)
        assert clip.gpu_resident == (upload and name != "SingleExpr")
        stage = "frame"
        frame = (clip.std.GPUDownload() if upload else clip).get_frame(case.get("frame", 0))
    except vs.Error as error:
        assert expect.get("error") == stage and "internal error" not in str(error), error
        return
    assert "error" not in expect
    assert clip.num_frames == expect.get("length", clip.num_frames)
    if "format" in expect:
        assert frame.format.id == format_id(expect["format"])
    tolerance = expect.get("tolerance", 0)
    for index, plane in enumerate(
        map(np.asarray, frame) if expect.keys() & {"pixels", "fill"} else []
    ):
        wanted = samples(expect, index, plane.shape).astype(plane.dtype).ravel().tolist()
        assert plane.ravel().tolist() == pytest.approx(wanted, tolerance, tolerance, nan_ok=True)
    for key, wanted in expect.get("props", {}).items():
        found, wanted = frame.props.get(key), number(wanted)
        assert type(found) is type(wanted), key
        if isinstance(wanted, float):
            wanted = pytest.approx(wanted, tolerance, tolerance, nan_ok=True)
        assert found == wanted, key

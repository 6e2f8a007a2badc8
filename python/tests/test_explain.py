"""Which nodes are merged, what `explain` says of them, and when the original filter takes over."""

import re

import numpy as np
import pytest
import vapoursynth as vs
import vsraddle
from clips import assert_close, scene
from vsraddle import _stock

core = vs.core
pytestmark = pytest.mark.usefixtures("installed")


def lines(clip):
    """What `explain` says, without the source and the numbers of nodes."""
    text = re.sub(r"#\d+ ", "", vsraddle.explain(clip))
    return [line.strip() for line in text.splitlines()[2:]]


def test_blurs_pass_through_a_few_rows():
    source = scene("YUV420P8", 1920, 1080)
    luma = source.std.BoxBlur().std.ShufflePlanes(0, vs.GRAY).std.SetFrameProp("A", 1)
    blurred = luma.vszip.BoxBlur().std.Convolution([1] * 9)
    assert lines(core.std.Expr([blurred, luma], "x y -")) == [
        "Expr: makes frames, since it is the output",
        "BoxBlur is merged: 16 rows, not needed, not needed",
        "ShufflePlanes is merged: passed on",
        "SetFrameProp is merged: passed on",
        "BoxBlur is merged: 16 rows",
        "Convolution is merged: inlined",
    ]


def test_each_cut_has_its_reason():
    shared = scene("GRAY8").std.Median()
    flipped = shared.std.Invert().std.FlipVertical()
    wide = flipped.vszip.BoxBlur(hradius=20).std.MakeDiff(shared)
    assert lines(wide.std.AverageFrames([1, 1, 1])) == [
        "Median: makes frames, since its readers are not all merged into one node",
        "Invert: makes frames, since FlipVertical reads it",
        "FlipVertical: left as it is, since Raddle does not stand in for it",
        "BoxBlur: left as it is, since its running sums are faster at so large a radius",
        "MakeDiff: makes frames, since AverageFrames reads its other frames",
        "AverageFrames: makes frames, since it is the output",
    ]


def test_a_look_at_one_frame_does_not_cut_a_chain():
    inner = scene("GRAY8").std.Median()
    inner.get_frame(0)
    outer = inner.std.Invert()
    assert "Median is merged: inlined" in lines(outer)
    inner.get_frame(1)
    assert "Median: makes frames, since its frames have been requested" in lines(outer)


def test_filters_that_are_made_for_one_frame_stay_the_originals():
    source, names = scene("GRAY8"), []

    def fade(n):
        made = source.std.Merge(source.std.Invert(), n / 4)
        names.append(made.node_name)
        return made

    for clip in source.std.FrameEval(fade), core.std.FrameEval(source, eval=fade):
        assert_close(clip, source.std.Merge(source.std.Invert(), 0.25), frame=1)
    assert names == ["Merge", "Merge"]


def test_a_producer_is_compiled_once_for_expressions_of_single_frames():
    inner = scene("GRAY8", length=9).std.Median()
    clip = inner.std.FrameEval(lambda n: inner.std.Expr(f"x {n} +"))
    for number in range(1, 9):
        clip.get_frame(number)
    assert "its frames have been requested" in vsraddle.explain(inner.std.Invert())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda it: it.std.SetFrameProps(_Range=2).resize.Point(format=vs.YUV420P16), "bad _Range"),
        (lambda it: it.std.MaskedMerge(it.std.SetFrameProps(_ChromaLocation=2), it), "MaskedMerge"),
        (lambda it: it.raddle.Expr("#l 1 l# x", max_jumps=9), "^Expr: .* more than 9 times"),
    ],
)
def test_a_merged_node_fails_with_its_own_error(make, message):
    clip = make(scene("YUV420P8").std.Median()).std.Expr("x 1 +").std.Invert()
    with pytest.raises(vs.Error, match=message):
        clip.get_frame(0)


@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.std.Maximum(planes=[]),
        lambda it: it.std.Maximum(planes=[0, 0]),
        lambda it: it.std.Maximum(0, planes=0),
        lambda it: it.std.Maximum(radius=2),
        lambda it: it.std.Maximum(planes=0.5),
        lambda it: it.std.Median(0, 1),
        lambda it: it.std.Convolution(),
        lambda it: it.std.Convolution("abc"),
        lambda it: it.std.Convolution(weight for weight in np.arange(9)),
        lambda it: it.std.Convolution(matrix=np.ones(3), mode=b"h", bias=None),
        lambda it: it.std.Binarize(np.uint8(9), True),
        lambda it: it.std.MakeDiff(it.std.Transpose()),
        lambda it: core.std.Invert([it, it]),
        lambda it: core.std.Invert(None),
        lambda it: core.std.Splice([it, it.std.Transpose()], mismatch=True).std.Invert(),
        lambda it: it.resize.Bicubic(32, 32),
    ],
)
def test_unusual_calls_end_as_the_originals_do(call):
    def outcome():
        try:
            return bytes(call(source).get_frame(0)[0])
        except Exception as error:
            return type(error), str(error)

    source = scene("GRAY8")
    ours = outcome()
    vsraddle.uninstall()
    assert ours == outcome()


def test_the_plugin_knows_each_function_that_is_handed_to_it():
    for namespace, names in _stock.FUNCTIONS.items():
        for name in names:
            with pytest.raises(vs.Error, match=f"{name}: argument .* is required"):
                core.raddle.Replace(f"{namespace}.{name}")


def test_clips_on_the_gpu_stay_with_the_original(gpu):
    clip = scene("GRAY8").std.GPUUpload().std.Invert()
    assert clip.gpu_resident and not clip.node_name.startswith("raddle")


def test_a_long_chain_is_made_and_freed():
    source = clip = scene("GRAY8", 16, 16)
    for _ in range(5000):
        clip = clip.std.Invert()
    assert_close(clip, source)

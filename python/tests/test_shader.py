"""`Shader`, judged by VapourSynth's own resizers."""

import random

import numpy as np
import pytest
import vapoursynth as vs
from clips import assert_close, format_id, painted, planes, scene
from conftest import ROOT

core = vs.core


def keep(stage):
    return f"//!HOOK {stage}\n//!BIND HOOKED\nvec4 hook() {{ return HOOKED_texOff(0); }}\n"


def inside(clip):
    """The resizers mirror the edges, where shaders clamp."""
    return clip.std.Crop(8, 8, 8, 8)


@pytest.mark.parametrize("location", range(6))
@pytest.mark.parametrize("size", [(96, 64), (160, 120), (60, 44)])
def test_planes_are_resized_where_their_chroma_lies(location, size):
    clip = scene("YUV420P16").std.SetFrameProps(_ChromaLocation=location)
    for name in ["YUV420P16", "YUV444P16"]:
        shape = {"width": size[0], "height": size[1], "format": format_id(name)}
        expected = clip.resize.Bicubic(filter_param_a=0, filter_param_b=0.5, **shape)
        assert_close(inside(clip.raddle.Shader(source=keep("LUMA"), **shape)), inside(expected), 8)


@pytest.mark.parametrize("matrix", [1, 4, 5, 6, 7, 9])
@pytest.mark.parametrize("is_full", [False, True])
def test_colours_come_from_the_properties(matrix, is_full):
    clip = scene("YUV444P10").std.SetFrameProps(_Matrix=matrix, _Range=int(is_full))
    rgb = clip.raddle.Shader(source=keep("MAIN"), format=vs.RGBS)
    assert_close(rgb, clip.resize.Point(format=vs.RGBS), 1e-5)
    assert (rgb.get_frame(0).props["_Matrix"], rgb.get_frame(0).props["_Range"]) == (0, 1)
    assert_close(clip.raddle.Shader(source=keep("MAIN")), clip)


def test_frames_may_differ_in_their_colours():
    clips = [scene("YUV444P8").std.SetFrameProps(_Matrix=it) for it in (1, 6, 8)]
    mixed = core.std.Interleave(clips).raddle.Shader(source=keep("MAIN"), format=vs.RGBS)
    for number in (1, 0):
        expected = planes(clips[number].resize.Point(format=vs.RGBS))
        np.testing.assert_allclose(planes(mixed, number), expected, 0, 1e-5)
    with pytest.raises(vs.Error, match="_Matrix 8"):
        mixed.get_frame(2)


@pytest.mark.parametrize(
    "name", ["GRAY8", "GRAY32", "GRAYH", "YUV410P8", "YUV422P12", "YUV444PS", "RGB30", "RGBH"]
)
def test_any_format_comes_back(name, target):
    clip = scene(name)
    text = keep("LUMA") + keep("CHROMA") + keep("RGB")
    assert_close(clip.raddle.Shader(source=text), clip, 2**15 if name == "GRAY32" else 1e-5)


@pytest.mark.parametrize("name", ["YUV420P8", "RGBS", "GRAY16"])
def test_frames_on_the_gpu_stay_there(name, gpu):
    clip = scene(name)
    for call in [
        {"shader": ROOT / "examples/upscale.glsl", "width": 240, "height": 160},
        {"shader": ROOT / "examples/dunes.frag", "start": 2.0},
        {"source": keep("LUMA") + keep("RGB")},
    ]:
        on_gpu = clip.std.GPUUpload().raddle.Shader(**call)
        assert on_gpu.gpu_resident
        tolerance = {"YUV420P8": 1, "RGBS": 2e-3, "GRAY16": 130}[name]
        assert_close(on_gpu, clip.raddle.Shader(**call), tolerance, frame=2)


def test_alpha_is_resized_with_its_frame(caplog):
    clip = scene("RGB24").std.ClipToProp(scene("GRAY8").std.Invert())
    larger = clip.raddle.Shader(source=keep("ALPHA"), width=192, height=128)
    alpha = scene("GRAY8").std.Invert()
    alpha = alpha.resize.Bicubic(192, 128, filter_param_a=0, filter_param_b=0.5)
    assert_close(inside(larger.std.PropToClip()), inside(alpha), 1)
    assert not caplog.text

    scene("RGB24").raddle.Shader(source=keep("ALPHA")).get_frame(0)
    assert "no pass runs" in caplog.text


SUM = """//!BUFFER B
//!VAR float sum
//!STORAGE

//!HOOK LUMA
//!BIND HOOKED
//!BIND B
vec4 hook() { return vec4(sum += HOOKED_texOff(0).x); }"""


def test_storage_follows_the_frames_in_any_order_of_requests():
    clip = painted("GRAYS", 1, 1, lambda n, plane, shape: n, length=200).raddle.Shader(source=SUM)
    core.std.SetVideoCache(clip, mode=0)
    numbers = [150, 3, 199, *random.Random(1).choices(range(200), k=20), *range(200)]
    frames = [clip.get_frame_async(number) for number in numbers]
    assert [frame.result()[0][0, 0] for frame in frames] == [n * (n + 1) / 2 for n in numbers]


def test_storage_takes_frames_from_the_gpu_and_back(gpu):
    clip = painted("GRAYS", 1, 1, lambda n, plane, shape: n, length=5).std.GPUUpload()
    assert planes(clip.raddle.Shader(source=SUM), 4)[0][0, 0] == 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({}, "a shader is needed"),
        ({"shader": "missing.glsl"}, "cannot read missing.glsl"),
        ({"source": "//!HOOK LUMA\n\nvec4 hook() { return x; }"}, "source 0:3:22"),
        ({"source": keep("LUMA"), "params": "a"}, "written like"),
        ({"source": keep("LUMA"), "params": "a=1"}, "no parameter `a`"),
        ({"source": keep("LUMA"), "scaler": "sinc"}, "bicubic or bilinear"),
        ({"source": keep("LUMA"), "width": 33}, "a multiple of 2"),
    ],
)
def test_mistakes_are_named_at_once(call, message):
    with pytest.raises(vs.Error, match=message):
        scene("YUV420P8").raddle.Shader(**call)

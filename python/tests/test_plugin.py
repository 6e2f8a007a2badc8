"""The plugin as VapourSynth's guest: threads, residency, its arguments and its tables."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import vapoursynth as vs
from clips import assert_close, planes, scene
from conftest import PLUGIN, ROOT, skip

core = vs.core
STAGES = "x[-1,0] x[1,0] + N + ## buf0[0,-1] buf0[0,1] + 4 / dup width 1 - X - Y @[]"
UNBOUNDED = "x N + v! 0 n! #l n@ 1 + n! v@ 0.5 * dup v! 1 > l# n@ ## buf0[1,0] dup Y X @[]"
LONG_ARRAYS = "a{}^9000 x X a{}! Y a{}@ ## b{}^3000 buf0 Y b{}! X b{}@ x +"


def test_every_bad_plane_is_reported():
    with pytest.raises(vs.Error, match=r"(?s)plane 0.*plane 2"):
        core.raddle.Expr(scene("YUV420P8"), ["x +", "x", "x cso"])


def test_listed_features_work():
    version = core.raddle.Version()
    assert version["expr_backend"] in ("avx512", "avx2", "neon", "interpreter")
    assert {"x[x,y]:m", "atan2", "sort", "X"} <= set(version["expr_features"])
    assert "X" not in version["select_features"]


def test_unused_clips_are_not_requested():
    def fail(n, f):
        raise AssertionError("a frame was requested")

    clip = scene("GRAY8")
    broken = clip.std.ModifyFrame(clip, fail)
    assert_close(core.raddle.Expr([clip, broken], "x"), clip)
    assert_close(core.raddle.Select([broken, clip], clip, "1"), clip)


def test_a_plane_that_equals_an_input_is_shared():
    if core.raddle.Version()["expr_backend"] == "interpreter":
        skip("avx2")
    first, second = scene("YUV420P16"), scene("YUV420P16").std.Invert()
    second.std.SetVideoCache(mode=1)
    source = second.get_frame(0)
    result = core.raddle.Expr([first, second], ["y", "y 32768 - 1.0 * 32768 +", "y 1 +"]).get_frame(
        0
    )
    shared = [result.get_read_ptr(it).value == source.get_read_ptr(it).value for it in range(3)]
    assert shared == [True, True, False]


@pytest.mark.parametrize("width", [1920, 1922])
def test_frames_too_large_for_the_cache_are_right(width):
    clip = scene("YUV420P16", width, 1080, 1)
    clips = [clip, clip.std.FlipHorizontal()]
    assert_close(core.raddle.Expr(clips, "x y max"), core.std.Expr(clips, "x y max"))


def test_listings_are_written(tmp_path, gpu):
    clip = scene("GRAY8")
    core.raddle.Expr(clip, "x sqrt", dump_ir=str(tmp_path / "ir"))
    core.raddle.VkExpr(clip, "x sqrt", dump_glsl=str(tmp_path / "glsl"))
    assert "sqrt" in (tmp_path / "ir").read_text()
    assert "#version" in (tmp_path / "glsl").read_text()


def test_arrays_grow_from_frame_to_frame():
    program = "N 3000 * 1 + dup a{}^ 1 - last! 7 last@ a{}! last@ a{}@ last@ 1 - a{}@ + Sum$i"
    clip = core.raddle.SingleExpr(scene("GRAY8", length=20), program)
    assert [frame.props["Sum"] for frame in clip.frames()] == [7] * 20


def test_arrays_have_a_limit_in_all():
    clip = core.raddle.SingleExpr(scene("GRAY8"), "b{}^268435000 1000 a{}^")
    with pytest.raises(vs.Error, match="in all"):
        clip.get_frame(0)


def test_frames_on_many_threads_agree_with_the_cpu(gpu):
    clip = scene("YUV420P16", length=24)
    on_gpu = core.raddle.Expr(clip.std.GPUUpload(), [STAGES, "", STAGES]).raddle.Expr("x 2 /")
    on_cpu = core.raddle.Expr(clip, [STAGES, "", STAGES]).raddle.Expr("x 2 /")
    for ours, theirs in zip(on_gpu.std.GPUDownload().frames(8), on_cpu.frames(8), strict=True):
        assert [bytes(it) for it in ours] == [bytes(it) for it in theirs]


@pytest.mark.parametrize("text", [UNBOUNDED, LONG_ARRAYS])
def test_costly_frames_take_several_submissions_and_stay_right(gpu, text):
    clip = scene("YUV420P8", 192, 64, length=6)
    on_gpu = core.raddle.Expr(clip.std.GPUUpload(), text).raddle.Expr("x 1 +")
    on_cpu = core.raddle.Expr(clip, text).raddle.Expr("x 1 +")
    for ours, theirs in zip(on_gpu.std.GPUDownload().frames(6), on_cpu.frames(6), strict=True):
        assert [bytes(it) for it in ours] == [bytes(it) for it in theirs]


def test_a_trap_in_an_early_submission_fails_its_frame_alone(gpu):
    clip = scene("GRAY8", 320, 64).std.GPUUpload()
    clip = core.raddle.Expr(clip, "#l X 0 = Y 32 = and N 1 = and l# 7", max_jumps=50)
    with pytest.raises(vs.Error, match="more than 50 times"):
        planes(clip, 1)
    assert (planes(clip, 2)[0] == 7).all()


def test_a_frame_outlives_its_filter(gpu):
    clip = scene("GRAY8").std.GPUUpload()
    chosen = core.std.FrameEval(clip, lambda n: core.raddle.Expr(clip, f"{n} 5 +"))
    assert [planes(chosen, n)[0][0, 0] for n in range(3)] == [5, 6, 7]


def test_mixed_residency_is_refused(gpu):
    clip = scene("GRAY8")
    with pytest.raises(vs.Error, match="clip 1 is on the GPU and clip 0 is not"):
        core.raddle.Expr([clip, clip.std.GPUUpload()], "x y +")


def test_a_device_can_be_named(gpu):
    clip = scene("GRAY8")
    if len(core.vulkan_devices) == 1:
        assert_close(core.raddle.VkExpr(clip, "x", device_id=0), clip)
    with pytest.raises(vs.Error, match="no device 99"):
        core.raddle.VkExpr(clip, "x", device_id=99)


def test_without_a_driver_only_the_gpu_fails(monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", str(ROOT / "no-such-driver.json"))
    script = f"""
import vapoursynth as vs
vs.core.std.LoadPlugin({str(PLUGIN)!r})
clip = vs.core.std.BlankClip()
print(clip.raddle.Expr("7").get_frame(0)[0][0, 0])
clip.raddle.VkExpr("7")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.returncode) == ("7\n", 1)
    assert "VkExpr" in result.stderr and "Vulkan" in result.stderr


def test_our_tables_follow_the_headers():
    def entries(header, after):
        text = (Path(vs.__file__).with_name("include") / header).read_text("utf-8")
        return re.findall(r"\(VS_CC \*(\w+)\)", text.split(after)[1])

    def fields(file, struct):
        text = (ROOT / "crates/plugin/src/vs" / file).read_text("utf-8")
        return re.findall(r"(?m)^    (\w+):", text.split(f"struct {struct} {{")[1].split("\n}")[0])

    table, appended = fields("vulkan.rs", "Table"), fields("mod.rs", "Api43")[1:]
    assert table == entries("VSVulkan4.h", "struct VSVULKANAPI {")[:40]
    assert appended == entries("VapourSynth4.h", "/* Added in API 4.3 */")[:4]

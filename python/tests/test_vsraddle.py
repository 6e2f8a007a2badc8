"""Scripts written for other plugins run on Raddle after `vsraddle.install()`."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import vapoursynth as vs
import vsraddle
from clips import assert_close, planes, scene

core = vs.core
# No other plugin knows this word, so a clip that uses it proves who made it.
OURS = "plane 7 +"


@pytest.mark.parametrize("namespace", ["std", "akarin", "llvmexpr"])
def test_expr_is_redirected(installed, namespace):
    clip = scene("GRAY8")
    for made in getattr(core, namespace).Expr(clip, OURS), getattr(clip, namespace).Expr(OURS):
        assert planes(made)[0][0, 0] == 7


def test_each_plugin_keeps_its_order_of_arguments(installed):
    clip = scene("GRAY8")
    mirrored = core.raddle.Expr(clip, "x[-5,0]", boundary=1)
    assert_close(core.akarin.Expr([clip], "x[-5,0]", None, False, True), mirrored)
    assert_close(core.llvmexpr.Expr([clip], "x[-5,0]", None, 1), mirrored)
    assert_close(clip.llvmexpr.Expr("x[-5,0]", None, 1, "", 3, 0, infix=0), mirrored)


def test_per_frame_filters_are_redirected(installed):
    clip = scene("GRAY8")
    assert clip.akarin.PropExpr(lambda: {"P": OURS}).get_frame(0).props["P"] == 7
    assert clip.llvmexpr.SingleExpr(f"{OURS} P$i").get_frame(0).props["P"] == 7
    assert_close(core.akarin.Select([clip.std.Invert(), clip], clip, OURS), clip)
    assert core.akarin.Version() == core.raddle.Version()


def test_other_functions_pass_through(installed):
    clip = scene("GRAY8")
    assert clip.akarin.Tmpl("Text", "{{N}}").get_frame(2).props["Text"] == "2"
    assert_close(clip.std.Invert().std.Invert(), clip)
    assert {"Cambi", "Expr"} <= set(dir(core.akarin))
    assert not hasattr(core.llvmexpr, "Missing")


def test_uninstall_restores_everything():
    for action in vsraddle.install, vsraddle.install, vsraddle.uninstall, vsraddle.uninstall:
        action()
    assert isinstance(core.std, vs.Plugin) and not hasattr(core, "llvmexpr")
    with pytest.raises(vs.Error):
        scene("GRAY8").akarin.Expr(OURS)


def test_redirected_things_keep_their_types(installed):
    assert isinstance(core.std, vs.Plugin) and isinstance(scene("GRAY8").llvmexpr, vs.Plugin)
    assert isinstance(core.akarin.Expr, vs.Function) and core.akarin.Expr.name == "Expr"
    # vstools cannot defer a name that is in the class.
    assert not {"std", "akarin", "llvmexpr"} & vars(vs.Core).keys()


def test_gpu_clips_are_treated_as_the_original_does(installed, gpu):
    cpu = core.std.BlankClip(width=32, height=8, format=vs.GRAY8, color=10)
    uploaded = cpu.std.GPUUpload()
    assert uploaded.std.Expr("x 2 *").gpu_resident
    for made in (
        core.akarin.Expr([cpu, uploaded], "x y +"),
        uploaded.akarin.Expr("x 2 *"),
        core.llvmexpr.Expr(clips=(uploaded, cpu), expr="x y +"),
        uploaded.llvmexpr.VkExpr("x 2 *"),
        core.akarin.Select([cpu, uploaded.std.Expr("20")], uploaded, "1"),
        uploaded.std.Expr("20").akarin.PropExpr(lambda: {"P": 1}),
    ):
        assert not made.gpu_resident and made.get_frame(0)[0][0, 0] == 20


def run_python(code, folder):
    """What a new process prints. It finds modules in `folder` first, and PLUGIN is our library."""
    paths = os.pathsep.join([str(folder), str(Path(vsraddle.__file__).parents[1])])
    code = f"PLUGIN = {core.raddle.plugin_path!r}\n{textwrap.dedent(code)}"
    environment = os.environ | {"PYTHONPATH": paths}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()


def test_install_creates_no_core(tmp_path):
    code = "import vapoursynth as vs, vsraddle; vsraddle.install(); print(vs.has_policy())"
    assert run_python(code, tmp_path) == ["False"]


@pytest.mark.skipif(sys.platform != "linux", reason="it renames the release in a Linux library")
def test_gpu_scripts_run_on_an_unknown_release(tmp_path, gpu):
    copy = shutil.copytree(
        Path(vs.__file__).parent, tmp_path / "vapoursynth", ignore=lambda *_: ["plugins"]
    )
    library = copy / "libvapoursynth.so.4"
    release = f"Core R{core.core_version.release_major}".encode()
    library.write_bytes(library.read_bytes().replace(release, b"Core R98"))
    code = """
        import vapoursynth as vs, vsraddle
        assert "Core R98" in str(vs.core)
        vs.core.std.LoadPlugin(PLUGIN)
        vsraddle.install()
        clip = vs.core.std.BlankClip(format=vs.GRAY8, width=32, height=8, color=10)
        on_gpu, on_cpu = clip.std.GPUUpload().std.Expr("x 5 +"), clip.llvmexpr.VkExpr("x 6 +")
        print(on_gpu.gpu_resident, on_gpu.std.GPUDownload().get_frame(0)[0][0, 0])
        print(on_cpu.gpu_resident, on_cpu.get_frame(0)[0][0, 0])
    """
    assert run_python(code, tmp_path) == ["True", "15", "False", "16"]


def library_chains(clip):
    from vsdehalo import dehalo_alpha
    from vsmasktools import Morpho, Sobel
    from vsrgtools import contrasharpening, median_blur, remove_grain, repair

    smooth = median_blur(clip, 2)
    return [
        dehalo_alpha(clip),
        Morpho().inflate(Sobel().edgemask(clip), 2),
        repair(remove_grain(clip, 20), clip, 13),
        contrasharpening(smooth, clip),
    ]


@pytest.mark.parametrize(("format_", "step"), [("GRAY8", 1), ("GRAY16", 1), ("GRAYS", 1e-5)])
def test_library_chains_match_akarin(format_, step, request):
    clip = scene(format_)
    expected = library_chains(clip)
    request.getfixturevalue("installed")
    for ours, theirs in zip(library_chains(clip), expected, strict=True):
        assert_close(ours, theirs, 2 * step)

"""Scripts written for other plugins run on Raddle after `vsraddle.install()`."""

import pytest
import vapoursynth as vs
import vsraddle
from clips import assert_close, planes, scene

core = vs.core
# No other plugin knows this word, so a clip that uses it proves who made it.
OURS = "plane 7 +"


@pytest.fixture
def installed():
    vsraddle.install()
    yield
    vsraddle.uninstall()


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

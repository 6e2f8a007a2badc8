"""Chains of Expr nodes, which run as one pass while nothing else needs their frames."""

import weakref

import pytest
import vapoursynth as vs
from clips import assert_close, scene

core = vs.core


def chain(a, b, between):
    difference = between(core.raddle.Expr([a, b], ["x y - 0.7 * N + y.Index +", ""]))
    scaled = between(core.raddle.Expr(difference, ["", "x 1.3 *"]))
    return difference, core.raddle.Expr([b, scaled, scaled], "x y + z 0.3 * - y.Index +")


@pytest.mark.parametrize("format_", ["YUV420P8", "YUV420P10", "YUV444PH", "YUV444PS"])
@pytest.mark.parametrize("first_length", [2, 5])
def test_one_pass_gives_the_same_frames(format_, first_length):
    a, b = scene(format_, length=first_length), scene(format_, length=4).std.FlipVertical()
    _, apart = chain(a, b, lambda clip: clip.std.SetFrameProps(Apart=1))
    inner, together = chain(a, b, lambda clip: clip)
    for frame in range(4):
        assert_close(together, apart, frame=frame)
        if frame == 1:
            inner.get_frame(0)


def test_a_producer_is_skipped_until_something_else_needs_it():
    inner, last = chain(scene("YUV420P16"), scene("YUV420P16"), lambda clip: clip)
    core.timings.enabled = True
    try:
        last.get_frame(0)
        assert inner.timings == 0
        inner.get_frame(0)
        before = inner.timings
        last.get_frame(1)
        assert inner.timings > before > 0
    finally:
        core.timings.enabled = False


@pytest.mark.parametrize("plugin", ["std", "akarin", "raddle"])
def test_a_new_node_at_a_freed_address_is_not_the_old_one(plugin):
    """The core frees a node at once, but tells its filter only after the outer filter is done."""
    source, made = core.std.BlankClip(width=32, height=8, format=vs.GRAY8, color=10), []

    def rebuild():
        made.append(core.raddle.Expr(getattr(core, plugin).Expr(source, "x 3 *"), "x 1 -"))

    for _ in range(50):
        producer, selector = core.raddle.Expr(source, "x 1 +"), lambda n, f: f
        weakref.finalize(selector, rebuild)
        graph = core.std.ModifyFrame(producer, producer, selector)
        del producer, selector, graph
    assert [clip.get_frame(0)[0][0, 0] for clip in made] == [29] * 50

"""Raddle's stock filters give the frames, properties and errors of the originals."""

import contextlib
import os
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import vapoursynth as vs
import vsraddle
from stock_graphs import FLOATS, INTEGERS, Builder, random_sources

pytestmark = pytest.mark.filterwarnings("ignore:The _ColorRange")
core = vs.core
SEEDS = int(os.environ.get("RADDLE_SEEDS", 60))
FIRST_SEED = int(os.environ.get("RADDLE_FIRST_SEED", 0))


@contextlib.contextmanager
def installed():
    vsraddle.install()
    try:
        yield
    finally:
        vsraddle.uninstall()


def outcome(clip, number):
    """The planes and properties of a frame, or its error."""
    try:
        frame = clip.get_frame(min(number, len(clip) - 1))
    except vs.Error as error:
        return str(error)
    return [np.array(plane) for plane in frame], dict(frame.props)


def assert_same(ours, theirs, number, note, tolerance=0):
    assert (ours.format, len(ours), ours.fps) == (theirs.format, len(theirs), theirs.fps), note
    found, expected = outcome(ours, number), outcome(theirs, number)
    if isinstance(found, str) or isinstance(expected, str):
        assert found == expected, note
        return
    assert found[1] == expected[1], note
    for a, b in zip(found[0], expected[0], strict=True):
        np.testing.assert_allclose(
            a.astype(float), b.astype(float), tolerance, tolerance, True, note
        )


def twins(seed, samples, length):
    """The same random graph with Raddle's filters and with the originals."""
    sources = random_sources(random.Random(seed), samples)
    ours, theirs = (Builder(random.Random(seed), list(sources), samples) for _ in range(2))
    for _ in range(length):
        with installed():
            error = ours.grow()
        assert error == theirs.grow(), f"seed {seed}"
    return ours, theirs


def separated(builder):
    """Lets each later call of `builder` read only frames, so that its Expr nodes are not merged."""
    builder.clips[-1] = builder.clips[-1].std.Loop(2)[: len(builder.clips[-1])]


def test_random_graphs_of_integers_are_exact(target):
    merged = 0
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
        rng = random.Random(-seed)
        ours, theirs = twins(seed, INTEGERS, rng.choice([1, 3, 8, 16]))
        pairs = list(zip(ours.clips, theirs.clips, strict=True))
        kept = [pairs[-1], *rng.sample(pairs, rng.randrange(3))]
        del ours, theirs, pairs
        text = vsraddle.explain(kept[0][0])
        merged += text.count("is merged")
        for number in rng.choices(range(4), k=5):
            assert_same(*kept[0], number, f"seed {seed}, frame {number}\n{text}")
            assert_same(*rng.choice(kept), number, f"seed {seed}, frame {number}, inner clip")
    assert merged > SEEDS / 2


def test_each_filter_of_floats_is_close(target):
    """Errors add up along a chain, and comparisons magnify them. So each filter is tried alone."""
    for seed in range(FIRST_SEED, FIRST_SEED + 2 * SEEDS):
        ours, theirs = (it.clips[-1] for it in twins(seed, FLOATS + INTEGERS[:1], 1))
        bounds = {8: 0, 16: 2e-3, 32: 1e-4 if theirs.node_name == "Convolution" else 4e-6}
        note = f"seed {seed}: {theirs.node_name}"
        assert_same(ours, theirs, seed % 4, note, bounds[theirs.format.bits_per_sample])


def test_floats_are_the_same_merged_and_apart(target):
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS // 2):
        sources = random_sources(random.Random(seed), FLOATS)
        merged, apart = (Builder(random.Random(seed), list(sources), FLOATS) for _ in range(2))
        with installed():
            for _ in range(8):
                merged.grow()
                if apart.grow() is None:
                    separated(apart)
        last, merged = merged.clips[-1], None
        assert_same(last, apart.clips[-1], seed % 4, f"seed {seed}")


def test_nodes_come_and_go_while_frames_are_made():
    """Other threads ask for frames in any order, while this one extends graphs and drops nodes."""
    with ThreadPoolExecutor(3) as pool:
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS // 6):
            rng, checks = random.Random(-seed), []
            ours, theirs = twins(seed, INTEGERS, 4)
            for step in range(16):
                pair = ours.clips[-1], theirs.clips[-1]
                for number in rng.sample(range(4), rng.choice([0, 0, 1, 3])):
                    checks.append(pool.submit(assert_same, *pair, number, f"seed {seed}, {step}"))
                with installed():
                    error = ours.grow()
                assert error == theirs.grow()
                if len(ours.clips) > 3:
                    dropped = rng.randrange(len(ours.clips))
                    del ours.clips[dropped], theirs.clips[dropped]
            for check in checks:
                check.result()

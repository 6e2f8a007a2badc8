"""Small clips with known samples."""

import numpy as np
import vapoursynth as vs


def format_id(name):
    if isinstance(name, vs.VideoFormat):
        return name.id
    if name.startswith("GRAY") and name[4:].isdigit():
        return vs.core.query_video_format(vs.GRAY, vs.INTEGER, int(name[4:])).id
    return int(vs.PresetVideoFormat[name])


def painted(format_, width, height, samples, length=1, props=None):
    """A clip with `samples(frame, plane, shape)` in each plane, and the frame number as `Index`."""

    def paint(n, f):
        frame = f.copy()
        for number, plane in enumerate(map(np.asarray, frame)):
            plane[:] = samples(n, number, plane.shape)
        frame.props.update({"Index": n, **(props or {})})
        return frame

    blank = vs.core.std.BlankClip(None, width, height, format_id(format_), length)
    return blank.std.ModifyFrame(blank, paint)


def scene(format_, width=96, height=64, length=3):
    """Edges, shading and grain, over most of the format's range."""
    kind = vs.core.get_video_format(format_id(format_))
    peak = 2**kind.bits_per_sample - 1 if kind.sample_type == vs.INTEGER else 1

    def samples(frame, plane, shape):
        y, x = np.indices(shape)
        discs = np.hypot((x + 3 * frame) % 32 - 16, y % 32 - 16) < 9
        grain = np.random.default_rng([frame, plane]).normal(0, 0.02, shape)
        return np.clip(0.3 + 0.1 * np.sin(x / 7) + 0.4 * discs + grain, 0, 1) * peak

    return painted(format_, width, height, samples, length)


def planes(clip, frame=0):
    if clip.gpu_resident:
        clip = clip.std.GPUDownload()
    return [np.array(plane) for plane in clip.get_frame(frame)]


def assert_close(a, b, tolerance=0, frame=0):
    for ours, theirs in zip(planes(a, frame), planes(b, frame), strict=True):
        np.testing.assert_allclose(ours.astype(float), theirs.astype(float), 0, tolerance)

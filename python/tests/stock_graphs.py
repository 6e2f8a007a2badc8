"""Random graphs of stock filters, which can be built with and without `vsraddle.install`."""

import random
from dataclasses import dataclass

import numpy as np
import vapoursynth as vs
from clips import painted

core = vs.core
FAMILIES = [
    (vs.GRAY, 0, 0),
    (vs.GRAY, 0, 0),
    (vs.YUV, 1, 1),
    (vs.YUV, 1, 1),
    (vs.YUV, 1, 0),
    (vs.YUV, 0, 0),
    (vs.RGB, 0, 0),
]
INTEGERS = [(vs.INTEGER, bits) for bits in (8, 8, 8, 9, 10, 12, 14, 16, 16, 16)]
FLOATS = [(vs.FLOAT, 32), (vs.FLOAT, 32), (vs.FLOAT, 16)]


def random_source(rng, kind, width, height):
    """Noise, flat patches and extremes, with the properties that some filters look at."""
    seed, style = rng.getrandbits(32), rng.randrange(3)
    peak = 2**kind.bits_per_sample - 1 if kind.sample_type == vs.INTEGER else 1

    def samples(frame, plane, shape):
        noise = np.random.default_rng([seed, frame, plane]).random((2, *shape))
        if style == 1:
            noise[0] = np.where(noise[1] < 0.5, noise[0].round(), noise[0])
        elif style == 2:
            noise[0] = 0.45 + 0.1 * noise[0] + 0.3 * (np.indices(shape).sum(0) % 11 < 4)
        return np.rint(noise[0] * peak) if peak > 1 else noise[0]

    choices = {"_Range": [0, 1], "_Matrix": [0 if kind.color_family == vs.RGB else 1]}
    choices |= {"_SARNum": [4, 0], "_SARDen": [6], "_Transfer": [1, 16]}
    # A resizer leaves the last row of an interlaced frame of odd height unwritten.
    choices["_FieldBased"] = [0, 2] if height % 4 == 0 else [0]
    props = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.5}
    clip = painted(kind, width, height, samples, rng.choice([4, 4, 4, 4, 2, 1]), props)
    cuts = [(rng.randrange(4), key) for key in ("_SceneChangePrev", "_SceneChangeNext")]

    def cut(n, f):
        frame = f.copy()
        frame.props.update({key: int(n == number) for number, key in cuts})
        return frame

    return clip.std.ModifyFrame(clip, cut)


@dataclass
class Builder:
    """Draws each call from `rng`, so that equal seeds give equal graphs."""

    rng: random.Random
    clips: list
    samples: list

    def clip(self, like=None):
        """An earlier clip, and mostly a recent one."""
        fits = [it for it in self.clips if like is None or is_alike(it, like)]
        return fits[-1 - min(int(self.rng.expovariate(0.8)), len(fits) - 1)]

    def some(self, **options):
        """About half of these arguments."""
        return {key: value for key, value in options.items() if self.rng.random() < 0.5}

    def planes(self, clip):
        count = clip.format.num_planes
        return self.some(planes=self.rng.sample(range(count), self.rng.randint(1, count)))

    def sample(self, clip, least=0.0, most=1.0):
        value = self.rng.choice([self.rng.uniform(least, most)] * 4 + [least, most])
        is_integer = clip.format.sample_type == vs.INTEGER
        return value * (2**clip.format.bits_per_sample - 1) if is_integer else value

    def each_plane(self, clip, least=0.0, most=1.0):
        count = self.rng.randint(1, clip.format.num_planes)
        return [self.sample(clip, least, most) for _ in range(count)]

    def weights(self, count):
        styles = [
            lambda: 1,
            lambda: self.rng.randint(0, 4),
            lambda: self.rng.randint(-3, 9),
            lambda: self.rng.uniform(-20, 200),
        ]
        style = self.rng.choice(styles)
        return [style() for _ in range(count)]

    def morphology(self, clip):
        name = self.rng.choice(["Maximum", "Minimum", "Inflate", "Deflate"])
        options = self.some(threshold=self.sample(clip, 0, 0.2))
        if name[0] == "M":
            options |= self.some(coordinates=[self.rng.randrange(2) for _ in range(8)])
        return getattr(clip.std, name)(**options, **self.planes(clip))

    def median(self, clip):
        return clip.std.Median(**self.planes(clip))

    def gradient(self, clip):
        function = self.rng.choice([clip.std.Sobel, clip.std.Prewitt])
        return function(**self.some(scale=self.rng.uniform(0, 2)), **self.planes(clip))

    def convolution(self, clip):
        mode = self.rng.choice(["s", "s", "h", "v", "hv", "vh"])
        count = self.rng.choice([9, 9, 25, 49, 121] if mode == "s" else [3, 3, 5, 9, 25])
        matrix = self.weights(count)
        divisor = max(sum(map(abs, matrix)), 1) * self.rng.choice([1, 0.5, -1.7])
        options = self.some(bias=self.sample(clip, -0.2, 0.5), saturate=0, divisor=divisor)
        if clip.format.sample_type == vs.FLOAT and abs(sum(matrix)) < abs(divisor) / 4:
            options["divisor"] = divisor
        return clip.std.Convolution(matrix, mode=mode, **options, **self.planes(clip))

    def box_blur(self, clip):
        radius = self.rng.choice([1, 2, 3, 5, self.rng.randint(1, 60)])
        options = {"hradius": radius, "vradius": radius}
        if self.rng.random() < 0.5:
            options |= self.some(vradius=self.rng.randint(0, 4), hpasses=2, vpasses=3)
        plugin = self.rng.choice([clip.std, clip.vszip])
        return plugin.BoxBlur(**options, **self.planes(clip))

    def difference(self, clip):
        function = self.rng.choice([clip.std.MakeDiff, clip.std.MergeDiff])
        return function(self.clip(clip), **self.planes(clip))

    def merge(self, clip):
        choices = [0, 1, 0.5, 0.25, 1e-6, 0.99999, self.rng.random(), self.rng.random()]
        weight = self.rng.choices(choices, k=self.rng.randint(1, clip.format.num_planes))
        return clip.std.Merge(self.clip(clip), **self.some(weight=weight))

    def masked_merge(self, clip):
        mask = self.clip(clip)
        if self.rng.random() < 0.4:
            mask = mask.std.ShufflePlanes(0, vs.GRAY)
        pair = [clip, self.clip(clip)]
        if self.rng.random() < 0.5:
            location = self.rng.randrange(6)
            pair = [it.std.SetFrameProps(_ChromaLocation=location) for it in pair]
        return core.std.MaskedMerge(*pair, mask, **self.some(first_plane=1), **self.planes(clip))

    def binarize(self, clip):
        function = self.rng.choice([clip.std.Binarize, clip.std.BinarizeMask])
        options = {key: self.each_plane(clip) for key in ("threshold", "v0", "v1")}
        return function(**self.some(**options), **self.planes(clip))

    def invert(self, clip):
        return self.rng.choice([clip.std.Invert, clip.std.InvertMask])(**self.planes(clip))

    def limiter(self, clip):
        options = self.some(min=self.each_plane(clip, 0, 0.4), max=self.each_plane(clip, 0.5, 1))
        return clip.std.Limiter(**options, **self.planes(clip))

    def vszip_limiter(self, clip):
        count = clip.format.num_planes
        limits = [[self.sample(clip, *span) for _ in range(count)] for span in ((0, 0.4), (0.5, 1))]
        options = self.some(tv_range=1, mask=1) | self.planes(clip)
        return clip.vszip.Limiter(*self.rng.choice([limits, []]), **options)

    def dither(self, clip):
        kind, bits = self.rng.choice(self.samples)
        ranges = self.rng.choice([(0, 0), (0, 0), (1, 1), (0, 1), (1, 0)])
        return clip.vszip.Dither(bits, self.rng.choice([0, 0, 0, 1, 2, 3]), kind, *ranges)

    def levels(self, clip):
        options = {"min_in": self.each_plane(clip, 0, 0.3), "max_in": self.each_plane(clip, 0.6)}
        options |= {"min_out": self.each_plane(clip), "max_out": self.each_plane(clip)}
        options = self.some(**options, gamma=self.rng.uniform(0.4, 2.5))
        return clip.std.Levels(**options, **self.planes(clip))

    def average(self, clip):
        weights = self.weights(self.rng.choice([1, 3, 3, 5, 7]))
        options = self.some(scale=sum(map(abs, weights)) + 1) | self.planes(clip)
        if self.rng.random() < 0.5:
            return clip.std.AverageFrames(weights, **self.some(scenechange=1), **options)
        return core.std.AverageFrames([self.clip(clip) for _ in weights], weights, **options)

    def depth(self, clip):
        kind, bits = self.rng.choice(self.samples)
        format_ = clip.format.replace(sample_type=kind, bits_per_sample=bits)
        function = self.rng.choice([clip.resize.Point, clip.resize.Bicubic, clip.resize.Lanczos])
        ranges = self.some(range=self.rng.randrange(2), range_in=self.rng.randrange(2))
        return function(format=format_, **ranges)

    def shuffle(self, clip):
        clips = [clip, self.clip(clip), self.clip(clip)]
        planes = self.rng.choice([[0, 1, 2], [0, 2, 1]]) if clip.format.num_planes > 1 else [0]
        family = clip.format.color_family
        return core.std.ShufflePlanes(
            clips[: len(planes)], planes, family, **self.some(prop_src=self.clip())
        )

    def properties(self, clip):
        other = self.clip()
        calls = [
            lambda: clip.std.SetFrameProp("Gain", intval=[3, 4]),
            lambda: clip.std.SetFrameProp("Name", data="caf\u00e9"),
            lambda: clip.std.SetFrameProp("_ColorRange", intval=0),
            lambda: clip.std.SetFrameProps(Gain=2.0, _Range=1, Bytes=b"\xff"),
            lambda: clip.std.RemoveFrameProps(["Gain", "_Range"]),
            lambda: clip.std.RemoveFrameProps("_S*"),
            lambda: clip.std.RemoveFrameProps(),
            lambda: clip.std.CopyFrameProps(other),
            lambda: clip.std.CopyFrameProps(other, ["Index", "_Range"]),
        ]
        return self.rng.choice(calls)()

    def expression(self, clip):
        """It is Raddle's on both sides, so it must be the same however it is scheduled."""
        texts = [
            "x y + 2 /",
            "x y - abs 0.3 * N +",
            "x.Gain 2 > x y ?",
            "x[-2,1]:m y[0,-3] max",
            "x[3,0] y[-1,2]:m min ## buf0[1,1] x + 2 /",
            "width X - height Y - y[]",
            "x y > x Y 2 / X 2 / @[] y",
            "0 i! x #l 0.5 * i@ 1 + dup i! Y 3 % < l#",
        ]
        chosen = [self.rng.choice([*texts, ""]) for _ in range(clip.format.num_planes)]
        return core.raddle.Expr([clip, self.clip(clip)], chosen)

    def foreign(self, clip):
        return clip.std.FlipVertical()

    def steps(self):
        return [
            *(self.morphology, self.morphology, self.median, self.gradient, self.convolution),
            *(self.box_blur, self.difference, self.merge, self.masked_merge, self.binarize),
            *(self.invert, self.limiter, self.levels, self.average, self.depth, self.shuffle),
            *(self.properties, self.expression, self.expression, self.foreign),
            *(self.vszip_limiter, self.dither),
        ]

    def grow(self):
        """Adds a clip, or returns the error that the call raised."""
        try:
            self.clips.append(self.rng.choice(self.steps())(self.clip()))
        except vs.Error as error:
            return str(error)
        return None


def is_alike(a, b):
    return a.format.id == b.format.id


def random_sources(rng, samples):
    family, *subsampling = rng.choice(FAMILIES)
    kind = core.query_video_format(family, *rng.choice(samples), *subsampling)
    sides = [rng.choice([4, 5, rng.randint(4, 40), rng.randint(60, most)]) for most in (200, 80)]
    width, height = (side << halvings for side, halvings in zip(sides, subsampling, strict=True))
    return [random_source(rng, kind, width, height) for _ in range(2)]

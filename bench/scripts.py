"""Filter scripts for `whole_scripts.py`, as an encoder would write them on vsjetpack and std."""

from collections.abc import Callable

import vapoursynth as vs
from vsexprtools import ExprOp, norm_expr
from vsmasktools import (
    ExLaplacian2,
    Kroon,
    MinMax,
    Morpho,
    Scharr,
    Sobel,
    TEdge,
    XxpandMode,
    grow_mask,
    range_mask,
    region_rel_mask,
)
from vsrgtools import (
    BlurMatrix,
    MeanMode,
    box_blur,
    contrasharpening_median,
    fast_line_darken,
    sbr,
    side_box_blur,
    unsharpen,
)
from vstools import ConvMode, DitherType, depth, get_y, join, limiter, split

core = vs.core
type Clip = vs.VideoNode
type Script = Callable[[Clip], Clip]

# The name, the source's format, the script, and the largest difference allowed in a sample.
SCRIPTS: list[tuple[str, int, Script, float]] = []
BINOMIAL = [1, 2, 1, 2, 4, 2, 1, 2, 1]


def script(source: int, tolerance: float = 0) -> Callable[[Script], Script]:
    """Only floats, and expressions that round inexact values, have a tolerance."""

    def add(function: Script) -> Script:
        SCRIPTS.append((function.__name__, source, function, tolerance))
        return function

    return add


@script(vs.YUV420P8)
def edge_cleanup_8(clip: Clip) -> Clip:
    luma = get_y(clip)
    edges = luma.std.Prewitt().std.Binarize(30).std.Inflate().std.Invert()
    flat = luma.std.Convolution([1] * 9).std.Median()
    return join(luma.std.MaskedMerge(flat, edges.std.Minimum().std.Deflate()), clip)


@script(vs.YUV420P8)
def short_mask_8(clip: Clip) -> Clip:
    return get_y(clip).std.Prewitt().std.Maximum().std.Inflate()


@script(vs.YUV420P16)
def min_blur_16(clip: Clip) -> Clip:
    blurred, median = clip.std.Convolution(BINOMIAL), clip.std.Median()
    return MeanMode.MEDIAN([clip, blurred, median]).std.Limiter(4096, [60160, 61440])


@script(vs.YUV420P8)
def sbr_8(clip: Clip) -> Clip:
    return clip.std.MergeDiff(clip.std.MakeDiff(sbr(clip, 2)))


@script(vs.YUV420P10, 1)
def side_blur_10(clip: Clip) -> Clip:
    return side_box_blur(clip, 1, planes=0)


@script(vs.YUV420P16, 1)
def median_contra_16(clip: Clip) -> Clip:
    smooth = BlurMatrix.GAUSS(sigma=1.2)(clip, planes=0)
    return contrasharpening_median(smooth, clip, lambda it, planes: it.std.Median(planes), planes=0)


@script(vs.YUV420P16, 1)
def grown_mask_16(clip: Clip) -> Clip:
    edges = Scharr.edgemask(get_y(clip), use_expr=True).std.Binarize(9000)
    return region_rel_mask(grow_mask(edges, 2), 40, 40, 20, 20)


@script(vs.YUV420P8, 2)
def halo_mask_8(clip: Clip) -> Clip:
    luma = get_y(clip)
    edges = Kroon.edgemask(luma, use_expr=True)
    strong = norm_expr(edges, "x 80 - 48 / 255 *")
    large = Morpho.expand(strong, 2, 2)
    light = Morpho.inpand(
        Morpho.expand(norm_expr(edges, "x 50 - 5 *"), 2, mode=XxpandMode.ELLIPSE), 2
    )
    lines = box_blur(norm_expr(light, "x 4 *"), 1, 2)
    return norm_expr([large, ExprOp.MAX.combine(strong, lines)], "x y - 2 *").std.Convolution(
        [1] * 9
    )


@script(vs.YUV420PS, 1e-4)
def unsharp_float(clip: Clip) -> Clip:
    sharp = unsharpen(clip, 0.8, BlurMatrix.BINOMIAL(2), planes=0)
    bounded = norm_expr([sharp, clip.std.Minimum(0), clip.std.Maximum(0)], "x y z clamp", planes=0)
    return limiter(bounded)


@script(vs.YUV420P8, 1e-4)
def float_detail_from_8(clip: Clip) -> Clip:
    luma = depth(get_y(clip), 32)
    detail = ExLaplacian2.edgemask(box_blur(luma, 1), use_expr=True)
    return Morpho.inflate(Morpho.maximum(norm_expr(detail, "x 6 * 0 1 clamp")), iterations=2)


@script(vs.YUV420P8)
def deep_and_back_8(clip: Clip) -> Clip:
    deep = depth(clip, 16)
    soft = deep.std.Convolution([1, 4, 6, 4, 1], mode="hv")
    kept = soft.std.MaskedMerge(deep, MinMax(2, 1).edgemask(deep).std.Binarize(3000))
    return depth(kept, 10, dither_type=DitherType.NONE)


@script(vs.YUV444P16)
def chroma_edges_16(clip: Clip) -> Clip:
    masks = [plane.std.Sobel().std.Binarize(6000) for plane in split(clip)]
    joined = Morpho.closing(ExprOp.MAX.combine(*masks))
    return clip.std.MaskedMerge(clip.std.Median(), joined.std.Inflate(), planes=[1, 2])


@script(vs.YUV420P10)
def graded_10(clip: Clip) -> Clip:
    graded = clip.std.Levels(64, 940, 1.15, 64, 940, planes=0).std.Limiter(64, [940, 960])
    shadows = get_y(clip).std.Binarize(300).std.Invert().std.BoxBlur(hradius=3, vradius=3)
    return clip.std.MaskedMerge(graded, shadows, planes=0)


@script(vs.YUV420P16)
def temporal_limit_16(clip: Clip) -> Clip:
    soft = BlurMatrix.BINOMIAL(mode=ConvMode.TEMPORAL)(clip)
    limited = norm_expr([soft, clip], "x y 512 - y 512 + clamp")
    return limited.std.MaskedMerge(clip, range_mask(get_y(clip), 2).std.Binarize(4000))


@script(vs.YUV420P8, 1)
def darken_lines_8(clip: Clip) -> Clip:
    return fast_line_darken(clip, strength=48)


@script(vs.RGB24, 1)
def bloom_rgb(clip: Clip) -> Clip:
    bright = box_blur(clip.std.Levels(160, 255, 1, 0, 255), 6, 2)
    return core.std.Expr([clip, bright], "255 255 x - 255 y - * 255 / -").std.Merge(clip, 0.3)


@script(vs.YUV420P16, 2)
def retinex_edges_16(clip: Clip) -> Clip:
    luma = get_y(clip)
    lifted = norm_expr(luma, "x 65535 / sqrt 65535 *")
    edges = ExprOp.ADD.combine(*(it.edgemask(lifted, use_expr=True) for it in (TEdge, Sobel)))
    return edges.std.Minimum(coordinates=[1, 0, 1, 0, 0, 1, 0, 1]).std.Convolution(BINOMIAL)


@script(vs.YUV420P8)
def comb_mask_8(clip: Clip) -> Clip:
    combed = clip.std.Convolution([1, -3, 4, -3, 1], mode="v", saturate=0, divisor=1).std.Binarize(
        18
    )
    mask = combed.std.Minimum(coordinates=[0, 0, 0, 1, 1, 0, 0, 0]).std.Maximum()
    return clip.std.MaskedMerge(clip.std.Convolution([1, 2, 1], mode="v"), mask)

"""Runs scripts that were written for other Expr plugins on Raddle.

    import vsraddle
    vsraddle.install()

From then on, `core.std.Expr`, akarin's `Expr`, `Select`, `PropExpr` and `Version`, and llvmexpr's
`Expr`, `SingleExpr` and `VkExpr` are Raddle's, on `core` and on clips. Neither plugin has to be
installed. The common filters of std, plain conversions of depth and `vszip.BoxBlur` give the same
frames as before, but run together with their neighbours, row by row. `explain` shows the result.
All other functions stay their own.
"""

from collections.abc import Callable, Iterable
from typing import Any

import vapoursynth as vs

from . import _stock

__all__ = ["explain", "install", "uninstall"]

# The functions that are redirected, by the namespace of their plugin.
_FUNCTIONS = {
    "std": ("Expr",),
    "akarin": ("Expr", "Select", "PropExpr", "Version"),
    "llvmexpr": ("Expr", "SingleExpr", "VkExpr"),
}
# The positional arguments of llvmexpr's `Expr`, the only function whose order is not Raddle's.
_LLVMEXPR_ORDER = (
    *("clips", "expr", "format", "boundary", "dump_ir", "opt_level", "approx_math", "infix"),
    *("tile_x", "tile_y"),
)
_CLIP_ARGUMENTS = ("clips", "clip_src", "prop_src")
# How each class looked up attributes before `install`.
_lookups: dict[Any, Callable[[Any, str], Any]] = {}


def install() -> None:
    """Redirects the other plugins' functions to Raddle, for the whole process.

    Call it before importing libraries that keep references to those functions. It creates no core.
    """
    # An attribute named `std` would be simpler, but vstools treats any attribute of `Core` as a
    # member that it cannot look up lazily.
    for owner in vs.Core, vs.VideoNode:
        lookup = _lookups.setdefault(owner, owner.__getattribute__)
        owner.__getattribute__ = _redirecting(lookup)


def uninstall() -> None:
    """Undoes `install`. Clips that exist are not affected."""
    while _lookups:
        owner, lookup = _lookups.popitem()
        owner.__getattribute__ = lookup


def explain(clip: vs.VideoNode) -> str:
    """Says which nodes before `clip` are merged and which are left, and why."""
    return str(_raddle(clip).Explain())


def _raddle(owner: Any) -> Any:
    try:
        return owner.__getattr__("raddle")
    except AttributeError:
        raise vs.Error("vsraddle: the plugin is not loaded; install vapoursynth-raddle") from None


def _redirecting(original: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    def lookup(owner: Any, name: str) -> Any:
        if name in _FUNCTIONS:
            return _Plugin(owner, name)
        if name in _stock.FUNCTIONS:
            owner.__getattr__(name)  # A plugin that is not installed must still be missing.
            return _Plugin(owner, name)
        return original(owner, name)

    return lookup


class _Plugin:
    """Stands in for another plugin on a core or a clip, with some functions replaced."""

    def __init__(self, owner: Any, namespace: str) -> None:
        self.namespace = namespace
        self._owner = owner
        self._find = owner.__getattr__
        self._functions = _FUNCTIONS.get(namespace, ())
        self._clip = owner if isinstance(owner, vs.VideoNode) else None

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """Makes `isinstance` accept this as a `vs.Plugin`, which cannot be subclassed."""
        return vs.Plugin

    def __getattr__(self, name: str) -> Any:
        if name not in self._functions:
            original = getattr(self._find(self.namespace), name)
            return _stock.redirected(original, self.namespace, self._owner)
        function = getattr(_raddle(self._owner), name)
        if self.namespace == "std":
            return function
        order = _LLVMEXPR_ORDER if (self.namespace, name) == ("llvmexpr", "Expr") else None
        return _CpuFunction(function, self._clip, order)

    def __dir__(self) -> list[str]:
        try:
            return sorted({*self._functions, *dir(self._find(self.namespace))})
        except AttributeError:
            return sorted(self._functions)

    def __repr__(self) -> str:
        return f"<{self.namespace}, redirected by vsraddle>"


class _CpuFunction(_stock.Wrapper):
    """Wraps a function of Raddle's that replaces one which takes and gives only CPU clips.

    VapourSynth downloads GPU clips for such a function, and scripts rely on that.
    """

    def __init__(self, function: Any, clip: Any, order: tuple[str, ...] | None) -> None:
        super().__init__(function)
        self._clip = clip
        self._order = order

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function = self._function
        # Name the positional arguments, so that their order no longer matters.
        order = self._order or tuple(_stock.parameters(function.signature))
        if self._clip is not None:
            function, order = getattr(_downloaded(self._clip).raddle, function.name), order[1:]
        if len(args) > len(order):
            raise vs.Error(f"{function.name}: too many unnamed arguments")
        named = dict(zip(order, args, strict=False))
        if repeated := named.keys() & kwargs.keys():
            raise vs.Error(f"{function.name}: argument {repeated.pop()} is given twice")
        named |= kwargs
        for key in named.keys() & _CLIP_ARGUMENTS:
            named[key] = _downloaded(named[key])
        return function(**named)


def _downloaded(clips: Any) -> Any:
    """Moves a clip or a list of clips to the CPU. Anything else is passed on, to be refused."""
    if isinstance(clips, vs.VideoNode):
        return clips.std.GPUDownload() if getattr(clips, "gpu_resident", False) else clips
    if isinstance(clips, Iterable) and not isinstance(clips, str | bytes | vs.RawNode):
        return [_downloaded(clip) for clip in clips]
    return clips

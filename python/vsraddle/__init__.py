"""Runs scripts that were written for other Expr plugins on Raddle.

    import vsraddle
    vsraddle.install()

From then on, `core.std.Expr`, akarin's `Expr`, `Select`, `PropExpr` and `Version`, and llvmexpr's
`Expr`, `SingleExpr` and `VkExpr` are Raddle's, on `core` and on clips. Neither plugin has to be
installed. Their other functions stay their own.
"""

from collections.abc import Callable
from typing import Any

import vapoursynth as vs

__all__ = ["install", "uninstall"]

_FUNCTIONS = {
    "std": ("Expr",),
    "akarin": ("Expr", "Select", "PropExpr", "Version"),
    "llvmexpr": ("Expr", "SingleExpr", "VkExpr"),
}
# Only here does the order of the arguments differ from Raddle's.
_LLVMEXPR_ORDER = (
    *("clips", "expr", "format", "boundary", "dump_ir", "opt_level", "approx_math", "infix"),
    *("tile_x", "tile_y"),
)
_OWNERS = (vs.Core, vs.VideoNode)


def install() -> None:
    """Redirects the other plugins' functions to Raddle, for the whole process.

    Call it before importing libraries that keep references to those functions.
    """
    if not hasattr(vs.core, "raddle"):
        raise vs.Error("vsraddle: the plugin is not loaded; install vapoursynth-raddle")
    for owner in _OWNERS:
        for namespace in _FUNCTIONS:
            setattr(owner, namespace, _redirect(namespace))


def uninstall() -> None:
    """Undoes `install`. Clips that exist are not affected."""
    for owner in _OWNERS:
        for namespace in _FUNCTIONS.keys() & vars(owner).keys():
            delattr(owner, namespace)


def _redirect(namespace: str) -> property:
    # Plugins are found by `__getattr__`, which an attribute of the class comes before.
    return property(lambda owner: _Plugin(owner, namespace))


class _Plugin:
    """Another plugin as a core or a clip sees it, with some functions replaced."""

    def __init__(self, owner: Any, namespace: str) -> None:
        self._owner = owner
        self._namespace = namespace

    def __getattr__(self, name: str) -> Any:
        if name not in _FUNCTIONS[self._namespace]:
            return getattr(self._original(), name)
        function = getattr(self._owner.raddle, name)
        if (self._namespace, name) == ("llvmexpr", "Expr"):
            is_bound = isinstance(self._owner, vs.VideoNode)
            return _reordered(function, _LLVMEXPR_ORDER[is_bound:])
        return function

    def __dir__(self) -> list[str]:
        try:
            return sorted({*_FUNCTIONS[self._namespace], *dir(self._original())})
        except AttributeError:
            return sorted(_FUNCTIONS[self._namespace])

    def __repr__(self) -> str:
        return f"<{self._namespace}, redirected by vsraddle>"

    def _original(self) -> Any:
        return self._owner.__getattr__(self._namespace)


def _reordered(function: Callable[..., Any], order: tuple[str, ...]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(order):
            raise vs.Error("Expr: too many unnamed arguments")
        return function(**dict(zip(order, args, strict=False)), **kwargs)

    return call

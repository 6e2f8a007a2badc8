"""Hands the calls of stock filters to `raddle.Replace`, which merges them with their neighbours."""

import functools
import operator
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import vapoursynth as vs

# The functions that `Replace` takes, by the namespace of their plugin.
FUNCTIONS = {
    "std": {
        *("Maximum", "Minimum", "Inflate", "Deflate", "Median", "Sobel", "Prewitt", "Convolution"),
        *("BoxBlur", "MakeDiff", "MergeDiff", "Merge", "MaskedMerge", "Binarize", "BinarizeMask"),
        *("Invert", "InvertMask", "AverageFrames", "Limiter", "Levels", "ShufflePlanes"),
        *("SetFrameProp", "SetFrameProps", "RemoveFrameProps", "CopyFrameProps"),
    },
    "resize": {"Point", "Bilinear", "Bicubic", "Spline16", "Spline36", "Spline64", "Lanczos"},
    "vszip": {"BoxBlur", "Dither", "Limiter"},
}
# The functions of std that call back for each frame, and the argument that they call.
_CALLBACKS = {"FrameEval": "eval", "ModifyFrame": "selector"}
# `Replace` declares no types, so VapourSynth does not convert its arguments as for the original.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {"int": operator.index, "float": float}


class _Thread(threading.local):
    # Whether it is in a callback for one frame. A filter that is made there runs only once, and
    # compiling it would cost more than it saves.
    is_making_frame = False


_thread = _Thread()


def redirected(original: Any, namespace: str, owner: Any) -> Any:
    """What stands in for an attribute of a plugin on `owner`, which is a core or a clip."""
    if not isinstance(original, vs.Function):
        return original
    if original.name in FUNCTIONS.get(namespace, ()):
        return _Replaced(original, namespace, owner)
    if namespace == "std" and original.name in _CALLBACKS:
        return _CallingBack(original, owner)
    return original


@functools.cache
def parameters(signature: str) -> dict[str, str]:
    """The type of each named parameter, in order."""
    fields = (parameter.split(":") for parameter in signature.split(";"))
    return {field[0]: field[1].removesuffix("[]") for field in fields if len(field) > 1}


class Wrapper:
    """Passes for the function that it wraps."""

    def __init__(self, function: Any) -> None:
        self._function = function

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """Makes `isinstance` accept this as a `vs.Function`, which cannot be subclassed."""
        return vs.Function

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)


class _Replaced(Wrapper):
    def __init__(self, original: Any, namespace: str, owner: Any) -> None:
        super().__init__(original)
        self._name = f"{namespace}.{original.name}"
        self._owner = owner

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # An iterator can be read only once, and the original may need it too.
        args = tuple(map(_listed, args))
        kwargs = {key: _listed(value) for key, value in kwargs.items()}
        if not _thread.is_making_frame:
            try:
                return self._replace(args, kwargs)
            except (vs.Error, AttributeError, TypeError, ValueError, OverflowError):
                pass  # The original takes the unusual call, or raises its own error.
        return self._function(*args, **kwargs)

    def _replace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        core = self._owner
        if isinstance(core, vs.VideoNode):
            core, args = vs.core.core, (core, *args)
        types = parameters(self._function.signature)
        given = dict(**dict(zip(list(types)[: len(args)], args, strict=True)), **kwargs)
        converted = {
            key: _converted(value, types.get(key))
            for key, value in given.items()
            if value is not None or key not in types
        }
        return core.raddle.Replace(self._name, **converted)


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) else value


def _converted(value: Any, type_: str | None) -> Any:
    """An argument of this type as the original would get it. It raises an error if in doubt."""
    if type_ is None:
        return value
    is_one = isinstance(value, str | bytes | bytearray | vs.RawNode)
    values = list(value) if isinstance(value, Iterable) and not is_one else [value]
    if not values or any(getattr(it, "gpu_resident", False) is True for it in values):
        raise ValueError
    return list(map(_CONVERSIONS.get(type_, lambda it: it), values))


class _CallingBack(Wrapper):
    def __init__(self, original: Any, owner: Any) -> None:
        super().__init__(original)
        self._key = _CALLBACKS[original.name]
        is_bound = isinstance(owner, vs.VideoNode)
        self._position = list(parameters(original.signature)).index(self._key) - is_bound

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        args = tuple(_marked(it) if at == self._position else it for at, it in enumerate(args))
        kwargs = {key: _marked(it) if key == self._key else it for key, it in kwargs.items()}
        return self._function(*args, **kwargs)


def _marked(callback: Any) -> Any:
    """The same callback, which notes that its thread is making a frame."""

    def call(**kwargs: Any) -> Any:
        outer, _thread.is_making_frame = _thread.is_making_frame, True
        try:
            return callback(**kwargs)
        finally:
            _thread.is_making_frame = outer

    return call if callable(callback) else callback

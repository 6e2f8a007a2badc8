"""What the generators of all languages share."""

from collections.abc import Callable

# By file name: the smaller size, and what makes a file of any size.
Shapes = dict[str, tuple[int, Callable[[int], str | bytes]]]
# By file name: what makes a file that is past a limit.
Refused = dict[str, Callable[[], str | bytes]]


def each(count: int, pattern: str) -> str:
    """Copies of a pattern, with `~` as the copy's number, `^` as the next and `'` as a far one."""
    return "".join(
        pattern.replace("~", str(i)).replace("^", str(i + 1)).replace("'", str(far(i, count)))
        for i in range(count)
    )


def far(number: int, count: int) -> int:
    """A number below `count` that looks random."""
    return (number * number * 7919 + number * 104_729 + 13) % 1_000_003 % count

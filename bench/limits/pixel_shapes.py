"""Hard shapes of pixel programs. They run on a clip of zeros, on which all their loops end."""

from common import Refused, Shapes, each


def nested_loops(count: int) -> str:
    """Loops in loops, with one variable."""
    ends = "".join(f"v@ {i % 200 + 1} > l{i}# " for i in reversed(range(count)))
    return "x v! " + each(count, "#l~ v@ 0.5 * v! ") + ends + "v@"


def tangle(count: int) -> str:
    """As many variables as labels, with jumps that take each of them nearly everywhere."""
    body = each(count, "#l~ v'@ 0.5 * v~! v~@ ^ > l'# ")
    return each(count, "x v~! ") + body + "0 " + each(count, "v~@ + ")


def sort(count: int) -> str:
    """One sort, all of whose ranks are used."""
    reads = "".join(f"x[{i % 32},{i // 32}] " for i in range(count))
    return f"{reads}sort{count}" + " +" * (count - 1)


def doubling(depth: int, first: str, step: str, last: str) -> str:
    """Definitions that each use the one before twice."""
    return first + "\n" + each(depth, step + "\n") + last.replace("~", str(depth))


SHAPES: Shapes = {
    "chain.expr": (10_000, lambda n: "x" + " 1.1 + x max" * n),
    "whole-chain.expr": (10_000, lambda n: "X" + " 1 + Y min" * n),
    "deep-stack.expr": (10_000, lambda n: each(n, "x ~.3 * ") + "+ " * (n - 1)),
    "live-values.expr": (
        5000,
        lambda n: each(n, "x ~.3 * v~! ") + "0 " + each(n, "v~@ max ") + each(n, "v~@ + "),
    ),
    "sines.expr": (2000, lambda n: "x" + " Y + sin" * n),
    "shared-sines.expr": (130_000, lambda n: "x" + " sin" * n),
    "remainders.expr": (500, lambda n: "x" + " Y + x 3 + %" * n),
    "ifs.expr": (2000, lambda n: "x v! " + each(n, "v@ ~ > l~# v@ 1.5 * v! #l~ ") + "v@"),
    "loops.expr": (2000, lambda n: "x v! " + each(n, "#l~ v@ 0.5 * v! v@ ^ > l~# ") + "v@"),
    "nested-loops.expr": (1000, nested_loops),
    "any-jumps.expr": (1000, lambda n: "x v! " + each(n, "#l~ v@ .5 * v! v@ ^ > l'# ") + "v@"),
    "one-exit.expr": (2000, lambda n: "x v! " + each(n, "v@ ^ > e# v@ x * v! ") + "#e v@"),
    "variables.expr": (
        2000,
        lambda n: each(n, "x ~ + v~! v~@ 9 > l~# v~@ 1.5 * v~! #l~ ") + "0 " + each(n, "v~@ + "),
    ),
    "reads.expr": (3000, lambda n: "0 " + each(n, "x[~,'] + ")),
    "gathers.expr": (2000, lambda n: "x " + each(n, "~ + Y x[] ")),
    "properties.expr": (3000, lambda n: "x " + each(n, "x.p~? + ")),
    "sort.expr": (150, sort),
    "array.expr": (2000, lambda n: f"t{{}}^{n} " + each(n, "x ~ + ~ t{}! ") + "X t{}@"),
    "arrays.expr": (
        1000,
        lambda n: "x " + each(n, "t~{}").replace("}", "}^3 ") + each(n, "X t~{}! Y t~{}@ "),
    ),
    "stores.expr": (1000, lambda n: each(n, "x X ~ + Y @[] ") + "x"),
    "stages.expr": (200, lambda n: "x ## " + each(n, "buf~ 1 + ## ") + "buf0"),
    "sum.infix": (10_000, lambda n: "RESULT = $x" + " + $x * $Y" * n),
    "parentheses.infix": (300, lambda n: "RESULT = " + "($x + " * n + "1" + ")" * n),
    "else-ifs.infix": (
        300,
        lambda n: "v = 0\n" + each(n, "if ($x == ~) { v = ' } else ") + "{ v = 1 }\nRESULT = v",
    ),
    "names.infix": (5000, lambda n: "v0 = $x\n" + each(n, "v^ = v~ + v0\n") + f"RESULT = v{n}"),
    "functions.infix": (
        3000,
        lambda n: (
            each(n, "function f~(a) { return a * $x + ~ }\n") + "RESULT = 0" + each(n, " + f~($Y)")
        ),
    ),
    "macros.infix": (
        5000,
        lambda n: each(n, "@define M~(a) (a * $x + ~)\n") + "RESULT = 0" + each(n, " + M~($Y)"),
    ),
    "unrolled.infix": (
        900,
        lambda n: f"@requires meta\n@define T(i) $x * i\nRESULT = JOIN({n}, T, +)",
    ),
    "labels.infix": (
        1000,
        lambda n: "v = $x\n" + each(n, "l~:\nv *= 0.5\nif (v > ^) { goto l' }\n") + "RESULT = v",
    ),
}

REFUSED: Refused = {
    "text.expr": lambda: "x" + " " * (64 << 20),
    "operations.expr": lambda: "x" + " 1 +" * (15 << 20),
    "names.expr": lambda: each(3_000_000, "1 v~! "),
    "huge-sort.expr": lambda: sort(100_000),
    "huge-array.expr": lambda: "t{}^4000000000 x",
    "tangle.expr": lambda: tangle(30_000),
    "many-stages.expr": lambda: "x ## " * 2_000_000 + "x",
    "endless.expr": lambda: "#l 1 l# x",
    "tokens.infix": lambda: "RESULT = 1" + "+1" * (30 << 20),
    "operations.infix": lambda: "v = 1\n" + "v=v+1\n" * 1_000_000 + "RESULT = v",
    "nesting.infix": lambda: "RESULT = " + "(" * 1_000_000,
    "doubling-macros.infix": lambda: doubling(
        60, "@define M0(a) a", "@define M^(a) M~(a) + M~(a)", "RESULT = M~($x)"
    ),
    "doubling-text.infix": lambda: doubling(
        60, "@define M0(a) a@@a", "@define M^(a) M0(M~(a))", "RESULT = M~(v)"
    ),
    "doubling-calls.infix": lambda: doubling(
        60, "function f0(a) { return a }", "function f^(a) { return f~(f~(a)) }", "RESULT = f~($x)"
    ),
    "long-words.infix": lambda: (
        f"@requires meta\n@define T(i) {'v' * 100_000}\nRESULT = JOIN(1000000, T, +)"
    ),
    "recursion.infix": lambda: "@define M(n) M(n + 1)\nRESULT = M(0)",
}

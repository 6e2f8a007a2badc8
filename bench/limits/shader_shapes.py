"""Hard shapes of GLSL shaders."""

from common import Refused, Shapes, each


def shader(declarations: str, body: str) -> str:
    """A compute shader with a buffer that holds `x` and `a[]`."""
    return (
        "#version 450\n#extension GL_RADDLE_control_flow : enable\n"
        "layout(binding = 0) buffer B { int x; int a[]; };\n"
        f"{declarations}\nvoid main() {{ {body} }}\n"
    )


def doubling_structs(depth: int, body: str) -> str:
    """Structs that each hold the one before twice. `S` is the last."""
    structs = each(depth, "struct S^ { S~ p, q; };")
    return shader(f"struct S0 {{ int p; }}; {structs}\n#define S S{depth}", body)


def tangle(count: int) -> str:
    """As many variables as labels, with jumps that take each of them nearly everywhere."""
    jumps = each(count, "l~: v~ = v' / 2; if (v~ > ~) goto l'; ")
    return shader("", each(count, "int v~ = x; ") + jumps + each(count, "x += v~; "))


def module(shared: str, vertex: str, fragment: str) -> str:
    """A module of two stages, whose bodies add to a float `v`."""
    return (
        f"#version 450\n{shared}\n#pragma MSP stage(vertex)\nout float passed;\n"
        f"void main() {{ float v = 0.0; {vertex} passed = v; }}\n"
        "#pragma MSP stage(fragment)\nout float color;\n"
        f"void main() {{ float v = passed; {fragment} color = v; }}\n"
    )


SHAPES: Shapes = {
    "sum.comp": (20_000, lambda n: shader("", "x = x" + " + a[1] * x" * n + ";")),
    "statements.comp": (20_000, lambda n: shader("", each(n, "a[~] = a['] + x; "))),
    "conditions.comp": (5000, lambda n: shader("", "x = int(x > 0" + " && a[x] > 1" * n + ");")),
    "ifs.comp": (5000, lambda n: shader("", "int v = x;" + each(n, "if (v > ~) a[~] = v--; "))),
    "loops.comp": (3000, lambda n: shader("", each(n, "for (int i = 0; i < x; i++) a[~] += i; "))),
    "returns.comp": (
        3000,
        lambda n: shader(
            f"int f() {{ {each(n, 'if (x == ~) return a[~]; ')} return 0; }}", "x=f();"
        ),
    ),
    "switch.comp": (
        1600,
        lambda n: shader(
            "",
            each(n, "int v~ = 0; ")
            + f"switch (x) {{ {each(n, 'case ~: v~ = x; ')} }}"
            + each(n, "x += v~; "),
        ),
    ),
    "labels.comp": (3000, lambda n: shader("", each(n, "l~: if (x-- > ~) goto l'; "))),
    "tangle.comp": (1000, tangle),
    "locals.comp": (10_000, lambda n: shader("", "int v0 = x;" + each(n, "int v^ = v~ * v0; "))),
    "globals.comp": (5000, lambda n: shader(each(n, "int g~; "), each(n, "g~ = x; x += g'; "))),
    "resources.comp": (
        3000,
        lambda n: shader(
            each(n, "layout(binding = ^) buffer B~ { int m~; }; "), each(n, "x += m~; ")
        ),
    ),
    "members.comp": (
        1600,
        lambda n: shader(
            f"struct S {{ {each(n, 'int m~; ')} }};",
            "S s, t;" + each(n, "s.m~ = t.m'; ") + "t = s;",
        ),
    ),
    "table.comp": (
        6000,
        lambda n: shader(f"const int t[] = {{ {each(n, '~, ')} }};", each(n, "x += t[x + ~]; ")),
    ),
    "array.comp": (
        100_000,
        lambda n: shader(
            f"layout(binding = 1) buffer C {{ int t[{n}]; }};",
            f"int u[{n}] = t; u[x]++; x = int(u == t); t = u;",
        ),
    ),
    "call-chain.comp": (
        3000,
        lambda n: shader(
            "int f0() { return x; }" + each(n, "int f^() { return f~() + x; }"), f"x = f{n}();"
        ),
    ),
    "overloads.comp": (
        1000,
        lambda n: shader(
            each(n, "struct S~ { int m; }; int f(S~ s) { return s.m; }"), each(n, "x = f(S~(x)); ")
        ),
    ),
    "doubling-calls.comp": (
        100,
        lambda n: shader(
            "int f0(int v) { return a[v]; }" + each(n, "int f^(int v) { return f~(f~(v)); }"),
            f"x = f{n}(x);",
        ),
    ),
    "doubling-structs.comp": (18, lambda n: doubling_structs(n, "S s, t; s.p = t.q; t = s;")),
    "specialized.comp": (
        5000,
        lambda n: shader(
            "layout(constant_id = 0) const int c0 = 1;" + each(n, "const int c^ = c~ + 1;"),
            f"x = c{n};",
        ),
    ),
    "macros.comp": (10_000, lambda n: shader(each(n, "#define M~(v) v+~\n"), each(n, "x=M~(x);"))),
    "macro-chain.comp": (
        5000,
        lambda n: shader("#define M0 x\n" + each(n, "#define M^ M~\n"), f"x = M{n};"),
    ),
    "constants.glsl": (
        3000,
        lambda n: module(
            each(n, "layout(constant_id = ~) const float c~ = 1.0; "),
            each(n, "v += c~; "),
            each(n, "v *= c'; "),
        ),
    ),
    "resources.glsl": (
        3000,
        lambda n: module(each(n, "uniform U~ { float u~; }; "), each(n, "v += u~; "), "v += u0;"),
    ),
    "overrides.glsl": (
        3000,
        lambda n: module(
            each(n, "virtual float f~() { return 0.0; } override float f~() { return ~.0; } "),
            each(n, "v += f~(); "),
            each(n, "v += f'(); "),
        ),
    ),
}

REFUSED: Refused = {
    "imports.glsl": lambda: module("import imports;", "", ""),
    "locations.glsl": lambda: module("", "out float wide[100000]; wide[0] = v;", "v += wide[1];"),
    "text.comp": lambda: shader("", " " * (64 << 20)),
    "instructions.comp": lambda: shader("", "x++;" * 2_700_000),
    "tokens.comp": lambda: shader("", "x;" * (30 << 20) + "?"),
    "nesting.comp": lambda: shader("", "x = " + "(" * 1_000_000),
    "else-ifs.comp": lambda: shader("", each(100_000, "if (x == ~) x++; else ") + ";"),
    "cases.comp": lambda: shader("", f"switch (x) {{ {each(1_000_000, 'case ~: ')} x++; }}"),
    "huge-array.comp": lambda: shader("int t[1 << 31];", ""),
    "initializer.comp": lambda: shader(f"const int t[] = {{ {'1,' * 4_000_000} }};", ""),
    "includes.comp": lambda: shader('#include "includes.comp"\n' * 2, "").partition("\n")[2],
    "doubling-macros.comp": lambda: shader("#define M0\n" + each(60, "#define M^ M~ M~\n"), "M60"),
    "doubling-text.comp": lambda: shader(
        "#define P(a) a##a\n#define M0(a) P(a)\n" + each(60, "#define M^(a) M0(M~(a))\n"), "M60(v);"
    ),
    "long-words.comp": lambda: shader(
        f"#define M0 {'1' * 100_000}.0;\n" + each(40, "#define M^ M~ M~\n"), "M40"
    ),
    "doubling-comparison.comp": lambda: doubling_structs(60, "S s, t; x = int(s == t);"),
}

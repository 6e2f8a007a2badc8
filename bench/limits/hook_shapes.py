"""Hard shapes of files of hooks, and of toys."""

from common import Refused, Shapes, each

BODY = "vec4 hook() { return HOOKED_texOff(1) * 0.9; }\n"
PASS = f"//!HOOK LUMA\n//!BIND HOOKED\n{BODY}"
LARGE = PASS.replace("//!BIND", "//!SAVE S~\n//!WIDTH 16000\n//!HEIGHT 8000\n//!BIND")
STAGES = "LUMA NATIVE MAIN LINEAR SIGMOID PREKERNEL POSTKERNEL SCALED PREOUTPUT OUTPUT"
EVERYWHERE = "".join(f"//!HOOK {stage}\n" for stage in STAGES.split()) + "//!BIND HOOKED\n"
TOY = "void mainImage(out vec4 color, vec2 at) {{ color = at.xyxy; {} }}\n"


def with_body(statements: str) -> str:
    """A pass whose statements change a `vec4` called `v`."""
    return PASS.replace("return", f"vec4 v = vec4(0); {statements} return v +")


def enumerations(count: int, names: int) -> str:
    """Parameters that each have so many names."""
    return "".join(
        f"//!PARAM p{i}\n//!TYPE ENUM int\n" + each(names, f"n{i}_~\n") for i in range(count)
    )


def texture(texels: int) -> str:
    """A table of bytes, and a pass that reads it."""
    table = f"//!TEXTURE T\n//!SIZE 1000 {texels // 1000}\n//!FORMAT r8\n{'7f' * texels}\n"
    return f"{table}//!HOOK LUMA\n//!BIND T\nvec4 hook() {{ return T_tex(gl_FragCoord.xy); }}"


def skipped(count: int, directive: str) -> str:
    """Passes that a directive keeps from running, at each stage."""
    return each(count, f"{EVERYWHERE}{directive}\n{BODY}")


SHAPES: Shapes = {
    "passes.hook": (200, lambda n: PASS * n),
    "saved.hook": (
        200,
        lambda n: (
            PASS.replace("//!BIND", "//!SAVE S0\n//!BIND")
            + each(
                n, "//!HOOK LUMA\n//!BIND S~\n//!SAVE S^\nvec4 hook() { return S~_texOff(1); }\n"
            )
            + f"//!HOOK LUMA\n//!BIND S{n}\nvec4 hook() {{ return S{n}_texOff(0); }}"
        ),
    ),
    "taps.hook": (500, lambda n: with_body(each(n, "v += 0.~ * HOOKED_texOff(vec2(~, ')); "))),
    "network.hook": (
        100,
        lambda n: with_body(each(n, f"v += mat4({'0.~, ' * 15}0.') * HOOKED_texOff(~ % 3); ")),
    ),
    "texture.hook": (3_000_000, texture),
    "members.hook": (
        1600,
        lambda n: (
            "//!BUFFER B\n//!STORAGE\n"
            + each(n, "//!VAR vec4 m~\n")
            + "\n"
            + with_body(each(n, "v += m~; ")).replace("//!BIND", "//!BIND B\n//!BIND")
        ),
    ),
    "conditions.hook": (
        100,
        lambda n: enumerations(n, 4) + skipped(n, "//!WHEN" + f" n{n - 1}_0" * 32 + " +" * 31),
    ),
    "unbound.hook": (
        100,
        lambda n: (
            each(n, f"//!BUFFER {'b' * 90}~\n//!VAR int i\n00000000\n")
            + skipped(n, f"//!BIND {'b' * 90}x")
        ),
    ),
    "toy.frag": (1000, lambda n: TOY.format(each(n, "color = color.yzwx * at.x + ~.0; "))),
}

REFUSED: Refused = {
    "text.hook": lambda: PASS + " " * (64 << 20),
    "binary.hook": lambda: PASS.encode() + b"\xff" * (500 << 20),
    "blocks.hook": lambda: PASS * 500_000,
    "directives.hook": lambda: "//!HOOK LUMA\n" + "//!\n" * (15 << 20),
    "variables.hook": lambda: (
        "//!BUFFER B\n//!STORAGE\n" + "//!VAR int a\n" * (4 << 20) + "\n" + PASS
    ),
    "offset.hook": lambda: "//!HOOK LUMA\n//!OFFSET" + " 1" * (31 << 20),
    "type.hook": lambda: "//!PARAM p\n//!TYPE" + " a" * (31 << 20) + "\n1\n" + PASS,
    "sides.hook": lambda: "//!HOOK LUMA\n//!COMPUTE" + " 1" * (31 << 20),
    "runs.hook": lambda: (EVERYWHERE + BODY) * 2000,
    "huge-texture.hook": lambda: "//!TEXTURE T\n//!SIZE 32768 32768\n//!FORMAT r8\n\n" + PASS,
    "storage.hook": lambda: (
        each(2000, "//!TEXTURE T~\n//!SIZE 4096 4096\n//!FORMAT rgba16f\n//!STORAGE\n\n") + PASS
    ),
    "names.hook": lambda: enumerations(1000, 256) + PASS * 1000,
    "repeated-text.hook": lambda: EVERYWHERE + BODY + " " * (60 << 20),
    "repeated-macros.hook": lambda: (
        with_body("\n#define M0 v++;\n" + each(16, "#define M^ M~ M~\n") + "M16") * 2000
    ),
    "picture.hook": lambda: PASS.replace("//!BIND", "//!WIDTH 100000\n//!BIND"),
    "pictures.hook": lambda: (
        each(20, LARGE.replace("HOOKED_texOff(1)", "HOOKED_texOff(1).x * vec4(1, 2, 3, ^)"))
        + each(
            20, with_body("v += length(S~_tex(HOOKED_pos));").replace("BIND", "BIND S~\n//!BIND")
        )
    ),
    "text.frag": lambda: TOY.format(" " * (64 << 20)),
    "loop.frag": lambda: TOY.format("while (at.x > 0.0) color++;"),
}

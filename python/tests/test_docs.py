"""The examples in the manual work."""

import re

import pytest
import vapoursynth as vs
import vsraddle
from clips import scene
from conftest import ROOT


def examples(language):
    pages = sorted((ROOT / "docs").glob("*.md"))
    pattern = re.compile(rf"(?ms)^```{language}\n(.*?)^```")
    found = [(page.name, it) for page in pages for it in pattern.findall(page.read_text("utf-8"))]
    return [pytest.param(language, text, id=page) for page, text in found]


@pytest.mark.parametrize(("language", "text"), examples("postfix") + examples("infix"))
def test_program(language, text):
    clip = scene("GRAY8")
    frame = vs.core.raddle.Expr([clip, clip], text, infix=language == "infix").get_frame(0)
    assert len(set(bytes(frame[0]))) > 1


# The scripts on compute shaders stand between commands, so the command's tests run them.
@pytest.mark.parametrize(
    ("language", "text"), [it for it in examples("python") if it.id != "compute.md"]
)
def test_script(language, text):
    names = {}
    try:
        exec(text, names)
    finally:
        vsraddle.uninstall()
    for clip in names.values():
        if isinstance(clip, vs.VideoNode):
            assert clip.get_frame(0).width == clip.width


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda it: it.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]

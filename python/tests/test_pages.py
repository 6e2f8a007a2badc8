"""The plugin in a process that may not make memory executable, and in one that may."""

import platform
import subprocess
import sys

import pytest
from conftest import PLUGIN, skip

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="this is about Linux x86-64"
)

UNSUPPORTED = 77
SCRIPT = f"""
import ctypes, sys
import vapoursynth as vs

PR_SET_MDWE, REFUSE_EXEC_GAIN = 65, ctypes.c_ulong(1)
unused = [ctypes.c_ulong(0)] * 3
if sys.argv[2] == "refused" and ctypes.CDLL(None).prctl(PR_SET_MDWE, REFUSE_EXEC_GAIN, *unused):
    sys.exit({UNSUPPORTED})

def code_pages():
    rows = [line.split() for line in open("/proc/self/maps")]
    return {{(row[0], row[1]) for row in rows if "x" in row[1] and len(row) == 5}}

vs.core.std.LoadPlugin(sys.argv[1])
clip, before = vs.core.std.BlankClip(width=4, height=1, format=vs.GRAY8), code_pages()
clip = clip.raddle.Expr("X 10 *").raddle.Expr("x 1 +").raddle.SingleExpr("99 0 0 @[]^0")
print(list(bytes(clip.get_frame(0)[0])), sorted({{it[1] for it in code_pages() - before}}))
"""


def run(rule):
    command = [sys.executable, "-c", SCRIPT, PLUGIN, rule]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == UNSUPPORTED:
        skip("linux-6.3")
    assert result.returncode == 0, result.stderr
    return result.stdout.strip(), result.stderr


def test_code_is_not_writable():
    assert run("allowed") == ("[99, 11, 21, 31] ['r-xp']", "")


def test_refused_code_is_interpreted():
    output, messages = run("refused")
    assert output == "[99, 11, 21, 31] []"
    # The two nodes of `Expr` are merged, and warn once.
    assert messages.count("is interpreted") == messages.count("refuses executable memory") == 2

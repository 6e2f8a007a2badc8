"""Loads the plugin that cargo built, with Vulkan's validation layer watching."""

import os
from pathlib import Path

import pytest
import vapoursynth as vs
import vsraddle

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"
PLUGIN = next(it for it in BUILD.glob("*raddle_vs.*") if it.suffix in (".so", ".dll", ".dylib"))

os.environ["VK_LOADER_LAYERS_ENABLE"] = "VK_LAYER_KHRONOS_validation"
os.environ["VK_KHRONOS_VALIDATION_VALIDATE_SYNC"] = "true"
vs.core.std.LoadPlugin(str(PLUGIN))


def skip(need):
    """Skips the test for want of `need`, or fails it if RADDLE_REQUIRE lists that."""
    required = os.environ.get("RADDLE_REQUIRE", "").split()
    assert need not in required, f"{need} is missing, and RADDLE_REQUIRE lists it"
    pytest.skip(f"needs {need}")


@pytest.fixture(params=["avx512", "avx2", "neon", "interpreter"])
def target(request, monkeypatch):
    """Runs the test with each CPU target."""
    monkeypatch.setenv("RADDLE_CPU", request.param)
    try:
        vs.core.raddle.Version()
    except vs.Error:
        skip(request.param)


@pytest.fixture
def installed():
    vsraddle.install()
    yield
    vsraddle.uninstall()


@pytest.fixture
def gpu(capfd):
    """For tests that use the GPU. They fail if the validation layer says anything."""
    try:
        vs.core.std.BlankClip().std.GPUUpload()
    except vs.Error:
        skip("vulkan")
    yield
    output = "".join(capfd.readouterr())
    assert "Validation" not in output, output

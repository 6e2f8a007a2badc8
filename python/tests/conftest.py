"""Loads the plugin that cargo built, with Vulkan's validation layer watching."""

import os
from pathlib import Path

import pytest
import vapoursynth as vs

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"
PLUGIN = next(it for it in BUILD.glob("*raddle_vs.*") if it.suffix in (".so", ".dll", ".dylib"))

os.environ["VK_LOADER_LAYERS_ENABLE"] = "VK_LAYER_KHRONOS_validation"
os.environ["VK_KHRONOS_VALIDATION_VALIDATE_SYNC"] = "true"
vs.core.std.LoadPlugin(str(PLUGIN))


def skip(reason):
    """Skips the test, but not in CI."""
    assert "CI" not in os.environ, f"CI skips nothing, but this {reason}"
    pytest.skip(reason)


@pytest.fixture
def gpu(capfd):
    """For tests that use the GPU. They fail if the validation layer says anything."""
    try:
        vs.core.std.BlankClip().std.GPUUpload()
    except vs.Error:
        skip("needs a Vulkan 1.4 device")
    yield
    output = "".join(capfd.readouterr())
    assert "Validation" not in output, output

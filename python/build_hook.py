"""Builds the plugin and the command with cargo, and puts them in the wheel."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def platform_tag(binaries: list[Path]) -> str:
    """The oldest systems that run these files."""
    if sys.platform == "darwin":
        # Python's own tag may name two architectures, but cargo builds for one.
        release = os.environ.get("MACOSX_DEPLOYMENT_TARGET", "11").split(".")[0]
        return f"macosx_{max(11, int(release))}_0_{platform.machine()}"
    tag = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    # They link only glibc and libgcc, so the newest glibc that a symbol names makes them manylinux.
    names = (re.findall(rb"\0GLIBC_2\.(\d+)", binary.read_bytes()) for binary in binaries)
    minors = [int(minor) for found in names for minor in found]
    return tag.replace("linux", f"manylinux_2_{max(17, *minors)}") if minors else tag


class CargoHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        artifacts = self.build()
        library = next(it for it in artifacts["cdylib"] if it.suffix in (".so", ".dll", ".dylib"))
        command = artifacts["bin"][0]
        # VapourSynth loads whatever lies under this folder of its own package.
        build_data["force_include"][str(library)] = f"vapoursynth/plugins/raddle/{library.name}"
        build_data["shared_scripts"][str(command)] = command.name
        build_data["tag"] = f"py3-none-{platform_tag([library, command])}"
        build_data["pure_python"] = False

    def build(self) -> dict[str, list[Path]]:
        """Returns the files that cargo made, by the kind of their target."""
        if shutil.which("cargo") is None:
            raise OSError("building vapoursynth-raddle needs Rust, but cargo is not on the PATH")
        profile = os.environ.get("RADDLE_PROFILE", "dist")
        packages = ["-p", "raddle-vs", "-p", "raddle-cli"]
        options = ["--locked", "--profile", profile, "--message-format=json-render-diagnostics"]
        output = subprocess.check_output(["cargo", "build", *packages, *options], cwd=self.root)
        messages = map(json.loads, output.splitlines())
        return {
            message["target"]["kind"][0]: [Path(name) for name in message["filenames"]]
            for message in messages
            if message["reason"] == "compiler-artifact"
        }

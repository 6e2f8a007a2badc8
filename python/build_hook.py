"""Builds the plugin and the command with cargo, and puts them in the wheel."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CargoHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        artifacts = self.build()
        library = next(it for it in artifacts["cdylib"] if it.suffix in (".so", ".dll", ".dylib"))
        command = artifacts["bin"][0]
        # VapourSynth loads whatever lies under this folder of its own package.
        build_data["force_include"][str(library)] = f"vapoursynth/plugins/raddle/{library.name}"
        build_data["shared_scripts"][str(command)] = command.name
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False

    def build(self) -> dict[str, list[Path]]:
        """Returns the files that cargo made, by the kind of their target."""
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

"""Puts the unnest binary into the wheel.

It is built with Go from the repository around this folder. For another system, set
GOOS and GOARCH. To use a binary that is built already, name it in UNNEST_WHEEL_BINARY.
"""

import os
import shutil
import subprocess
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so on Linux it runs beside any C library.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class AddBinary(BuildHookInterface):
    def initialize(self, version, build_data):
        repository = Path(self.root).parent
        if not shutil.which("go") or not (repository / "go.mod").exists():
            raise RuntimeError("building unnest takes Go and the whole repository; or install one of its wheels")
        system, processor = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
        name = "unnest.exe" if system == "windows" else "unnest"

        binary = os.environ.get("UNNEST_WHEEL_BINARY")
        if not binary:
            binary = str(Path(self.root, "src", "unnest", "bin", name))
            build = ["go", "build", "-ldflags", "-s -w", "-o", binary, "./cmd/unnest"]
            subprocess.run(build, cwd=repository, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        if version == "editable":
            return  # The package is imported from src, where the binary now is.

        build_data["force_include"][binary] = f"unnest/bin/{name}"
        build_data["pure_python"] = False
        platform = PLATFORM_TAGS.get(f"{system}/{processor}")
        if platform:
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True

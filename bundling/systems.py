"""What differs between the bundles."""

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PYTHON = "3.13"
OLDEST_MACOS = "14.0"


@dataclass(frozen=True)
class System:
    """`name` is also the folder here that holds its launcher and its read-me."""

    name: str
    label: str
    conda_platform: str
    wheel_platform: str
    library: str
    newline: str

    @property
    def python_lock(self) -> Path:
        return HERE / "locks" / f"python-{self.name}.txt"


WINDOWS = System("windows", "windows", "win-64", "x86_64-pc-windows-msvc", "Lib", "\r\n")
MACOS = System(
    "macos", "macos-untested", "osx-arm64", "aarch64-apple-darwin", f"lib/python{PYTHON}", "\n"
)
SYSTEMS = {system.name: system for system in (WINDOWS, MACOS)}

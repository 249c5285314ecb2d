"""Gather the licence of everything in a bundle."""

import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Any

from bundling.packages import BundleError
from bundling.systems import ROOT

_LEGAL = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


@dataclass(frozen=True)
class Licensed:
    name: str
    version: str
    texts: list[Path]


def of_python(records: Iterable[dict[str, Any]]) -> Iterator[Licensed]:
    for record in records:
        folder = Path(record["extracted_package_dir"], "info", "licenses")
        texts = _files(folder) or _standard_text(record["license"])
        yield Licensed(record["name"], record["version"], texts)


def of_libraries(site: Path) -> Iterator[Licensed]:
    for folder in sorted(site.glob("*.dist-info")):
        about = PathDistribution(folder).metadata
        texts = [path for path in _files(folder) if _LEGAL.search(str(path.relative_to(folder)))]
        texts = texts or _standard_text(about.json.get("license_expression"))
        yield Licensed(about["Name"], about["Version"], texts)


def write_licences(packages: Iterable[Licensed], folder: Path) -> None:
    """One text file for each package, named with its version."""
    folder.mkdir()
    for package in packages:
        if not package.texts:
            raise BundleError(f"{package.name} has no licence text. Add it to licences/.")
        parts = (
            b"===== %b =====\n\n%b\n\n" % (path.name.encode(), path.read_bytes())
            for path in package.texts
        )
        (folder / f"{package.name}-{package.version}.txt").write_bytes(b"".join(parts))
    shutil.copy(ROOT / "sample_data" / "README.md", folder / "sample-data.txt")


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _standard_text(identifier: object) -> list[Path]:
    """For a package that names its licence but leaves the text out."""
    return list(ROOT.glob(f"licences/{identifier}.txt"))

"""Lay a bundle's folder out, and zip it."""

import shutil
import stat
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from bundling import licences
from bundling.packages import BundleError, fetch_python, install_libraries
from bundling.systems import HERE, ROOT, WINDOWS, System
from predimp_core.command.desktop import LONGEST_INNER_PATH

MOST_BYTES = 250_000_000
# Windows unzips slowly, file by file. These serve only compilers, debuggers and notebooks.
_UNUSED_IN_PYTHON = (
    *("info", "include", "libs", "share", "etc", "ssl", "Library", "Scripts", "Tools"),
    *("lib/pkgconfig", "**/*.pdb", "**/*.a", "**/__pycache__"),
)
_UNUSED_IN_LIBRARY = ("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "venv", "config-*")
_UNUSED_IN_SITE = (
    *(".lock", "bin", "etc", "share", "**/tests", "**/*.lib", "**/*.a", "**/*.pxd", "**/*.pyx"),
    *("*/include", "numpy/_core/include", "streamlit/.agents", "pydeck/nbextension"),
)


def build(system: System, scratch: Path, destination: Path) -> Path:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    folder = scratch / f"predimp-{version}"
    python = folder / "python"
    site = python / system.library / "site-packages"

    records = fetch_python(system, scratch / "conda")
    for record in records:
        shutil.copytree(record["extracted_package_dir"], python, symlinks=True, dirs_exist_ok=True)
    if system is WINDOWS:
        # Beside python.exe, Windows takes these before any other program's on the PATH.
        for library in python.glob("Library/bin/*.dll"):
            library.replace(python / library.name)
    remove(python, _UNUSED_IN_PYTHON)
    remove(site.parent, _UNUSED_IN_LIBRARY)
    install_libraries(system, site, scratch / "wheel")
    remove(site, _UNUSED_IN_SITE)

    packages = [*licences.of_python(records), *licences.of_libraries(site)]
    licences.write_licences(packages, folder / "licences")
    write_launcher(system, folder)
    if system is WINDOWS:
        check_paths(folder)
    archive = scratch / f"{folder.name}-{system.label}.zip"
    write_zip(folder, archive)
    destination.mkdir(exist_ok=True)
    return Path(shutil.move(archive, destination / archive.name))


def remove(folder: Path, patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        for path in list(folder.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def write_launcher(system: System, folder: Path) -> None:
    """And the read-me. cmd.exe can miss a label unless the lines end in its own way."""
    for source in (HERE / system.name).iterdir():
        target = folder / source.name
        target.write_text(source.read_text("ascii"), "ascii", newline=system.newline)
        shutil.copymode(source, target)


def check_paths(folder: Path) -> None:
    """The launcher counts on this to tell whether Windows can reach every file."""
    longest = max((str(path.relative_to(folder)) for path in folder.rglob("*")), key=len)
    if len(longest) > LONGEST_INNER_PATH:
        raise BundleError(f"{longest} has over {LONGEST_INNER_PATH} characters.")


def write_zip(folder: Path, archive: Path) -> None:
    paths = sorted(path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    with ZipFile(archive, "w", ZIP_DEFLATED, strict_timestamps=False) as zipped:
        for path in paths:
            name = path.relative_to(folder.parent).as_posix()
            if path.is_symlink():
                link = ZipInfo(name)
                link.external_attr = (stat.S_IFLNK | 0o755) << 16
                zipped.writestr(link, str(path.readlink()))
            else:
                zipped.write(path, name)
    if (size := archive.stat().st_size) > MOST_BYTES:
        raise BundleError(f"The zip has {size:,} bytes; the limit is {MOST_BYTES:,}.")

"""The bundler's logic, without its downloads; .ci/wine builds the real thing."""

import json
import os
import re
import stat
import subprocess
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement

from bundling import build, licences, packages
from bundling.__main__ import main
from bundling.packages import BundleError
from bundling.systems import MACOS, ROOT, SYSTEMS, WINDOWS

posix = pytest.mark.skipif(os.name == "nt", reason="This test needs a shell and symbolic links.")


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def test_the_lock_meets_every_requirement_and_has_each_packages_hash():
    lock = packages.LIBRARY_LOCK.read_text("utf-8")
    pinned = dict(re.findall(r"^(\S+)==(\S+).*\n +--hash=sha256:", lock, re.MULTILINE))
    assert len(pinned) == lock.count("==")
    for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            needed = Requirement(line)
            assert pinned[needed.name] in needed.specifier, "Run `python3 start.py bundle lock`."


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_python_is_refused_unless_it_is_the_locked_one(system, tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "run", lambda *_: "")
    for pin in system.python_lock.read_text("utf-8").splitlines()[1:]:
        record = dict(
            zip(("name", "version", "build", "sha256"), re.split("[= ]", pin), strict=True)
        )
        last = write(tmp_path / f"conda-meta/{record['name']}.json", json.dumps(record))
    assert "python" in [each["name"] for each in packages.fetch_python(system, tmp_path)]
    write(last, json.dumps(record | {"sha256": "0" * 64}))
    with pytest.raises(BundleError, match=f"differs.*{record['name']}"):
        packages.fetch_python(system, tmp_path)


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(SystemExit, match=r"needs micromamba\..*PATH"):
        main(["windows"])


def test_each_library_gets_its_licence_or_stops_the_build(tmp_path):
    about = "Name: {}\nVersion: 1.0\nLicense-Expression: {}\n"
    write(tmp_path / "own.dist-info/METADATA", about.format("own", "MIT"))
    write(tmp_path / "own.dist-info/licenses/vendored/terms.txt", "Its own words")
    write(tmp_path / "named.dist-info/METADATA", about.format("named", "Apache-2.0"))
    licences.write_licences(licences.of_libraries(tmp_path), folder := tmp_path / "out")
    assert b"Its own words" in (folder / "own-1.0.txt").read_bytes()
    assert b"Apache License" in (folder / "named-1.0.txt").read_bytes()
    write(tmp_path / "bare.dist-info/METADATA", about.format("bare", "MIT"))
    with pytest.raises(BundleError, match="bare has no licence"):
        licences.write_licences(licences.of_libraries(tmp_path), tmp_path / "again")


def test_a_zip_that_is_too_large_or_too_deep_is_refused(tmp_path, monkeypatch):
    write(tmp_path / "p" / ("x" * 20))
    monkeypatch.setattr(build, "MOST_BYTES", 10)
    with pytest.raises(BundleError, match="the limit is 10"):
        build.write_zip(tmp_path / "p", tmp_path / "p.zip")
    monkeypatch.setattr(build, "LONGEST_INNER_PATH", 19)
    with pytest.raises(BundleError, match="over 19 characters"):
        build.check_paths(tmp_path / "p")


def test_the_windows_launcher_has_windowss_line_ends(tmp_path):
    build.write_launcher(WINDOWS, tmp_path)
    script = (tmp_path / "predimp.cmd").read_bytes()
    assert script.count(b"\n") == script.count(b"\r\n") > 0


@posix
def test_the_macos_zip_keeps_links_and_runnable_files_and_says_that_it_is_untested(tmp_path):
    write(tmp_path / "p/python3.13")
    (tmp_path / "p/python3").symlink_to("python3.13")
    build.write_launcher(MACOS, tmp_path / "p")
    build.write_zip(tmp_path / "p", tmp_path / "p.zip")
    with ZipFile(tmp_path / "p.zip") as zipped:
        modes = {entry.filename: entry.external_attr >> 16 for entry in zipped.infolist()}
        assert stat.S_ISLNK(modes["p/python3"]) and zipped.read("p/python3") == b"python3.13"
        assert modes["p/predimp.command"] & stat.S_IXUSR
        assert b"UNTESTED" in zipped.read("p/Read me.txt")


@posix
def test_the_macos_launcher_passes_arguments_on_and_waits_after_a_failure(tmp_path):
    def run(*words):
        command = [folder / "predimp.command", *words]
        return subprocess.run(command, input="", capture_output=True, text=True).stdout

    (folder := tmp_path / "臨床 研究").mkdir()
    build.write_launcher(MACOS, folder)
    assert "Unzip predimp first" in run()
    write(folder / "python/bin/python3", '#!/bin/sh\nprintf "%s|" "$@"; exit 1').chmod(0o755)
    assert run("compare", "a b.csv") == "-I|-m|predimp_core|compare|a b.csv|"
    assert re.search(r"desktop\|.*has stopped.*Press Return", run(), re.DOTALL)

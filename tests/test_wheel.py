"""The built wheel, installed outside the checkout."""

import json
import os
import subprocess
import sys
from zipfile import ZipFile

import pytest
from browsing import ROOT, Visitor, running_server
from hatchling.builders.wheel import WheelBuilder

from predimp_core import compare
from predimp_core.data.samples import SAMPLES


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--target", folder / "site", wheel], check=True)
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    return wheel, folder / "site/bin/predimp", {"cwd": folder, "env": environment}


def test_the_wheel_holds_one_package_and_no_data_but_the_samples(installed):
    with ZipFile(installed[0]) as wheel:
        names = wheel.namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"predimp_core"}
    tables = {name.rpartition("/")[2] for name in names if name.endswith(".csv")}
    assert tables == {sample.path.name for sample in SAMPLES}
    licences = {name.rpartition("/")[2] for name in names if "dist-info/licenses" in name}
    assert {"LICENSE", "GPL-3.txt", "LGPL-2.1.txt", "Apache-2.0.txt"} <= licences


def test_the_installed_command_compares_and_writes_a_report(installed):
    _, program, surroundings = installed
    file = ROOT / "tests/messy/base.csv"
    words = ["compare", file, "--outcome", "died", "--new", "egfr", "--json", "--report", "r.html"]
    found = json.loads(subprocess.check_output([program, *words], **surroundings))
    assert found == compare(file, "died", new=["egfr"]).to_dict()
    assert "egfr" in (surroundings["cwd"] / "r.html").read_text(encoding="utf-8")


def test_the_installed_command_serves_a_sample_and_a_lesson(installed, browser):
    _, program, surroundings = installed
    sample = next(each for each in SAMPLES if each.key == "asah")
    with running_server([program], **surroundings) as server:
        visitor = Visitor(browser, server.url)
        visitor.open()
        visitor.click(sample.title)
        visitor.page.get_by_text(
            compare(sample.path, **sample.settings).conclusion.headline
        ).wait_for()
        visitor.open("lesson_separation")
        assert "Firth" in visitor.text()
        visitor.leave()
    assert visitor.outside_requests == []

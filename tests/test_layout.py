"""Imports point one way."""

import ast
import re
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

from predimp_core.outcomes.kinds import KINDS

PACKAGE = Path(__file__).parents[1] / "predimp_core"
LAYERS = [
    *("errors", "stopping", "arrays", "running", "memo", "groups", "limits", "text"),
    *("data", "files", "patients", "design", "imputation"),
    *("models", "indices", "curves", "outcomes", "resampling", "comparison", "analysis"),
    *("simulation", "figures", "report", "lessons", "api", "__init__"),
    *("ui", "command", "cli", "__main__"),
]
SHOWING = ("figures", "report", "lessons", "ui", "command", "pages")


def imports():
    for path in PACKAGE.rglob("*.py"):
        layer = Path(path.relative_to(PACKAGE).parts[0]).stem
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = node.module.split(".")
                for alias in node.names:
                    inner = [*module, alias.name]
                    is_module = PACKAGE.parent.joinpath(*inner).with_suffix(".py").exists()
                    yield path, layer, inner if is_module else module
            elif isinstance(node, ast.Import):
                yield from ((path, layer, alias.name.split(".")) for alias in node.names)


def test_each_layer_imports_only_those_above_it():
    wrong = [
        (path.name, module)
        for path, layer, (package, *module) in imports()
        if package == PACKAGE.name and LAYERS.index([*module, "__init__"][0]) > LAYERS.index(layer)
    ]
    assert wrong == []


def test_only_the_dashboard_and_its_launcher_import_streamlit():
    users = {(layer, path.name) for path, layer, module in imports() if module[0] == "streamlit"}
    assert {user for user in users if user[0] != "ui"} == {("command", "launch.py")}


def test_no_modules_import_each_other_in_a_circle():
    needs = {}
    for path, _, (package, *module) in imports():
        if package == PACKAGE.name:
            own = path.relative_to(PACKAGE).with_suffix("").parts
            needs.setdefault(own, set()).add(tuple(module))
    assert len(list(TopologicalSorter(needs).static_order())) > 100


def lines_matching(pattern, folders):
    return [
        f"{path.name}: {line.strip()}"
        for folder in folders
        for path in (PACKAGE.parent if folder == "pages" else PACKAGE).glob(f"{folder}/**/*.py")
        for line in path.read_text(encoding="utf-8").splitlines()
        if re.search(pattern, line) and not line.startswith("from ")
    ]


def test_what_shows_a_result_reads_neither_its_study_nor_its_experiment():
    assert lines_matching(r"result\.(study|experiment)\b", SHOWING) == []


def test_hardly_any_code_asks_which_kind_of_outcome_it_has():
    names = "|".join(kind.__name__ for kind in KINDS.values())
    asking = rf"isinstance\(.*\b({names})\b|\b({names})\.kind|\.multicategory\b|is DEFAULT_KIND"
    assert len(lines_matching(asking, {*LAYERS, "pages"} - {"outcomes"})) <= 5


def test_every_import_path_in_the_released_docs_works():
    released = {
        "": "compare Settings Result PredimpError Cancelled screen simulate equation fitted_shape",
        ".analysis.calibration": "calibration",
        ".analysis.clinical": "decision_curves classification reclassification power_curve",
        ".analysis.instability": "prediction_instability",
        ".analysis.patient_risks": "patient_risks",
        ".analysis.settings_file": "load_settings python_lines save_settings",
        ".analysis.subgroups": "subgroups",
        ".data.samples": "SAMPLES",
        ".figures.forecasts": "roc_panel calibration_chart",
        ".figures.models": "shape_chart methods_chart screening_chart",
        ".report": "archive build_report exhibits figure table write_report",
        ".resampling.cluster": "Cluster",
    }
    for path, names in released.items():
        assert set(names.split()) <= set(dir(import_module(PACKAGE.name + path)))

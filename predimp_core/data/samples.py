"""The data sets that come with predimp, each with a question and the settings that answer it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Run it with ``compare(sample.path, **sample.settings)``. `shows` says why it is here."""

    key: str
    title: str
    question: str
    shows: str
    credit: str
    licence: str
    settings: Mapping[str, Any]

    @property
    def path(self) -> Path:
        return APP_ROOT / "sample_data" / f"{self.key}.csv"


def _adding(markers: list[str], to: list[str]) -> dict[str, list[str]]:
    return {"old": to, "new": [*to, *markers]}


SAMPLES = (
    Sample(
        key="rotterdam",
        title="Breast cancer",
        question="Does the oestrogen receptor improve prediction of death within five years?",
        shows="2,982 patients, follow-up",
        credit="Rotterdam tumour bank; Royston and Altman, BMC Med Res Methodol 2013;13:33. "
        "From the R package survival.",
        licence="LGPL (version 2 or later)",
        settings={
            "outcome": "Died",
            "event": "Yes",
            "time": "Years of follow-up",
            "horizon": 5.0,
            **_adding(
                ["Oestrogen receptor"],
                to=[
                    *("Age", "Postmenopausal", "Tumour size", "Grade", "Positive nodes"),
                    *("Hormone therapy", "Chemotherapy"),
                ],
            ),
            "categorical": {"Tumour size": "0 to 20 mm", "Grade": "2"},
        },
    ),
    Sample(
        key="trace",
        title="Myocardial infarction",
        question="Does the wall motion index improve prediction of death within five years?",
        shows="1,878 patients, follow-up",
        credit="TRACE study group; Jensen et al., Eur Heart J 1997;18:919. "
        "From the R package mets.",
        licence="Apache 2.0",
        settings={
            "outcome": "Died",
            "event": "Yes",
            "time": "Years of follow-up",
            "horizon": 5.0,
            **_adding(
                ["Wall motion index"],
                to=["Age", "Sex", "Diabetes", "Heart failure", "Ventricular fibrillation"],
            ),
        },
    ),
    Sample(
        key="mgus",
        title="Monoclonal gammopathy",
        question="Does the size of the M spike improve prediction of progression within 20 years, "
        "when most patients die first?",
        shows="1,373 patients, competing risks",
        credit="Mayo Clinic; Kyle et al., N Engl J Med 2002;346:564. From the R package survival.",
        licence="LGPL (version 2 or later)",
        settings={
            "outcome": "First event",
            "event": "Progression",
            "competing": ["Death"],
            "censored": ["Still event-free"],
            "time": "Months of follow-up",
            "horizon": 20.0,
            "horizon_unit": "years",
            **_adding(["M spike"], to=["Age", "Sex"]),
        },
    ),
    Sample(
        key="pbc",
        title="Primary biliary cholangitis",
        question="Does urine copper improve prediction of death within five years?",
        shows="418 patients, a quarter with missing values",
        credit="Mayo Clinic; Dickson et al., Hepatology 1989;10:1. From the R package survival.",
        licence="LGPL (version 2 or later)",
        settings={
            "outcome": "Status",
            "event": "Died",
            "competing": ["Transplant"],
            "censored": ["Alive"],
            "time": "Years of follow-up",
            "horizon": 5.0,
            **_adding(
                ["Urine copper"], to=["Age", "Oedema", "Bilirubin", "Albumin", "Prothrombin time"]
            ),
            "categorical": {"Oedema": "None"},
        },
    ),
    Sample(
        key="pbc_visits",
        title="Markers measured again",
        question="Two years after enrolment, do the latest bilirubin and albumin add to the first "
        "in predicting death within five more years?",
        shows="278 patients, a row for each visit",
        credit="Mayo Clinic; Murtaugh et al., Hepatology 1994;20:126. From the R package survival.",
        licence="LGPL (version 2 or later)",
        settings={
            "outcome": "Status",
            "event": "Died",
            "competing": ["Transplant"],
            "censored": ["Alive"],
            "time": "Days of follow-up",
            "horizon": 5.0,
            "horizon_unit": "years",
            "join_rows": "Patient",
            "join_order": "Day of visit",
            "landmark": 730.0,
            "derive": {
                "First bilirubin": "earliest(Bilirubin)",
                "First albumin": "earliest(Albumin)",
            },
            **_adding(
                ["Bilirubin", "Albumin"],
                to=["Age at enrolment", "First bilirubin", "First albumin"],
            ),
        },
    ),
    Sample(
        key="asah",
        title="Subarachnoid haemorrhage",
        question="Do the blood markers S100B and NDKA improve prediction of a poor outcome?",
        shows="113 patients, yes/no",
        credit="Turck et al., Intensive Care Med 2010;36:107. From the R package pROC.",
        licence="GPL (version 3 or later)",
        settings={
            "outcome": "Outcome",
            "event": "Poor",
            **_adding(["S100B", "NDKA"], to=["Age", "WFNS grade"]),
        },
    ),
    Sample(
        key="endometrial",
        title="Endometrial cancer",
        question="Does neovascularisation improve prediction of a high histological grade?",
        shows="79 patients, yes/no, with separation",
        credit="E. Asseryanis; Heinze and Schemper, Stat Med 2002;21:2409. "
        "From the R package brglm2.",
        licence="GPL (version 3)",
        settings={
            "outcome": "Histological grade",
            "event": "High",
            **_adding(["Neovascularisation"], to=["Pulsatility index", "Endometrium height"]),
        },
    ),
    Sample(
        key="liver_enzymes",
        title="Chronic liver disease",
        question="Does the enzyme GLDH help ALT to tell three liver diseases apart?",
        shows="161 patients, three classes",
        credit="Plomteux, Clin Chem 1980;26:1897; Albert and Harris (1984). "
        "From the R package brglm2.",
        licence="GPL (version 3)",
        settings={
            "outcome": "Diagnosis",
            "multicategory": True,
            **_adding(["GLDH"], to=["ALT"]),
            "categorical": {"Diagnosis": "Persistent hepatitis"},
        },
    ),
    Sample(
        key="cholangitis",
        title="Stage of liver damage",
        question="Does the platelet count improve prediction of the stage found at liver biopsy?",
        shows="412 patients, ordered scale",
        credit="Mayo Clinic; Therneau and Grambsch (2000). From the R package survival.",
        licence="LGPL (version 2 or later)",
        settings={
            "outcome": "Stage",
            "ordinal": True,
            **_adding(["Platelets"], to=["Age", "Bilirubin", "Albumin", "Prothrombin time"]),
            "units": {"Age": 10.0, "Platelets": 100.0},
        },
    ),
    Sample(
        key="simulated_useless_marker",
        title="A useless marker (simulated)",
        question="What does the answer look like when the marker is pure noise?",
        shows="600 simulated patients, yes/no",
        credit="Simulated by sample_data/make_simulated.py. These are not real patients.",
        licence="Free to use",
        settings={
            "outcome": "Event",
            "event": "Yes",
            **_adding(["Useless marker"], to=["Age", "Smoker", "Systolic pressure"]),
        },
    ),
)

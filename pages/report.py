"""Everything to take away."""

from functools import partial

import streamlit as st

from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.settings_file import python_lines, save_settings
from predimp_core.report.document import build_report
from predimp_core.report.downloads import archive, csv_bytes
from predimp_core.report.findings import results_paragraphs
from predimp_core.report.prose import methods_paragraphs
from predimp_core.report.references import Citations
from predimp_core.ui.display import download, lazy_fold
from predimp_core.ui.navigation import guard_deep_link
from predimp_core.ui.result.authors import ask_the_author
from predimp_core.ui.result.exhibits import computed
from predimp_core.ui.result.sensitivity import CHECKING_COST
from predimp_core.ui.result.summary import describe_study, recall_unsettled
from predimp_core.ui.running import required_result
from predimp_core.ui.text import caption, paragraph
from predimp_core.ui.workspace import is_large

guard_deep_link()
st.title("Report and downloads")
result = required_result()
describe_study(result)
recall_unsettled(result)

with st.expander("Describe your study: the outcome, setting, eligibility, assay and units"):
    ask_the_author(result)

report, numbers, repeat = st.columns(3, border=True)
with numbers:
    st.subheader("The numbers")
    download("Indices (CSV)", lambda: csv_bytes(result.to_frame()), "all_indices.csv")
    download("Patients' risks (CSV)", lambda: csv_bytes(patient_risks(result)), "patient_risks.csv")
    download("Everything (ZIP)", lambda: archive(result), "predimp_results.zip")
    caption("The last two hold a row for each patient. Treat them as you treat your data.")
with repeat:
    st.subheader("To repeat it")
    download("Settings file", lambda: save_settings(result), "predimp_settings.json")
    download("Python script", lambda: python_lines(result), "analysis.py")
    caption("Load the settings file under Set up, beside the same data, for the same numbers.")
with report:
    st.subheader("The report")
    # A browser gives up on a slow download, so a large study's long work is done here first.
    if is_large(result.scored.table, result.settings, CHECKING_COST):
        computed("report", partial(build_report, result))
    download("Word report", lambda: build_report(result).docx(), "report.docx", primary=True)
    download("HTML report", lambda: build_report(result).html(), "report.html")
    caption("A short main text and a supplement, with your thresholds, subgroups and checks.")

lazy_fold("The Python lines", "python_open", lambda: st.code(python_lines(result), wrap_lines=True))

cite = Citations()
st.header("Methods")
for text in methods_paragraphs(result, cite):
    paragraph(text)
st.header("Results")
with st.container():
    for text in computed("prose", lambda _: results_paragraphs(result)) or ():
        paragraph(text)
with st.expander("References"):
    for number, work in enumerate(cite.works, 1):
        caption(f"{number}. {work}")

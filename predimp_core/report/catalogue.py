"""Every figure and table of a result. The page, the report and the downloads all read this list."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from predimp_core.analysis.centres import can_leave_centres_out
from predimp_core.analysis.cut_off import split_markers
from predimp_core.analysis.instability import has_refits
from predimp_core.analysis.landmarks import has_landmarks
from predimp_core.analysis.marker_effects import marker_effects, reported_markers
from predimp_core.analysis.published_score import supplied_scale
from predimp_core.analysis.robustness import Robustness, has_checks, robustness
from predimp_core.analysis.screening import screening_of
from predimp_core.analysis.shifted_interval import has_shifted_intervals
from predimp_core.analysis.side_by_side import has_rivals
from predimp_core.analysis.two_stage import has_a_band
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.errors import PredimpError
from predimp_core.figures import (
    centres,
    checks,
    estimates,
    follow_up,
    landmarks,
    missing,
    models,
    performance,
    risk_spread,
)
from predimp_core.figures.chart import Chart
from predimp_core.figures.cut_off import action_figure
from predimp_core.figures.flow import flow_diagram
from predimp_core.figures.two_stage import two_stage_figure
from predimp_core.report import (
    choice_tables,
    clinical_tables,
    flow,
    follow_up_tables,
    forms,
    group_tables,
    main_tables,
    missing_tables,
    sampling,
    tables,
)
from predimp_core.report.names import paper_style
from predimp_core.report.table import TextTable
from predimp_core.report.two_stage_table import two_stage_table
from predimp_core.text.phrases import named, quoted

SECTIONS = {
    "patients": "Patients",
    "indices": "Gain in prediction",
    "risks": "Discrimination",
    "calibration": "Calibration",
    "clinical": "Clinical use",
    "subgroups": "Subgroups",
    "centres": "Centres",
    "models": "The models",
    "checks": "Other choices",
    "attack": "A check with a fake marker",
}

Build = Callable[[Result], Chart | TextTable]

_OF_ABSOLUTE_RISKS = frozenset(
    {
        "distribution",
        "risk_change",
        "calibration",
        "calibration_numbers",
        "instability",
        "decision",
        "score",
    }
)


@dataclass(frozen=True)
class Exhibit:
    """`build` gives a `Chart` or a `TextTable`, whose own title and caption fit the result.

    `guide` says in a line how to read it. `build` may still raise a `PredimpError`, as for a
    subgroup column with too many groups. One that is not `printed` repeats what the report says
    elsewhere, or is seldom asked for; the page and the archive still have it.
    """

    key: str
    section: str
    kind: Literal["figure", "table"]
    title: str
    guide: str
    build: Build
    condition: Callable[[Result], bool] = lambda result: True
    needs: Needs | None = None
    printed: Callable[[Result], bool] = lambda result: True

    def applies(self, result: Result) -> bool:
        if self.key in _OF_ABSOLUTE_RISKS and not result.has_risks:
            return False
        return (self.needs is None or result.offers(self.needs)) and self.condition(result)


def _never(result: Result) -> bool:
    return False


def _has_a_flow(result: Result) -> bool:
    return result.validated or result.development.patients.rows_in_file != result.n


def _is_imputed(result: Result) -> bool:
    return result.imputations > 0


def _has_subgroup(result: Result) -> bool:
    return result.settings.subgroup is not None


def _has_categories(result: Result) -> bool:
    return bool(result.settings.cutoffs or result.settings.thresholds)


def _has_numbers(result: Result) -> bool:
    designs = (fitted.design for fitted in result.models.values())
    return any(not coding.levels for design in designs for coding in design.codings.values())


def with_its_cut(build: Build) -> Build:
    """An exhibit of yes/no risks, which an ordered outcome has at the chosen cut of its scale."""

    def named_for_the_cut(result: Result) -> Chart | TextTable:
        built = build(cut := at_cut(result))
        if cut is result:
            return built
        return replace(built, title=f"{built.title}, for {cut.outcome.subject}")

    return named_for_the_cut


def _for_the_band(build: Build) -> Build:
    def checked(result: Result) -> Chart | TextTable:
        if result.settings.test_between is None:
            raise PredimpError('Give "test_between": the band of old risks in which to test.')
        return with_its_cut(build)(result)

    return checked


def _checks(result: Result) -> Robustness:
    if not (found := robustness(result)).checks:
        raise PredimpError("No other choice applies to this analysis.")
    return found


def _candidates_table(result: Result) -> TextTable:
    if (found := screening_of(result)) is None:
        raise PredimpError("No other candidate markers were tried beside this result.")
    return group_tables.screening_table(found)


def _attack_figure(result: Result) -> Chart:
    attack = result.attack()
    chart = estimates.attack_chart(attack)
    return replace(chart, caption=f"{attack.caption} {chart.caption}")


# fmt: off
EXHIBITS = {each.key: each for each in (
    Exhibit("flow_diagram", "patients", "figure", "Flow of patients",
            "From the rows of the data to the patients who were analysed.",
            lambda result: flow_diagram(result, paper_style(result)), printed=_has_a_flow),
    Exhibit("flow", "patients", "table", "Patient flow",
            "Who was analysed, and who was left out and why.",
            flow.flow_table, printed=_never),
    Exhibit("baseline", "patients", "table", "Patients by outcome",
            "Check that these patients resemble those that the model is meant for.",
            group_tables.baseline_table),
    Exhibit("validation_baseline", "patients", "table", "Validation patients by outcome",
            "The more these differ from the development patients, the harder the test.",
            group_tables.validation_baseline_table, lambda result: result.validated),
    Exhibit("missing", "patients", "table", "Missing values",
            "The more is missing, the more the result leans on the imputation.",
            missing_tables.missing_table, _is_imputed, printed=_never),
    Exhibit("incomplete", "patients", "table", "Complete and incomplete patients",
            "If they differ, dropping the incomplete ones would have changed the population.",
            missing_tables.incomplete_table, _is_imputed),
    Exhibit("imputed", "patients", "figure", "Recorded and imputed values",
            "They should differ only as far as the patients who lack a value differ from the rest.",
            missing.imputed_figure, _is_imputed, printed=_never),
    Exhibit("complete_rows", "patients", "table", "With and without imputation",
            "Similar gains mean that the answer does not hang on how gaps were handled.",
            missing_tables.complete_rows_table, _is_imputed, printed=_never),
    Exhibit("summary", "indices", "table", "The two models and the gain",
            "A positive gain favours the new model.",
            main_tables.summary_table),
    Exhibit("indices", "indices", "table", "All indices",
            "An interval wholly above zero is evidence of a gain on that index.",
            tables.indices_table),
    Exhibit("index_plot", "indices", "figure", "Indices with their intervals",
            "Marks to the right of zero favour the new model.",
            estimates.indices_chart, printed=_never),
    Exhibit("shifted", "indices", "table", "The location-shifted interval",
            "Both intervals come from the same resamples.",
            main_tables.shifted_table, has_shifted_intervals),
    Exhibit("performance", "indices", "table", "Performance of each model",
            "The gains are the differences between these values.",
            tables.performance_table, printed=_never),
    Exhibit("tests", "indices", "table", "Tests",
            "A small p speaks against chance; it does not say that the gain is large.",
            tables.tests_table, lambda result: bool(result.nested_test or result.delong),
            printed=_never),
    Exhibit("cut_plot", "indices", "figure", "Gain at each cut of the scale",
            "A marker may help more at one end of the scale than at the other.",
            models.cuts_figure, needs=Needs.ORDER, printed=_never),
    Exhibit("cuts", "indices", "table", "Gain at each cut, in numbers",
            "Positive values favour the new model.",
            group_tables.cuts_table, needs=Needs.ORDER),
    Exhibit("power_idi", "indices", "figure", "Power-IDI across β",
            "If the curve stays on one side of zero, the choice of β does not matter.",
            performance.power_figure, needs=Needs.RISK, printed=_never),
    Exhibit("gain_over_time", "indices", "figure", "The gain over time",
            "Where a band lies wholly above zero, there is evidence of a gain at that horizon.",
            follow_up.gain_over_time_figure, lambda result: bool(result.models), Needs.FOLLOW_UP),
    Exhibit("landmarks", "indices", "figure", "The gain at several landmarks",
            "Where a band lies wholly above zero, there is evidence of a gain from that time.",
            landmarks.landmarks_figure, has_landmarks),
    Exhibit("roc", "risks", "figure", "ROC curves",
            "The closer a curve comes to the top left corner, the better the model ranks patients.",
            with_its_cut(performance.roc_figure)),
    Exhibit("distribution", "risks", "figure", "Predicted risks by outcome",
            "A better model gives higher risks of an outcome to those who have it, and lower "
            "risks to the rest.",
            with_its_cut(performance.distribution_figure), printed=_never),
    Exhibit("risk_change", "risks", "figure", "Old risk against new risk",
            "Above the diagonal, the new model has raised the patient's risk.",
            with_its_cut(performance.risk_change_figure), printed=_never),
    Exhibit("kaplan_meier", "risks", "figure", "Observed risk over time",
            "The further apart the curves, the better the model tells patients apart.",
            follow_up.kaplan_meier_figure, needs=Needs.FOLLOW_UP),
    Exhibit("follow_up", "risks", "table", "Follow-up to the horizon",
            "The more patients are censored, the more the results rest on the weighting.",
            follow_up_tables.follow_up_table, needs=Needs.FOLLOW_UP, printed=_never),
    Exhibit("concordance", "risks", "table", "Concordance",
            "The chance that, of two patients, the first to have the event had the higher risk.",
            follow_up_tables.concordance_table, needs=Needs.FOLLOW_UP, printed=_never),
    Exhibit("calibration", "calibration", "figure", "Calibration",
            "On the diagonal, predicted risks come true; below it, they are too high.",
            with_its_cut(risk_spread.calibration_with_spread)),
    Exhibit("calibration_numbers", "calibration", "table", "Calibration in numbers",
            "A slope below 1 means that risks are too extreme; an intercept below 0, too high.",
            with_its_cut(clinical_tables.calibration_table),
            printed=lambda result: not result.offers(Needs.RISK)),
    Exhibit("score", "calibration", "table", "The published score",
            "What recalibration alone does for the score, and what the marker then adds.",
            sampling.score_table, lambda result: supplied_scale(result) is not None),
    Exhibit("instability", "calibration", "figure", "Prediction instability",
            "The wider the cloud, the more a patient's risk would change with another sample.",
            with_its_cut(performance.instability_figure), has_refits, Needs.RISK, _never),
    Exhibit("per_thousand", "clinical", "table", "What changes for 1,000 patients",
            "Everybody at or above the threshold is treated.",
            with_its_cut(clinical_tables.decisions_table),
            lambda result: bool(result.settings.thresholds), printed=_never),
    Exhibit("decision", "clinical", "figure", "Decision curves",
            "At the risk from which you would act, the highest curve is the best strategy.",
            with_its_cut(performance.decision_figure), needs=Needs.RISK),
    Exhibit("classification", "clinical", "table", "Classification at the chosen thresholds",
            "What would happen if everybody at or above the threshold were treated.",
            with_its_cut(clinical_tables.classification_table),
            lambda result: bool(result.settings.thresholds)),
    Exhibit("reclassification", "clinical", "table", "Reclassification",
            "Off the diagonal, the new model puts patients in another risk category.",
            with_its_cut(clinical_tables.reclassification_table), _has_categories),
    Exhibit("cut_off", "clinical", "table", "The cut-off",
            "How well the marker alone, called high or low, finds the events.",
            choice_tables.cut_off_table, lambda result: bool(split_markers(result))),
    Exhibit("action_values", "clinical", "figure", "The marker value at which to act",
            "The steeper the dots, the less one cut-off suits every patient.",
            action_figure, lambda result: bool(split_markers(result)) and result.has_risks),
    Exhibit("two_stage", "clinical", "table", "Testing in two stages",
            "The marker is measured only where the old risk lies in a band.",
            _for_the_band(two_stage_table), has_a_band, Needs.RISK),
    Exhibit("two_stage_plot", "clinical", "figure", "Whom to test",
            "Where the curve flattens, testing more patients adds little.",
            _for_the_band(two_stage_figure), has_a_band, Needs.RISK),
    Exhibit("subgroup_plot", "subgroups", "figure", "Gain by subgroup",
            "Look for a group whose interval lies far from the overall gain.",
            models.subgroups_figure, _has_subgroup, printed=_never),
    Exhibit("subgroups", "subgroups", "table", "Subgroups in numbers",
            "Positive values favour the new model.",
            group_tables.subgroups_table, _has_subgroup),
    Exhibit("centre_plot", "centres", "figure", "Each centre, left out in turn",
            "If the last interval lies above zero, the gain should hold in a new centre.",
            centres.centres_figure, can_leave_centres_out),
    Exhibit("centres", "centres", "table", "Centres in numbers",
            "An intercept far from 0 means that the centre needs a baseline of its own.",
            sampling.centres_table, can_leave_centres_out),
    Exhibit("marker_effects", "models", "table", "Each marker's effect",
            "The nearer to 1 that adjustment brings a ratio, the more the old model knew already.",
            main_tables.marker_table, lambda result: bool(reported_markers(result)),
            printed=lambda result: len(marker_effects(result)) > main_tables.EFFECTS_IN_WORDS),
    Exhibit("coefficients", "models", "table", "Effect of each covariate",
            "A ratio above 1 goes with a higher risk, the other covariates being equal.",
            tables.coefficients_table, needs=Needs.FITTING),
    Exhibit("forest", "models", "figure", "Forest plot",
            "To the right of 1, a term goes with a higher risk.",
            estimates.forest_chart, lambda result: bool(estimates.ratio_rows(result)),
            printed=_never),
    Exhibit("shapes", "models", "figure", "Fitted shapes",
            "How risk changes along a covariate that has a spline.",
            models.shapes_figure, lambda result: bool(models.splines_of(result))),
    Exhibit("forms", "models", "table", "How the numbers entered the models",
            "Each form is the same in both models.",
            forms.forms_table, _has_numbers, printed=_never),
    Exhibit("robustness_plot", "checks", "figure", "The gain under other choices",
            "A sound gain stays about the same from row to row.",
            lambda result: checks.robustness_chart(_checks(result)), has_checks, printed=_never),
    Exhibit("robustness", "checks", "table", "The checks in numbers",
            "None of these replaces the analysis itself.",
            lambda result: main_tables.robustness_table(_checks(result)), has_checks),
    Exhibit("wins", "checks", "table", "How often each candidate won",
            "A winner that seldom wins may well lose in the next study.",
            choice_tables.wins_table, choice_tables.has_wins),
    Exhibit("side_by_side", "checks", "table", "The candidates side by side",
            "Positive values favour the marker.",
            choice_tables.side_by_side_table, has_rivals),
    Exhibit("candidates", "checks", "table", "Candidate markers",
            "Each was added in turn to the old model.",
            _candidates_table, lambda result: screening_of(result) is not None),
    Exhibit("attack", "attack", "figure", "Fake marker beside the real one",
            "The fake marker only pushes the old risks away from their mean: see which indices "
            "reward it.",
            _attack_figure, printed=_never),
)}
# fmt: on


def exhibits(result: Result, section: str | None = None) -> list[Exhibit]:
    """Those that apply to this result, in the order of the report."""
    chosen = (each for each in EXHIBITS.values() if section in (None, each.section))
    return [each for each in chosen if each.applies(result)]


def figure(result: Result, key: str) -> Chart:
    chart = _exhibit(key, "figure").build(result)
    assert isinstance(chart, Chart)
    return chart


def table(result: Result, key: str) -> TextTable:
    built = _exhibit(key, "table").build(result)
    assert isinstance(built, TextTable)
    return built


def _exhibit(key: str, kind: str) -> Exhibit:
    keys = [each.key for each in EXHIBITS.values() if each.kind == kind]
    if key not in keys:
        raise PredimpError(f"There is no {kind} {quoted(key)}. Choose {named(keys, 20, 'or')}.")
    return EXHIBITS[key]

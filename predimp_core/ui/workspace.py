"""One visitor's data, choices and result. Nothing here is shared with another visitor."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from predimp_core.comparison.compare import compare
from predimp_core.comparison.report_options import ReportOptions
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.data.options import ReadOptions
from predimp_core.data.samples import Sample
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError, Remedy
from predimp_core.files.reading import Upload
from predimp_core.resampling.tasks import Progress
from predimp_core.ui.carrying import carried_over
from predimp_core.ui.choices import Choices
from predimp_core.ui.faults import explained
from predimp_core.ui.jobs import Job, forget
from predimp_core.ui.text import notice
from predimp_core.ui.visit import visit

# These are chosen beside the result, and refit nothing.
RESCORING = ("thresholds", "cutoffs", "betas")
_VIEW_ONLY = (*RESCORING, "subgroup", "cut", *ReportOptions.model_fields)
_LARGE_WORK = 2e9  # patients x covariates x resamples: about a minute


class Order(NamedTuple):
    """Everything that a result was computed from."""

    upload: Upload
    second: Upload | None
    settings: Settings

    def carry_out(self, table: Table | None, progress: Progress) -> tuple["Order", Result]:
        """`table` saves reading the upload again."""
        data = table or self.upload
        return self, compare(
            data, settings=self.settings, validation=self.second, progress=progress
        )

    def without_views(self) -> "Order":
        return self._replace(settings=self.settings.changed(**dict.fromkeys(_VIEW_ONLY)))


class _SetAside(NamedTuple):
    """The choices before a file that did not fit them all, and what was `left` of them."""

    whole: Choices
    left: Choices


@dataclass
class Workspace:
    """`second` is the validation file. `views` are the values of controls that are no settings.
    `carried` says what did not fit the present file.

    A result stays until another replaces it, so that a failed or cancelled run loses nothing.
    """

    upload: Upload | None = None
    sample: Sample | None = None
    second: Upload | None = None
    choices: Choices = field(default_factory=Choices)
    views: dict[str, Any] = field(default_factory=dict)
    job: Job[tuple[Order, Result]] | None = None
    result: Result | None = None
    order: Order | None = None
    carried: str = ""
    _derived_from: Result | None = None
    _news: str = ""
    _problem: PredimpError | None = None
    _asked: object = None
    _read: tuple[ReadOptions, Table] | None = None
    _readings: dict[str | int, ReadOptions] = field(default_factory=dict)
    _unfitted: bool = False
    _set_aside: _SetAside | None = None

    @property
    def holds_data(self) -> bool:
        return any(each is not None for each in (self.upload, self.second, self.result))

    def open(self, upload: Upload) -> None:
        """The choices wait: the file may be a corrected copy, or may prove unreadable."""
        self.collect()
        self._news = "The comparison was stopped, because the data changed." if self.job else ""
        self.stop()
        self.choices = self.choices.read_as(self._reading_for(upload))
        if self.upload is None or upload.content != self.upload.content:
            self.choices.set("confirmed", None)  # it names a column, and not the values seen
        self.upload, self.sample, self._read, self._asked = upload, None, None, None
        self.carried, self._unfitted = "", True
        forget("data")

    def _reading_for(self, upload: Upload) -> ReadOptions:
        """A sheet or a header row belongs to one file, known again by its content or its name."""
        if (last := self.upload) is not None:
            self._readings |= dict.fromkeys((hash(last.content), last.name), self.choices.reading)
        known = self._readings.get(hash(upload.content)) or self._readings.get(upload.name)
        return known or ReadOptions()

    def open_sample(self, sample: Sample) -> None:
        self.open(Upload(sample.path.name, sample.path.read_bytes()))
        self.sample, self.second = sample, None
        self.take_choices(Choices.of(Settings.of(sample.settings)))
        self.run()

    def adopt(self, table: Table) -> None:
        """Take the file as it has been read, with those of the earlier choices that fit it.

        The others come back with a file or a reading that fits them, until more is chosen.
        """
        if table is self.table:
            return
        reading, aside = self.choices.reading, self._set_aside
        self._read, self._set_aside, self.carried = (reading, table), None, ""
        if aside is not None and aside.left.read_as(reading) == self.choices:
            self.choices, self._unfitted = aside.whole.read_as(reading), True
        if self._unfitted:
            whole, self._unfitted = self.choices, False
            self.choices, self.carried = carried_over(whole, table)
            if self.carried:
                self._set_aside = _SetAside(deepcopy(whole), deepcopy(self.choices))

    @property
    def table(self) -> Table | None:
        """The file as the present choices read it, if it has been read so."""
        return self._read[1] if self._read and self._read[0] == self.choices.reading else None

    def take_choices(self, choices: Choices) -> None:
        """Saved settings, which have been checked against the present file."""
        self.choices, self.carried, self._unfitted, self._set_aside = choices, "", False, None

    def current_order(self) -> Order:
        assert self.upload is not None
        other_sheet = self.choices.get("validation_sheet") is not None
        if self.choices.second_file and self.second is None and not other_sheet:
            raise PredimpError("Upload the file of validation patients, or validate another way.")
        second = self.second if self.choices.second_file else None
        if second is not None and second.content == self.upload.content and not other_sheet:
            raise PredimpError(
                "The validation file is the same as the one that the models are fitted to. Upload "
                "other patients under Advanced settings."
            )
        return Order(self.upload, second, self.choices.settings())

    def run(self) -> None:
        self.stop()
        self._problem, self._asked, self._news = None, self._inputs(), ""
        for asked in ("ranked", "checked"):
            self.views.pop(asked, None)
        try:
            order = self.current_order()
        except PredimpError as error:
            self._problem = explained(error)
            return
        large = self._read is not None and is_large(self._read[1], order.settings)
        self.job = Job(partial(order.carry_out, self.table), large=large)

    def _inputs(self) -> object:
        return self.upload, self.second, deepcopy(self.choices)

    @property
    def changed_since_run(self) -> bool:
        return self._asked != self._inputs()

    @property
    def problem(self) -> PredimpError | None:
        """What stopped the latest run, for as long as nothing has been changed."""
        return None if self._problem is None or self.changed_since_run else self._problem

    def dismiss_problem(self) -> None:
        self._problem = None

    def settle(self, remedy: Remedy) -> None:
        self.choices.apply(remedy)
        self.run()

    def stop(self) -> None:
        if self.job is not None:
            self.job.cancel()
        self.job = None

    def clear(self) -> None:
        self.stop()
        vars(self).update(vars(Workspace()))

    def collect(self) -> None:
        """Take in the outcome of a run that has ended."""
        job = self.job
        if job is None or not job.finished.is_set():
            return
        self.job, self._problem = None, job.error
        if job.value is not None:
            self.order, self.result = job.value
        if self.changed_since_run:
            ending = "ended without a result" if job.value is None else "finished: see Result"
            self._news = (
                f"The comparison that you started before your last change has {ending}. "
                "Compare again to use the settings as they are now."
            )

    def refresh_result(self) -> None:
        """Give the result the choices that refit nothing, and drop all work on an earlier one.

        So a job named "result/..." need not list any part of the result among its inputs.
        """
        if self.result is not None:
            self.result = _as_viewed(self.result, self.choices)
        if self.result is not self._derived_from:
            forget("result")
            self._derived_from = self.result

    @property
    def news(self) -> str:
        """How a change overtook the latest run, unless the result at hand is up to date."""
        return self._news if self.result is None or self.out_of_date else ""

    @property
    def out_of_date(self) -> bool:
        """Whether the data or the choices have changed since the result was computed."""
        if self.order is None:
            return False
        try:
            return self.current_order().without_views() != self.order.without_views()
        except PredimpError:
            return True


def _as_viewed(result: Result, choices: Choices) -> Result:
    chosen = {name: choices.get(name) for name in ReportOptions.model_fields}
    if (column := choices.get("subgroup")) is None or result.scored.table.matches(column):
        chosen["subgroup"] = column
    if (cut := choices.get("cut")) in result.outcome.cuts:
        chosen["cut"] = cut
    settings = result.settings.changed(**chosen)
    return result if settings == result.settings else replace(result, settings=settings)


def is_large(table: Table, settings: Settings, repeats: int = 1) -> bool:
    covariates = max(len(settings.old), len(settings.new), 1)
    return len(table.row_numbers) * covariates * settings.planned_resamples * repeats > _LARGE_WORK


def workspace() -> Workspace:
    return visit().its(Workspace)


def current_result() -> Result | None:
    """The visitor's latest finished comparison, if any. The page is told if it is out of date."""
    space = workspace()
    space.collect()
    space.refresh_result()
    warn_if_out_of_date()
    return space.result


def warn_if_out_of_date() -> bool:
    if out_of_date := workspace().out_of_date:
        notice("Your data or settings have changed since your result was made.", "caution")
    return out_of_date

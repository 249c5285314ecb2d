"""One visitor's data, choices and result. Nothing here is shared with another visitor."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import streamlit as st

from predimp_core.comparison.compare import compare
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.data.options import ColumnOptions, ReadOptions
from predimp_core.data.samples import Sample
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError, Remedy
from predimp_core.files.reading import Upload
from predimp_core.resampling.tasks import Progress
from predimp_core.ui.choices import Choices
from predimp_core.ui.jobs import Job, forget
from predimp_core.ui.visit import visit

# These are chosen beside the result, and refit nothing.
RESCORING = ("thresholds", "cutoffs", "betas")
_VIEW_ONLY = (*RESCORING, "subgroup")
_ABOUT_CELLS = ("missing", "detection_limit", "replace", "case_sensitive", "confirmed")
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


@dataclass
class Workspace:
    """`second` is the validation file. `problem` is what stopped the latest run. `ranked`
    is the set of candidate markers that the visitor has asked to have ranked.

    A result stays until another replaces it, so that a failed or cancelled run loses nothing.
    """

    upload: Upload | None = None
    sample: Sample | None = None
    second: Upload | None = None
    choices: Choices = field(default_factory=Choices)
    job: Job[tuple[Order, Result]] | None = None
    problem: PredimpError | None = None
    result: Result | None = None
    order: Order | None = None
    ranked: object = None
    _read: tuple[ReadOptions, Table] | None = None
    _chosen_for: str | None = None

    def open(self, upload: Upload) -> None:
        """The choices wait: the file may be a corrected copy, or may prove unreadable."""
        if self.upload is None or upload.name != self.upload.name:
            for name in ReadOptions.model_fields:
                self.choices.set(name, None)
        if self.upload is not None and self._chosen_for is None:
            self._chosen_for = self.upload.name
        self.stop()
        self.upload, self.sample, self.problem, self._read = upload, None, None, None
        forget("data")

    def open_sample(self, sample: Sample) -> None:
        self.open(Upload(sample.path.name, sample.path.read_bytes()))
        self.sample, self.second, self._chosen_for = sample, None, None
        self.choices = Choices.of(Settings.of(sample.settings))
        self.run()

    def adopt(self, table: Table) -> None:
        """Take the file as it has been read, and keep the earlier choices only if they fit it."""
        earlier, self._chosen_for = self._chosen_for, None
        self._read = self.choices.reading, table
        if earlier is None:
            return
        if not all(table.matches(name) for name in self.choices.columns):
            reading = self.choices.reading.model_dump(exclude_defaults=True)
            self.choices, self.second = Choices(reading), None
        # What was settled about one file's cells says nothing about another's.
        for name in ("confirmed",) if earlier == table.name else _ABOUT_CELLS:
            self.choices.set(name, None)
        for name in ColumnOptions.model_fields:
            entries = self.choices.get(name, ())
            if not all(table.matches(column) for column in entries):
                self.choices.set(name, None)

    @property
    def table(self) -> Table | None:
        """The file as the present choices read it, if it has been read so."""
        return self._read[1] if self._read and self._read[0] == self.choices.reading else None

    def take_choices(self, choices: Choices) -> None:
        """Saved settings, which have been checked against the present file."""
        self.choices, self.problem, self._chosen_for = choices, None, None

    def current_order(self) -> Order:
        assert self.upload is not None
        if self.choices.second_file and self.second is None:
            raise PredimpError("Upload the file of validation patients, or validate another way.")
        second = self.second if self.choices.second_file else None
        if second is not None and second.content == self.upload.content:
            raise PredimpError(
                "The validation file is the same as the one that the models are fitted to. Upload "
                "other patients under Advanced settings."
            )
        return Order(self.upload, second, self.choices.settings())

    def run(self) -> None:
        self.stop()
        self.problem = None
        try:
            order = self.current_order()
        except PredimpError as error:
            self.problem = error
            return
        large = self._read is not None and is_large(self._read[1], order.settings)
        self.job = Job(partial(order.carry_out, self.table), large=large)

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
        self.job, self.problem = None, job.error
        if job.value is not None:
            (self.order, self.result), self.ranked = job.value, None
            forget("result")

    @property
    def out_of_date(self) -> bool:
        """Whether the data or the choices have changed since the result was computed."""
        if self.order is None:
            return False
        try:
            return self.current_order().without_views() != self.order.without_views()
        except PredimpError:
            return True


def is_large(table: Table, settings: Settings, repeats: int = 1) -> bool:
    covariates = max(len(settings.old), len(settings.new), 1)
    return len(table.row_numbers) * covariates * settings.resamples * repeats > _LARGE_WORK


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        visit().on_departure.append(st.session_state.setdefault("workspace", Workspace()).clear)
    return st.session_state["workspace"]


def current_result() -> Result | None:
    """The visitor's latest finished comparison, if there is one."""
    workspace().collect()
    return workspace().result


def remove_everything() -> None:
    workspace().clear()
    for prefix in ("data", "result"):
        forget(prefix)

"""The fitting methods. Pages, reports and the command read this list and keep none of their own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from predimp_core.arrays import Array
from predimp_core.models.basis import Basis
from predimp_core.models.family import Family
from predimp_core.models.firth_ridge import FirthRidge
from predimp_core.models.flac import Flac
from predimp_core.models.flic import Flic
from predimp_core.models.logistic import Logistic
from predimp_core.models.mixed_precision import FIRTH
from predimp_core.models.model import Model
from predimp_core.models.regression import Regression
from predimp_core.models.shrinkage import Lasso, Ridge, Shrinkage, is_regular
from predimp_core.models.single_index import SingleIndex
from predimp_core.models.standardised import Standardised
from predimp_core.models.tuned_tau import Tunable, TunedTau
from predimp_core.patients.sampling import Sampling

Tau = float | Literal["tuned"]


class HasLikelihood(Protocol):
    @property
    def sampling(self) -> Sampling: ...

    def likelihood(self, basis: Basis) -> Family: ...


@dataclass(frozen=True)
class Request:
    """One model to fit.

    Attributes
    ----------
    matrix : ndarray, shape (n, p)
        The design in its own units, led by the intercept.
    added : boolean ndarray, shape (p,)
        The terms that the old model lacks; none, for the old model itself.
    penalty
        The ridge or lasso penalty, or None to tune it.
    designs
        Both models' matrices, where what suits one decides for the two.
    counted
        Each row stands for as many patients as it weighs.
    repeated
        A patient may have several rows, beyond their imputations.
    near
        A fit of the same terms to much the same data, to start from.
    """

    outcome: HasLikelihood
    matrix: Array
    added: Array
    tau: Tau = FIRTH
    penalty: float | None = None
    penalise_old: bool = False
    designs: Iterable[Array] = ()
    counted: bool = False
    repeated: bool = False
    near: Regression | None = None

    def family(self) -> Family:
        """The likelihood of the full data, on an orthonormal basis."""
        return self._on(Basis.orthonormal(self.matrix))

    def _on(self, basis: Basis) -> Family:
        return replace(self.outcome.likelihood(basis), clusters=self.outcome.sampling.clusters)

    def logistic(self) -> Logistic:
        family = self.family()
        assert isinstance(family, Logistic)
        return family

    def firth(self, kind: Callable[..., Tunable]) -> Model:
        if self.tau == "tuned":
            return TunedTau(self.logistic(), kind, self.counted)
        return kind(self.family(), self.tau, self.near)

    def firth_ridge(self) -> Model:
        if all(map(is_regular, list(self.designs) or [self.matrix])):
            return FirthRidge(self.logistic(), self.matrix, float(self.tau), self.penalty)
        return self.shrunk(Ridge, float(self.tau))

    def shrunk(self, kind: type[Shrinkage], tau: float = 0.0) -> Shrinkage:
        family = self._on(Standardised.of_design(self.matrix))
        assert isinstance(family, SingleIndex)
        added = self.added | self.penalise_old
        return kind(family, self.matrix, added, self.penalty, tau, self.repeated)


@dataclass(frozen=True, kw_only=True)
class Method:
    """All that is said of a method, anywhere, is in its record.

    Attributes
    ----------
    name, label, description
        In a sentence; in a list; and what it is good for.
    wording, works
        For the Methods, after "fitted by", and the keys of the works cited there.
    remark
        What the Methods must add about a fitted model, if anything.
    family
        The kind of `Family` that it needs.
    options
        The settings that it uses.
    wide
        Whether it allows more terms than patients.
    routine
        Whether it is among those that a comparison of methods tries.
    cites_outcome
        Whether the Methods also cite the work that brought it to the kind of outcome.
    """

    key: str
    name: str
    label: str
    description: str
    wording: str
    works: tuple[str, ...] = ()
    fit: Callable[[Request], Model]
    remark: Callable[[Model], str] = lambda model: ""
    family: type = Logistic
    options: tuple[str, ...] = ()
    wide: bool = False
    routine: bool = False
    cites_outcome: bool = False

    @property
    def any_likelihood(self) -> bool:
        return self.family is Family

    @property
    def tunes_tau(self) -> bool:
        """One strength is tuned at a time."""
        return "tau" in self.options and "penalty" not in self.options

    def changes_for(self, other: "Method") -> dict[str, str | None]:
        """The changes of settings that switch to another method."""
        unused = [name for name in self.options if name not in other.options]
        return {"method": other.key, **dict.fromkeys(unused)}


_OUR_DEFINITION = (
    "As predimp defines this combination, Firth's penalty was that of the terms that were not "
    "shrunk, and entered as pseudo-observations."
)


def _about_wide_firth_ridge(model: Model) -> str:
    if isinstance(model, FirthRidge):
        return ""
    return f"The terms were too many, or collinear, for Firth's penalty on all. {_OUR_DEFINITION}"


METHODS = {
    method.key: method
    for method in (
        Method(
            key="flic",
            name="FLIC",
            label="Firth with corrected intercept (FLIC)",
            description="Works with few events and under separation, and gets the mean risk right.",
            wording="Firth's penalised likelihood with a corrected intercept (FLIC)",
            works=("firth", "rare_events"),
            fit=lambda request: request.firth(Flic),
            options=("tau",),
            routine=True,
        ),
        Method(
            key="firth",
            name="Firth",
            label="Firth's penalised likelihood",
            description="Reduces the bias of the coefficients, and is finite under separation.",
            wording="Firth's penalised likelihood",
            works=("firth",),
            fit=lambda request: request.firth(Regression),
            family=Family,
            options=("tau",),
            routine=True,
            cites_outcome=True,
        ),
        Method(
            key="ml",
            name="maximum likelihood",
            label="Maximum likelihood",
            description="The classical fit. It does not exist under separation.",
            wording="maximum likelihood",
            fit=lambda request: Regression(request.family(), 0.0, request.near),
            family=Family,
            routine=True,
        ),
        Method(
            key="flac",
            name="FLAC",
            label="Firth with added covariate (FLAC)",
            description="Like FLIC, but corrects the slopes as well. Suits very rare events.",
            wording="Firth's penalised likelihood with an added covariate (FLAC)",
            works=("firth", "rare_events"),
            fit=lambda request: request.firth(Flac),
            options=("tau",),
            routine=True,
        ),
        Method(
            key="firth_ridge",
            name="Firth with ridge",
            label="Firth with ridge",
            description="Also shrinks the slopes, for strongly correlated or very many covariates.",
            wording="Firth's penalised likelihood with a ridge penalty",
            works=("firth", "firth_ridge"),
            fit=Request.firth_ridge,
            remark=_about_wide_firth_ridge,
            options=("tau", "penalty"),
            wide=True,
        ),
        Method(
            key="firth_lasso",
            name="Firth with lasso",
            label="Firth with lasso",
            description="A lasso for the added terms, with Firth's penalty on the old ones.",
            wording="Firth's penalised likelihood with a lasso penalty",
            works=("firth", "lasso"),
            fit=lambda request: request.shrunk(Lasso, float(request.tau)),
            remark=lambda model: _OUR_DEFINITION,
            options=("tau", "penalty", "penalise_old"),
            wide=True,
        ),
        Method(
            key="ridge",
            name="Ridge",
            label="Ridge",
            description="Shrinks the added terms. Works with more terms than patients.",
            wording="likelihood with a ridge penalty",
            works=("ridge",),
            fit=lambda request: request.shrunk(Ridge),
            family=SingleIndex,
            options=("penalty", "penalise_old"),
            wide=True,
        ),
        Method(
            key="lasso",
            name="Lasso",
            label="Lasso",
            description="Keeps only some of the added terms. Works with more terms than patients.",
            wording="likelihood with a lasso penalty",
            works=("lasso",),
            fit=lambda request: request.shrunk(Lasso),
            family=SingleIndex,
            options=("penalty", "penalise_old"),
            wide=True,
        ),
    )
}


def methods_for(family: type[Family]) -> list[Method]:
    """Those that can fit this kind of likelihood, the default first."""
    return [method for method in METHODS.values() if issubclass(family, method.family)]

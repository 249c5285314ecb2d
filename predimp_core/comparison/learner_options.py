"""Who fits each model, where that is not a regression."""

from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator

from predimp_core.data.options import Needs, Options
from predimp_core.errors import PredimpError
from predimp_core.models.learners import LEARNERS, Learner, own_learner
from predimp_core.text.phrases import listed, named, quoted

_OWN = "python:"


class Classifier(str):
    """A scikit-learn classifier, which is only its name in whatever is saved or shown."""

    estimator: Any

    @classmethod
    def of(cls, estimator: Any) -> Self:
        name = cls(_OWN + type(estimator).__name__)
        name.estimator = estimator
        return name


def _checked(value: Any) -> str | None:
    if value is None or (isinstance(value, str) and (value in LEARNERS or value.startswith(_OWN))):
        return value
    if hasattr(value, "__sklearn_tags__") and not isinstance(value, type):
        from sklearn.base import is_classifier

        if is_classifier(value):
            return Classifier.of(value)
    raise PredimpError(
        f"There is no learner {quoted(str(value))}. Choose {named([*LEARNERS], last='or')}; in "
        "Python, you may also give an instance of a scikit-learn classifier."
    )


_Choice = Annotated[str | None, PlainValidator(_checked, json_schema_input_type=str | None)]
_NAMES = listed([*LEARNERS], last="or")


class LearnerOptions(Options):
    old_learner: Annotated[_Choice, Needs.FITTING, Needs.LEARNERS] = Field(
        default=None, description=f"fit the old model by machine learning: {_NAMES}"
    )
    new_learner: Annotated[_Choice, Needs.FITTING, Needs.LEARNERS] = Field(
        default=None, description=f"fit the new model by machine learning: {_NAMES}"
    )

    @property
    def has_learner(self) -> bool:
        return bool(self.old_learner or self.new_learner)

    @property
    def classifiers(self) -> dict[str, Classifier]:
        """By setting. As plain JSON values they would be names alone."""
        return {name: x for name, x in vars(self).items() if isinstance(x, Classifier)}

    @property
    def same_learner(self) -> bool:
        """Whether one way of fitting serves both models, so that only their covariates differ."""
        old, new = (getattr(x, "estimator", x) for x in (self.old_learner, self.new_learner))
        return repr(old) == repr(new)

    def learner(self, role: str) -> Learner | None:
        """That of the "old" or the "new" model."""
        choice = getattr(self, f"{role}_learner")
        if isinstance(choice, Classifier):
            return own_learner(choice.estimator)
        if choice is not None and choice not in LEARNERS:
            raise PredimpError(
                f"The {role} model was {quoted(choice.removeprefix(_OWN))}, a classifier given in "
                f'Python. Saved settings hold no code, so give it again as "{role}_learner".'
            )
        return LEARNERS.get(choice)

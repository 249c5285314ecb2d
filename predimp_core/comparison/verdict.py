"""The answer in a sentence. Log loss decides it: the steadiest score that cannot be gamed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Literal

from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.errors import Caution
from predimp_core.models.model import RatioTest
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed, p_text, significant

Verdict = Literal["improved", "worse", "informative", "no_evidence"]

DECIDING_KEYS = ("log_loss", "brier")


@dataclass(frozen=True)
class Conclusion:
    """`headline` is the answer and `explanation` its grounds, both as plain text.

    A `close` call is one that other resamples could have decided the other way.
    """

    verdict: Verdict | None
    headline: str
    explanation: str
    close: bool = False


def deciding_index(indices: Mapping[str, IndexValue]) -> IndexValue:
    """The Brier score stands in for an unstable log loss: it is bounded, and cannot be gamed."""
    return indices["brier" if indices["log_loss"].unstable else "log_loss"]


def error_share(gain: IndexValue) -> Value:
    """A gain in a loss, as a share of the loss that the old model is expected to have."""
    assert gain.old is not None
    loss = gain.old.estimate if isfinite(gain.old.estimate) else gain.old.apparent
    return Value(*(x / (loss or 1) for x in (gain.apparent, gain.estimate, gain.lower, gain.upper)))


def error_change(share: float) -> str:
    """Such as "2.9% lower". It is never rounded to zero, which would hide its side."""
    size = 100 * abs(share)
    text = significant(size, 1) if 0 < size < 0.095 else fixed(size, 1)
    return f"{text}% {'higher' if share < 0 else 'lower'}"


def conclude(
    indices: Mapping[str, IndexValue],
    nested_test: RatioTest | None,
    cautions: Sequence[Caution],
    subject: str,
    *,
    alike: bool,
    validated: bool,
    close: bool,
    remark: str = "",
) -> Conclusion:
    """`subject` is what may improve prediction, such as "adding x". A `remark` ends the grounds.

    `alike` says that both fits give the same risks, as when the lasso keeps no added term. A gain
    in `validated` patients is evidence of its own, and does not wait for the nested test.
    """
    gain = deciding_index(indices)
    if any(caution.withholds_verdict for caution in cautions):
        return Conclusion(
            None,
            "No verdict yet: something in the data needs your attention.",
            "Settle the first caution. Until then, the numbers may mislead.",
        )
    no_evidence = f"These data give no evidence that {subject} improves prediction."
    not_proof = "That is not proof of no value."
    if alike:
        grounds = f"The two fitted models give every patient the same risk. {not_proof}"
        return Conclusion("no_evidence", no_evidence, grounds)
    if not (isfinite(gain.lower) and isfinite(gain.upper)):
        return Conclusion(
            None,
            "No verdict: there is no interval to judge by.",
            "Apparent values allow for neither chance nor overfitting. Run with resamples.",
        )
    opening = subject[0].upper() + subject[1:]
    grounds = _expected_error(gain)
    verdict: Verdict
    associated = nested_test is not None and nested_test.p < 0.05
    if gain.lower > 0 and nested_test is not None and not (associated or validated):
        verdict, headline, close = "no_evidence", no_evidence, False
        grounds += (
            " But chance alone could give the added terms their association with the outcome "
            f"({p_text(nested_test.p)}). {not_proof}"
        )
    elif gain.lower > 0:
        verdict, headline = "improved", f"{opening} improves prediction."
    elif gain.upper < 0:
        verdict, headline = "worse", f"{opening} makes prediction worse."
    elif nested_test is not None and associated:
        verdict = "informative"
        headline = f"{opening} may improve prediction, but the gain is uncertain."
        grounds += f" The association is significant ({p_text(nested_test.p)})."
    else:
        verdict, headline = "no_evidence", no_evidence
        grounds += f" {not_proof}"
    if close:
        grounds += " It is a close call."
    if "odds_idi" in indices:
        grounds += _about_odds_idi(indices["odds_idi"], gain)
    return Conclusion(verdict, headline, sentences(grounds, remark), close)


def _expected_error(gain: IndexValue) -> str:
    share = error_share(gain)
    estimate, lower, upper = map(error_change, (share.estimate, share.lower, share.upper))
    if (share.lower < 0) == (share.upper < 0):
        lower = lower.split()[0]
    opening, measure = "", "log loss"
    if gain.index.key == "brier":
        opening, measure = "Log loss is unstable here, so the Brier score decides. ", "Brier score"
    return (
        f"{opening}In new patients, prediction error ({measure}) should be {estimate} "
        f"(95% interval {lower} to {upper})."
    )


def _side(value: IndexValue) -> int:
    return (value.lower > 0) - (value.upper < 0)


def _about_odds_idi(odds_idi: IndexValue, gain: IndexValue) -> str:
    if not isfinite(odds_idi.estimate) or _side(odds_idi) == _side(gain):
        return ""
    where = ("includes zero", "lies above zero", "lies below zero")[_side(odds_idi)]
    return f" Odds-IDI is less steady, and its interval {where}."

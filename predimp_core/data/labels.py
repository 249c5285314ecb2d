"""Text cells: which spellings are one label, which mean missing, and how labels are ordered."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from predimp_core.data.numerals import parse_numeral, split_limit

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_DASHES = str.maketrans(dict.fromkeys("‐‒–—―−", "-"))


def tidy(text: str) -> str:
    """The text as typed, without invisible characters and with single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    return " ".join(text.split())


def label_key(text: str, keep_case: bool = False) -> str:
    """Equal where only spacing, width, a full stop or (unless it is kept) case differs."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", tidy(text)).translate(_DASHES)
    key = text.replace(" ", "")
    key = key.removesuffix(".") or key
    return key if keep_case else key.casefold()


def _keys(words: str) -> tuple[str, ...]:
    return tuple(label_key(word) for word in words.split(","))


_NO_VALUE = _keys(
    "NA,N/A,N.A.,<NA>,NaN,NaT,NULL,(null),\\N,#N/A,#N/A N/A,#NULL!,#NV,#N/D,missing,(missing),"
    "(blank),blank(s),missing data,missing value,not available,unavailable,not recorded,"
    "not reported,not stated,not documented,not collected,not provided,no data,no information,"
    "data not available,'--,k.A.,欠損,欠測"
)
# Among labels these may be real answers; among measurements they cannot.
_NO_MEASUREMENT = _keys(
    "unknown,unk,not known,NK,N/K,not done,not measured,not tested,not applicable,not evaluated,"
    "not assessed,not performed,not specified,pending,NASK,ASKU,NAVU,不明,未測定,"
    "not evaluable,indeterminate,undetermined,unclassified,unspecified,not sure,unsure,"
    "keine Angabe,unbekannt,inconnu,desconocido,desconhecido,sconosciuto,onbekend,未知"
)
NON_ANSWERS = frozenset(
    _keys(
        "refused,declined,don't know,don’t know,dont know,do not know,no answer,not answered,"
        "not asked,prefer not to say,prefer not to answer"
    )
)
# Registries put in brackets whatever is no value, as in [Not Evaluated].
MISSING = (
    frozenset(("", ".", "?", *_NO_VALUE))
    | {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz_"}
    | {f"[{key}]" for key in (*_NO_VALUE, *_NO_MEASUREMENT, *NON_ANSWERS, "discrepancy")}
)
DASHES = frozenset(("-", "--", "---"))
MISSING_AMONG_NUMBERS = DASHES | NON_ANSWERS | frozenset(_NO_MEASUREMENT)
FORMULA_ERRORS = frozenset(
    _keys(
        "#DIV/0!,#VALUE!,#REF!,#NAME?,#NUM!,#SPILL!,#CALC!,#ERROR!,#WERT!,#BEZUG!,#ZAHL!,"
        "#VALEUR!,#NOM?,#NOMBRE!,#¡DIV/0!,#¡VALOR!,#¡REF!,#VALORE!,#WAARDE!,#DEEL/0!"
    )
)
INFINITE = frozenset(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞"))
YES_NO = tuple(
    _keys(pair)
    for pair in (
        "1,0", "yes,no", "y,n", "true,false", "t,f", "ja,nein", "ja,nee", "oui,non", "sí,no",
        "si,no", "sim,não", "wahr,falsch", "vrai,faux", "はい,いいえ", "あり,なし", "有,無",
    )
)  # fmt: skip

_FIRST = frozenset(no for _, no in YES_NO if len(no) > 1) | frozenset(
    _keys("none,never,absent,negative,neg,normal,control,placebo,unchecked,alive,-,(-),無,陰性")
)
_GRADED = _keys(
    "±,+/-,trace,+,++,+++,++++,very low,low,mild,former,medium,intermediate,moderate,current,high,"
    "severe,very high"
)
_OFTEN_SHORTENED = ("female", "male", "dead", "died", "alive")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_LEADING_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{1,2}}[-/. ]*{_MONTH}(?:[-/, ]*\d{{2,4}})?"
    rf"|{_MONTH}[-/ ]*\d{{1,4}}(?:,? \d{{4}})?|(?:19|20)\d\d(?:[-/]\d|m\d?)\d"
    rf"|\d{{1,4}}年\d+月(?:\d+日)?)"
    r"(?:[ t:]\d{1,2}:\d\d.*)?",
    re.IGNORECASE,
)
_ERA_DATE = re.compile(
    r"(?:[MTSHR]|明治|大正|昭和|平成|令和) ?(?:\d\d?|元)[-/.年]\d\d?[-/.月]\d\d?日?"
)
_ALLELE_PAIRS = re.compile(r"(?:([a-z])[/|]?\1)+|([a-z]+)/\2")


def spellings_of_one(levels: Sequence[str]) -> list[list[str]]:
    """Labels that very likely mean the same, such as Yes, Y and 1, or Male and M; longest first."""
    level = {label_key(text): text for text in levels}
    # Beside a 2, a 1 need not be a yes, and beside M, an F is not false.
    unsure = {"1", "0"} if any(parse_numeral(k) and k not in ("1", "0") for k in level) else set()
    unsure |= {"t", "f"} if not {"true", "false"} & level.keys() else set()
    groups = [*({pair[side] for pair in YES_NO} - unsure for side in (0, 1))]
    groups += [{word, word[0]} for word in _OFTEN_SHORTENED]
    found = (sorted(group & level.keys(), key=lambda key: (-len(key), key)) for group in groups)
    return [[level[key] for key in keys] for keys in found if len(keys) > 1]


def is_a_grade(label: str) -> bool:
    """Whether it has a known place in `natural_order`."""
    return natural_order(label)[0] < 3


def means_absence(label: str) -> bool:
    key = label_key(label)
    return key in _FIRST or key in ("0", "n") or key.startswith(("never", "non"))


def opposite(label: str) -> str:
    """No for Yes or for any tick, Nein for Ja, and 0 for a number."""
    key = label_key(label)
    pair = next((pair for pair in YES_NO if key in pair), None)
    if pair is None:
        return "0" if parse_numeral(label) else "No"
    return pair[1 - pair.index(key)].capitalize()


def looks_like_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text) or _ERA_DATE.fullmatch(text))


def natural_order(label: str) -> tuple:
    """Sorts absence first, then numbers and ranges by size, grades by rank and the rest by name."""
    key = label_key(label)
    if key in _FIRST:
        return (0, 0.0, 0, [key], label)
    numeral, limit = parse_numeral(label), split_limit(label)
    if numeral:
        return (1, numeral.value, 0, [], label)
    if leading := _LEADING_NUMBER.match(limit[1] if limit else key):
        side = 1 if not limit else -1 if limit[0] == "<" else 2
        return (1, float(leading[0]), side, [key], label)
    if key in _GRADED:
        return (2, float(_GRADED.index(key)), 0, [], label)
    if key in _ROMAN[:4]:
        return (3, 0.0, 0, ["i", _ROMAN.index(key)], label)
    pieces = re.split(r"(\d{1,18})", key)
    return (3, 0.0, 0, [int(each) if i % 2 else each for i, each in enumerate(pieces)], label)


def case_may_matter(key: str, all_keys: Collection[str]) -> bool:
    """For a label written in several cases: might they be genotypes, such as AA, Aa and aa?"""
    if key == "ii" and ("i" in all_keys or "iii" in all_keys):
        return False
    return bool(_ALLELE_PAIRS.fullmatch(key)) or (len(all_keys) == 1 and len(key) <= 2)

"""The short expressions of `where` and `derive`: reading, checking and writing them.

Python's parser finds the structure and nothing more. Only the forms listed here pass, and
`computing.py` works them out on columns, so no code is ever run.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from keyword import iskeyword
from math import isfinite

from predimp_core.errors import PredimpError
from predimp_core.limits import MAX_EXPRESSION_CHARACTERS, MAX_EXPRESSION_DEPTH, MAX_POWER
from predimp_core.text.phrases import listed, number_text, quoted

_MANY = range(2, 1000)
DURATIONS = ("days", "weeks", "months", "years")
OVER_VISITS = ("earliest", "latest", "change", "slope")
# Each function, and how many arguments it takes.
FUNCTIONS: dict[str, Sequence[int]] = {
    **dict.fromkeys(("log", "log2", "log10", "exp", "sqrt", "abs", "floor", "missing"), (1,)),
    **dict.fromkeys(OVER_VISITS, (1,)),
    **dict.fromkeys(("min", "max", "first", "any", "all", "cut"), _MANY),
    **dict.fromkeys((*DURATIONS, "group"), (2,)),
}
_SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.And: "all", ast.Or: "any",
}  # fmt: skip
# Inside a quoted name or text, its own mark is written twice.
_QUOTED = re.compile(r"""`(?:[^`]|``)*`|"(?:[^"]|"")*"|'(?:[^']|'')*'""")
_BARE_NAME = re.compile(r"[^\W\d]\w*")
_FOREIGN = re.compile(r"[^\w .,:+\-*/<>=!()\[\]{}]")
# Python warns of such as "65and", which it reads as meant. Silencing one call is not thread-safe.
warnings.filterwarnings("ignore", module="<expression>")
_DEEPEST_BRACKETS = 20
_SYNTAX = (
    "Write == for equality, join conditions with and, or and not, put text in quotation marks, "
    "and put a name with spaces or signs in backticks, as in `Age (years)` >= 65."
)


@dataclass(frozen=True)
class Named:
    column: str


@dataclass(frozen=True)
class Step:
    """A sign or a function, and what it works on. `text` is the step as it was written."""

    operation: str
    parts: tuple["Formula", ...]
    text: str


Formula = Step | Named | float | str


def parse(expression: str) -> Formula:
    return _Reader(expression).read()


def walk(formula: Formula) -> Iterator[Formula]:
    yield formula
    if isinstance(formula, Step):
        for part in formula.parts:
            yield from walk(part)


def columns_of(formula: Formula) -> list[str]:
    return list(dict.fromkeys(each.column for each in walk(formula) if isinstance(each, Named)))


def columns_in(expression: str) -> list[str]:
    return columns_of(parse(expression))


def dates_behind(expression: str | None) -> tuple[str, ...]:
    """The unit and the two columns, if this is just the time between them."""
    step = parse(expression) if expression else None
    if isinstance(step, Step) and step.operation in DURATIONS:
        names = tuple(each.column for each in step.parts if isinstance(each, Named))
        return (step.operation, *names) if len(names) == 2 else ()
    return ()


def conditions(where: str | None) -> list[str]:
    """The filters that `where` joins with "and"."""
    if not where:
        return []
    reader = _Reader(where)
    tree = reader.tree()
    joined = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    return [reader.text(each) for each in (getattr(tree, "values", ()) if joined else [tree])]


def all_of(filters: Sequence[str]) -> str | None:
    """The `where` that keeps the rows which pass every one of these."""

    def bracketed(each: str) -> str:
        tree = _Reader(each).tree()
        loose = isinstance(tree, ast.IfExp) or isinstance(getattr(tree, "op", None), ast.Or)
        return f"({each})" if loose else each

    distinct = list(dict.fromkeys(filters))
    return " and ".join(map(bracketed, distinct) if len(distinct) > 1 else distinct) or None


def narrowed(where: str | None, condition: str) -> str | None:
    return all_of([*conditions(where), condition])


def name(column: str) -> str:
    plain = column.isidentifier() and _BARE_NAME.fullmatch(column) and not iskeyword(column)
    return column if plain else "`" + column.replace("`", "``") + "`"


def constant(value: str | float) -> str:
    return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else number_text(value)


def call(function: str, *columns: str) -> str:
    return f"{function}({', '.join(map(name, columns))})"


def _is(formula: Formula, operation: str) -> bool:
    return isinstance(formula, Step) and formula.operation == operation


class _Reader:
    def __init__(self, expression: str) -> None:
        self.expression = re.sub(r"\s", " ", expression).strip()
        self._bytes = self.expression.encode(errors="replace")

    def read(self) -> Formula:
        formula = self._formula(self.tree(), 0)
        if not columns_of(formula):
            raise self._refusal("it names no column. Put a name with spaces in backticks.")
        return formula

    def tree(self) -> ast.expr:
        if len(self.expression) > MAX_EXPRESSION_CHARACTERS:
            raise self._refusal(f"it is longer than {MAX_EXPRESSION_CHARACTERS:,} characters.")
        # The parser sees a plain name of the same length in place of whatever is quoted.
        masked = _QUOTED.sub(
            lambda found: "_" * len(found[0].encode(errors="replace")), self.expression
        )
        if foreign := _FOREIGN.search(masked):
            advice = "Write a power as **." if foreign[0] == "^" else _SYNTAX
            raise self._refusal(f"the sign {foreign[0]} has no meaning there. {advice}")
        depth = 0
        for bracket in re.findall(r"[][(){}]", masked):
            depth += 1 if bracket in "([{" else -1
            if depth > _DEEPEST_BRACKETS:
                raise self._too_deep()
        try:
            return ast.parse(masked, "<expression>", mode="eval").body
        except (RecursionError, MemoryError):
            raise self._too_deep() from None
        except (SyntaxError, ValueError):
            raise self._refusal(f"it is incomplete or wrongly written. {_SYNTAX}") from None

    def text(self, node: ast.expr) -> str:
        return self._bytes[node.col_offset : node.end_col_offset].decode()

    def _formula(self, node: ast.expr, depth: int) -> Formula:
        if depth > MAX_EXPRESSION_DEPTH:
            raise self._too_deep()

        def step(operation: str, *parts: ast.expr) -> Step:
            inner = tuple(self._formula(part, depth + 1) for part in parts)
            return Step(operation, inner, self.text(node))

        match node:
            case ast.Name():
                return self._leaf(self.text(node))
            case ast.Constant(value=bool(truth)):
                return str(truth)
            case ast.Constant(value=int() | float() as number):
                if number > 1e300 or not isfinite(number):
                    raise self._refusal("a number in it is too large.")
                return float(number)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                negative = step("negative", operand)
                return -negative.parts[0] if isinstance(negative.parts[0], float) else negative
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return step("not", operand)
            case ast.BinOp(op=op) if type(op) in _SIGNS:
                return self._with_modest_power(step(_SIGNS[type(op)], node.left, node.right))
            case ast.BoolOp(op=op, values=values):
                return step(_SIGNS[type(op)], *values)
            case ast.IfExp():
                return step("if", node.test, node.body, node.orelse)
            case ast.Compare(
                ops=[ast.In() | ast.NotIn() as op],
                comparators=[ast.List(elts=values) | ast.Tuple(elts=values)],
            ) if values:
                among = self._with_constants(step("in", node.left, *values))
                return among if isinstance(op, ast.In) else Step("not", (among,), among.text)
            case ast.Compare(ops=ops) if all(type(op) in _SIGNS for op in ops):
                sides = step("all", node.left, *node.comparators)
                links = tuple(
                    Step(_SIGNS[type(op)], sides.parts[at : at + 2], sides.text)
                    for at, op in enumerate(ops)
                )
                if len(links) > 2:
                    raise self._refusal("it chains more than two comparisons. Join them with and.")
                return links[0] if len(links) == 1 else self._range(links)
            case ast.Call(
                func=ast.Name(id="group"), args=[column, ast.Dict() as groups], keywords=[]
            ):
                return Step(
                    "group", (*step("group", column).parts, *self._groups(groups)), self.text(node)
                )
            case ast.Call(func=ast.Name(id=function), args=parts, keywords=[]):
                self._check_call(function, len(parts), self.text(node.func))
                called = step(function, *parts)
                return self._with_constants(called) if function == "cut" else called
            case ast.Attribute() | ast.Call(func=ast.Attribute()):
                raise self._refusal(
                    "it can only compute on columns, which have no attributes. Put a name that "
                    "has a dot in backticks."
                )
        hint = (
            ' List the values, as in stage in ["III", "IV"].' if type(node) is ast.Compare else ""
        )
        raise self._refusal(
            f"it can only compute on columns, and {quoted(self.text(node))} is not a sum, a "
            f"comparison or one of its functions.{hint}"
        )

    def _leaf(self, text: str) -> Named | str:
        if _BARE_NAME.fullmatch(text):
            return Named(text)
        if not _QUOTED.fullmatch(text):
            raise self._refusal(f"{text} is neither a name nor a text. {_SYNTAX}")
        inner = text[1:-1].replace(2 * text[0], text[0])
        return Named(inner) if text[0] == "`" else inner

    def _range(self, links: tuple[Step, ...]) -> Step:
        """As in 40 <= age < 65. The middle is used twice, which nesting would multiply."""
        if any(_is(each, "all") for each in walk(links[0])):
            raise self._too_deep()
        return Step("all", links, links[0].text)

    def _groups(self, groups: ast.Dict) -> Iterator[Step]:
        for label, members in zip(groups.keys, groups.values, strict=True):
            values = members.elts if isinstance(members, ast.List | ast.Tuple) else [members]
            parts = tuple(self._formula(each, 1) for each in (label, *values) if each)
            if label is None or not values or any(isinstance(p, Step | Named) for p in parts):
                raise self._bad_groups()
            yield Step("members", parts, self.text(members))

    def _bad_groups(self) -> PredimpError:
        return self._refusal(
            'groups are written as in group(stage, {"Early": ["I", "II"], "Late": ["III"]}).'
        )

    def _check_call(self, function: str, arguments: int, text: str) -> None:
        if function not in FUNCTIONS:
            raise self._refusal(
                f"there is no function {text}. It can only compute on columns, with "
                f"{listed(sorted(FUNCTIONS), 30)}."
            )
        if function == "group":
            raise self._bad_groups()
        if arguments not in (allowed := FUNCTIONS[function]):
            wanted = allowed[0] if len(allowed) == 1 else f"{allowed[0]} to {allowed[-1]}"
            raise self._refusal(f"{function} takes {wanted} in its brackets, not {arguments}.")

    def _with_constants(self, step: Step) -> Step:
        if any(isinstance(part, Step | Named) for part in step.parts[1:]):
            raise self._refusal(
                f"the values in {quoted(step.text)} must be numbers, or text in quotation marks."
            )
        return step

    def _with_modest_power(self, step: Step) -> Step:
        exponent = step.parts[1]
        tower = any(_is(each, "**") and not columns_of(each) for each in walk(exponent))
        huge = isinstance(exponent, float) and abs(exponent) > MAX_POWER
        if step.operation == "**" and (tower or huge):
            raise self._refusal(f"its power is too large; the limit is {MAX_POWER}.")
        return step

    def _too_deep(self) -> PredimpError:
        return self._refusal("it is nested too deeply. Derive its parts as columns of their own.")

    def _refusal(self, reason: str) -> PredimpError:
        return PredimpError(f"The expression {quoted(self.expression)} cannot be used: {reason}")

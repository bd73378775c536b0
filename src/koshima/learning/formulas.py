"""Formulas, such as "1 + age + (1 | id)", as columns of numbers. formulae does the algebra.

A formula is data: it may name columns and a few functions, and nothing else is in its reach.
"""

import copy
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import formulae
import numpy as np
import pandas as pd
from formulae.environment import Environment
from formulae.matrices import DesignMatrices
from formulae.parser import Parser
from formulae.scanner import Scanner

from koshima.arrays import Floats
from koshima.data.choices import MOST_VALUES
from koshima.data.numbers import GAPS
from koshima.data.table import LARGEST_NUMBER, NO_LABEL, Table
from koshima.errors import InputError, listing, shortened, suggestion

INTERCEPT = "Intercept"
MOST_FORMULA_CHARACTERS = 1000
MOST_TERMS = 200

_NUMERIC_FUNCTIONS = {"log": np.log, "log1p": np.log1p, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_FUNCTIONS = ("I", "C", "T", "S", "center", "scale", "poly", "bs", *_NUMERIC_FUNCTIONS)
_MOST_DEGREE = 20
_OPERANDS = ("IDENTIFIER", "BQNAME", "NUMBER")
_PIECES = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|.""", re.DOTALL)


@dataclass(frozen=True)
class Formula:
    population: str
    varying: tuple[tuple[str, tuple[str, ...]], ...]  # each is (terms, the columns that define a group)


def without_levels(term: str) -> str:
    """The term that a column belongs to: sex:age, for sex[M]:age."""
    return re.sub(r"\[.*?\]", "", term)


def _split(text: str, separators: str) -> list[str]:
    """Cut before each separator that is outside all brackets and quotes."""
    parts, depth = [""], 0
    for piece in _PIECES.findall(text):
        if depth == 0 and piece in separators:
            parts.append("")
        depth += (piece in "([{") - (piece in ")]}")
        parts[-1] += piece
    return parts


def parse_formula(text: str) -> Formula:
    if len(text) > MOST_FORMULA_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MOST_FORMULA_CHARACTERS:,} characters.")
    population, varying = "", []
    for part in _split(text.strip().removeprefix("~"), "+-"):
        bare = part.removeprefix("+").strip()
        halves = _split(bare[1:-1], "|") if bare.startswith("(") and bare.endswith(")") else []
        if len(halves) == 2:
            nested: tuple[str, ...] = ()
            for level in _split(halves[1][1:], "/"):
                nested += tuple(name.strip(":/ ").strip("`") for name in _split(level, ":"))
                varying.append((halves[0].strip(), nested))
        elif {"|", "~"} & set(_PIECES.findall(part)):
            raise InputError(
                "write only the right-hand side, with varying effects as (1 + x | group). "
                "For effects without correlations, set correlated = false."
            )
        else:
            population += part
    return Formula(population.strip().removeprefix("+").strip() or "1", tuple(varying))


def _is_signed_base(kinds: list[str]) -> bool:
    """Whether the operand that ends these tokens follows a sign or a power, which formulae binds the wrong way."""
    depth = 0
    while kinds and (depth or kinds[-1] in ("RIGHT_PAREN", *_OPERANDS)):
        depth += (kinds[-1] == "RIGHT_PAREN") - (kinds.pop() == "LEFT_PAREN")
    is_sign = kinds[-1:] == ["MINUS"] and not {"RIGHT_PAREN", *_OPERANDS} & set(kinds[-2:-1])
    return is_sign or kinds[-1:] == ["STAR_STAR"]


def _variables(text: str) -> Iterator[str]:
    """The columns that a formula names. Refuses what could run other code, or run without end."""
    if "^" in _PIECES.findall(text):
        raise InputError("write a power with **, as in I(x ** 2).")
    tokens = Scanner(text).scan()
    kinds = [token.kind for token in tokens]
    if kinds.count("STAR") > 6 or kinds.count("STAR_STAR") > 3:
        raise InputError("it has more than 6 products or 3 powers.")
    if any(kind == "STAR_STAR" and _is_signed_base(kinds[:at]) for at, kind in enumerate(kinds)):
        raise InputError("a sign or a power before a power is unclear. Add brackets, as in -(x ** 2).")
    parser = Parser(tokens)
    parser.parse()
    if not parser.at_end():  # formulae would pass over the rest
        raise InputError(f"something is missing before {shortened(parser.peek().lexeme)!r}. Join terms with +.")
    calls: list[str] = []
    for before, token, after in zip([None, *tokens], tokens, tokens[1:], strict=False):
        previous = before.kind if before else None
        if token.kind == "LEFT_PAREN":
            calls.append(before.lexeme if before and previous == "IDENTIFIER" else "")
        elif token.kind == "RIGHT_PAREN" and calls:
            calls.pop()
        elif token.kind == "STAR_STAR" and (after.kind != "NUMBER" or after.literal > 5):
            raise InputError("a power must be a plain number, at most 5.")
        elif token.kind in ("STAR", "STAR_STAR") and {"poly", "bs"} & set(calls):
            raise InputError("poly and bs take a column and plain numbers.")
        elif token.kind == "NUMBER" and {"poly", "bs"} & set(calls) and token.literal > _MOST_DEGREE:
            raise InputError(f"poly and bs take numbers up to {_MOST_DEGREE}.")
        elif token.kind == "STRING" and (
            previous not in ("COMMA", "EQUAL", "EQUAL_EQUAL", "BANG_EQUAL") or after.kind == "STAR"
        ):
            raise InputError("quoted text may only name a level. Put a column's name in backticks.")
        elif token.kind == "BQNAME":
            yield token.lexeme[1:-1]
        elif token.kind == "IDENTIFIER" and after.kind == "LEFT_PAREN":
            if token.lexeme not in _FUNCTIONS:
                hint = "Write C(…)." if "factor" in token.lexeme else suggestion(token.lexeme, _FUNCTIONS)
                raise InputError(f"it calls {token.lexeme!r}, which is not known. {hint}")
        elif token.kind == "IDENTIFIER" and after.kind != "EQUAL":
            yield token.lexeme


def _frame(table: Table, variables: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame({name: table.covariate(name) for name in variables}, index=pd.RangeIndex(len(table)))


def _checked_call(call: Any, *arguments: Any, **keywords: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return call(*arguments, **keywords)
    except InputError:
        raise
    except Exception as error:  # formulae has no error class of its own
        raise InputError(
            f"it cannot be evaluated: {shortened(str(error), 200).rstrip('.') or type(error).__name__}."
        ) from None


def _bracketed_calls(text: str) -> dict[str, str]:
    """formulae names I(2 * (x + 1)) without its inner brackets. This maps such names back to what was written."""
    written: dict[str, str] = {}
    for found in re.finditer(r"\w+\(", re.sub("`[^`]*`", lambda name: "`" * len(name[0]), text)):
        call = _split(text[found.start() :], "+-*/:),<>=! ")[0]
        name = str(formulae.model_description(call).common_terms[-1].name)
        if "".join(written.setdefault(name, call).split()) != "".join(call.split()):
            raise InputError(f"{call} and {written[name]} differ only in brackets. Write one of them another way.")
    return {name: call for name, call in written.items() if name.count("(") != call.count("(")}


def _common_matrix(text: str, frame: pd.DataFrame) -> Any:
    description = formulae.model_description(text)
    _refuse_large(description, frame)
    # In "a / b" two terms share one object for a, and the second's coding would relabel the first.
    description.common_terms = [copy.deepcopy(term) for term in description.common_terms]
    return DesignMatrices(description, frame, Environment([_NUMERIC_FUNCTIONS])).common


class Terms:
    """One sum of terms, which remembers the levels, centres and scales that it met in its first table."""

    def __init__(self, text: str, table: Table) -> None:
        self.variables: tuple[str, ...] = _checked_call(lambda: tuple(dict.fromkeys(_variables(text))))
        self._text, self._matrix = text, None
        self.columns: Mapping[str, Floats] = {} if text in ("0", "-1", "- 1") else {INTERCEPT: np.ones(len(table))}
        if text not in ("0", "1", "-1", "- 1"):
            self._written: dict[str, str] = _checked_call(_bracketed_calls, text)
            frame = _frame(table, self.variables)
            self._levels = {str(name): each.cat.categories for name, each in frame.items() if each.dtype == "category"}
            self._matrix = _checked_call(_common_matrix, text, frame)
            self.columns = {} if self._matrix is None else self._named_columns(self._matrix, table)

    def evaluate(self, table: Table) -> Mapping[str, Floats]:
        if self._matrix is None:
            return {name: np.ones(len(table)) for name in self.columns}
        frame = pd.DataFrame({name: self._as_fitted(table, name) for name in self.variables}, pd.RangeIndex(len(table)))
        return self._named_columns(_checked_call(self._matrix.evaluate_new_data, frame), table)

    def _as_fitted(self, table: Table, name: str) -> Any:
        if name not in self._levels:
            return table.numbers(name)
        (codes, names), levels = table.complete_labels(name, GAPS), self._levels[name]
        level = np.array(table.spelling.places(names, levels))[codes]
        table.refuse(name, level == NO_LABEL, f"was not among the fitted levels of this factor: {listing(levels)}.")
        return pd.Categorical.from_codes(level, levels, ordered=True)

    def means_the_same_on(self, table: Table) -> bool:
        """Whether a fit to this table would take the same levels, centres and scales."""
        try:
            own, fitted = Terms(self._text, table).columns, self.evaluate(table)
        except InputError:
            return False
        return own.keys() == fitted.keys() and all(np.allclose(own[name], fitted[name]) for name in own)

    def _named_columns(self, matrix: Any, table: Table) -> dict[str, Floats]:
        values = np.asarray(matrix.design_matrix, float).reshape(len(table), -1)
        names = [re.sub(r"\[(-?\d+)\.0\]", r"[\1]", name) for term in matrix.terms.values() for name in term.labels]
        for theirs, written in self._written.items():
            names = [name.replace(theirs, written) for name in names]
        for name, column in zip(names, values.T, strict=True):
            faulty = ~(np.abs(column) < LARGEST_NUMBER)
            if faulty.any():
                raise InputError(f"{name} is not a finite number at {table.place(int(faulty.argmax()))}.")
        return dict(zip(names, map(np.ascontiguousarray, values.T), strict=True))


def _refuse_large(description: Any, frame: pd.DataFrame) -> None:
    """Count the columns before they are made: a factor with a level for each row would fill the memory."""

    @functools.cache
    def width(component: str, variables: frozenset[str]) -> int:
        is_factor = re.search(r"\b[CTS]\(", component)
        sizes = [frame[name].nunique() for name in variables if is_factor or frame[name].dtype == "category"]
        return max([_MOST_DEGREE // 4 if re.search(r"\b(poly|bs)\(", component) else 1, *sizes])

    terms = [term for term in description.common_terms if hasattr(term, "components")]
    widths = [
        [width(str(part.name), frozenset(part.var_names) & set(frame)) for part in term.components] for term in terms
    ]
    most = min(MOST_TERMS, MOST_VALUES // len(frame))
    if sum(np.prod(each, dtype=float) for each in widths) > most:
        raise InputError(f"it makes more than {most} terms. Let a factor with many levels vary: (1 | factor).")

"""The language of cues: sum(…) or mean(…) of arithmetic on whole arrays."""

import ast
import functools
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from koshima.arrays import Floats
from koshima.data.cue_values import Value, as_numbers, numeric
from koshima.errors import InputError, shortened, suggestion

MOST_CHARACTERS, MOST_NODES = 1000, 200
ROLES = ("actor", "observer")

Lookup = Callable[[str | None, str], Value]  # from a role, if there is one, and a name


def _where(test: Any, then: Any, otherwise: Any) -> Any:
    test = as_numbers(test)
    return np.where(np.isnan(test), np.nan, np.where(test != 0, as_numbers(then), as_numbers(otherwise)))


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    node: numeric(function)
    for nodes, function in (
        ([ast.Add], np.add),
        ([ast.Sub], np.subtract),
        ([ast.Mult], np.multiply),
        ([ast.Div], np.divide),
        ([ast.Pow], np.power),
        ([ast.USub], np.negative),
        ([ast.UAdd], np.positive),
        ([ast.Lt], np.less),
        ([ast.LtE], np.less_equal),
        ([ast.Gt], np.greater),
        ([ast.GtE], np.greater_equal),
        ([ast.BitAnd, ast.And], np.logical_and),
        ([ast.BitOr, ast.Or], np.logical_or),
        ([ast.Invert, ast.Not], np.logical_not),
    )
    for node in nodes
}
_FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "abs": (1, numeric(np.abs)),
    "exp": (1, numeric(np.exp)),
    "log": (1, numeric(np.log)),
    "sqrt": (1, numeric(np.sqrt)),
    "min": (2, numeric(np.minimum)),
    "max": (2, numeric(np.maximum)),
    "where": (3, _where),
}
_STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Eq, ast.NotEq, ast.Name, ast.Load)


def _check(node: ast.AST) -> None:
    if isinstance(node, ast.Call):
        name = ast.unparse(node.func)
        if name not in _FUNCTIONS:
            raise InputError(f"{shortened(name)} is not a function that a cue may use. {suggestion(name, _FUNCTIONS)}")
        if node.keywords or len(node.args) != _FUNCTIONS[name][0]:
            raise InputError(f"{name} takes {_FUNCTIONS[name][0]} unnamed arguments.")
    elif isinstance(node, ast.Attribute):
        if not isinstance(node.value, ast.Name) or node.value.id.lower() not in ROLES:
            raise InputError("only actor and observer may come before a dot. Put backticks around a name with a dot.")
    elif isinstance(node, ast.Compare):
        sides = (node.left, *node.comparators)
        if len(sides) > 2 or any(isinstance(getattr(side, "op", None), ast.BitAnd | ast.BitOr) for side in sides):
            raise InputError("put each comparison in its own brackets, as in (a > 1) & (b == 2).")
    elif isinstance(node, ast.Constant):
        if not isinstance(node.value, str) and not (isinstance(node.value, int | float) and abs(node.value) < 1e300):
            raise InputError(f"{shortened(repr(node.value))} is neither text nor a number of ordinary size.")
    elif not isinstance(node, _STRUCTURE) and type(node) not in _OPERATORS:
        raise InputError("it may hold only names, numbers, text, + - * / **, comparisons, and, or, not and functions.")


@dataclass(frozen=True)
class Cue:
    is_mean: bool
    body: ast.expr
    quoted: dict[str, str]  # the names that stood in backticks, by their stand-ins

    def evaluate(self, lookup: Lookup, equal: Callable[[Any, Any], Any]) -> Floats:
        operators = _OPERATORS | {ast.Eq: equal, ast.NotEq: lambda left, right: 1 - equal(left, right)}
        evaluator = SimpleEval(operators, {name: function for name, (_, function) in _FUNCTIONS.items()}, {})
        inner = evaluator._eval

        def named(role: str | None, name: str) -> Any:
            return lookup(role, self.quoted.get(name, name))

        evaluator.nodes = {kind: evaluator.nodes[kind] for kind in (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call)} | {
            # Whole numbers become floats, so that 9 ** 9 ** 9 overflows at once.
            ast.Constant: lambda node: node.value if isinstance(node.value, str) else np.float64(node.value),
            ast.Name: lambda node: named(None, node.id),
            ast.Attribute: lambda node: named(node.value.id.lower(), node.attr),
            ast.BoolOp: lambda node: functools.reduce(_OPERATORS[type(node.op)], map(inner, node.values)),
        }
        with np.errstate(all="ignore"):
            return np.asarray(as_numbers(evaluator.eval("", self.body)), float)


def parse_cue(text: str) -> Cue:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MOST_CHARACTERS:,} characters.")
    quoted: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        quoted[name := f"_quoted_{len(quoted)}"] = found[1]
        return name

    plain = re.sub(r"`([^`]*)`", stand_in, text).translate(str.maketrans("‘’“”\n", "''\"\" ")).replace("^", "**")
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse(plain.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError("it cannot be read. Check its brackets and quotes, and compare with ==.") from None
    if sum(isinstance(node, ast.expr) for node in ast.walk(call)) > MOST_NODES:
        raise InputError(f"it has more parts than the limit of {MOST_NODES}.")
    total = getattr(call.func, "id", "").lower() if isinstance(call, ast.Call) else ""
    if not isinstance(call, ast.Call) or total not in ("sum", "mean") or len(call.args) != 1 or call.keywords:
        raise InputError("it must be sum(…) or mean(…) of one expression, as in mean(payoff).")
    for node in ast.walk(call.args[0]):
        _check(node)
    return Cue(total == "mean", call.args[0], quoted)

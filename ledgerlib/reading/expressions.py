"""A config's expressions, made ready to run on the texts of one row."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from ledgerlib.core import config_sql
from ledgerlib.core.config_sql import Node
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Raw, identifier
from ledgerlib.core.trees import nodes
from ledgerlib.reading.documents import with_exact_numbers
from ledgerlib.reading.parts import column_key

FILENAME = "filename"
_MOST_PLACES = 18
_FROM_JSON = {name: name for name in ("json_extract", "json_extract_string", "json_value")}
_FROM_JSON["->>"] = "json_extract_string"


@dataclass(frozen=True)
class Expression:
    setting: str
    sql: Raw  # as DuckDB writes it, so that spacing and comments make no difference
    inputs: tuple[str, ...]  # the headers that it reads

    @classmethod
    def of(cls, text: str, setting: str) -> "Expression":
        tree = config_sql.expression(text, setting, ["number"])
        lambdas = [n["lhs"] for n in nodes(tree) if n.get("syntax_type") == "LAMBDA_KEYWORD"]
        inputs = [name for name in _names(tree) if name not in _names(lambdas)]
        return cls(setting, config_sql.written(tree), tuple(dict.fromkeys(inputs)))

    def bound(self, numbers: list[str], on_duckdb: bool) -> Raw:
        """SQL over the columns `input KEY`, and `number N` with its `fault N`.

        Adds the text that each of those numbers is to be read from to `numbers`.
        """

        def rule(node: Node) -> str | None:
            if node["class"] == "COLUMN_REF" and node["column_names"][0] in self.inputs:
                first, *fields = node["column_names"]
                return ".".join(map(identifier, [input_name(first), *fields]))
            name = node.get("function_name", "").lower()
            arguments = [each["expression"] for each in node.get("arguments", ())]
            if node.get("syntax_type") == "SINGLE_ARROW":
                name, arguments = "json_extract", [node["lhs"], node["expr"]]
            if name == "/" and (factor := _reciprocal(arguments[1])):
                return f"({config_sql.written(arguments[0])}) * {factor:f}"
            if name in _FROM_JSON and on_duckdb and len(arguments) == 2:
                json, path = map(config_sql.written, arguments)
                text = with_exact_numbers(Raw(f"cast({json} as varchar)"))
                return f"{_FROM_JSON[name]}({text}, {path})"
            if name != "number":
                return None
            if len(arguments) != 1 or any(n.startswith("number ") for n in _names(arguments)):
                raise InputError(f"{self.setting}: number() takes one text, and no other number().")
            numbers.append(config_sql.written(arguments[0]))
            at = len(numbers) - 1
            # The fault is raised only where the value is needed, so an `if` can step round it.
            return f'case when "fault {at}" is null then "number {at}" else error("fault {at}") end'

        tree = config_sql.expression(self.sql, self.setting, ["number"])
        return Raw(f"({config_sql.written(config_sql.rewritten(tree, rule))})")


def input_name(header: str) -> str:
    return f"input {column_key(header)}"


def refuse_inexact(plan: Node, setting: str) -> None:
    """Refuse the plan of an amount that passes through a float, or is cut to fewer places."""
    for node in nodes(plan):
        if node.get("return_type", {}).get("id") in ("DOUBLE", "FLOAT"):
            raise InputError(
                f"{setting} passes through a floating-point number, so it would not be exact. "
                "Read each text with number(), and multiply by a decimal rather than divide."
            )
        if node.get("type") == "OPERATOR_CAST":
            before, after = _places(node["children"][0]), _places(node)
            if before is not None and after is not None and after < before:
                raise InputError(
                    f"{setting} would be cut from {before} decimal places to {after}. "
                    "If it should, use round()."
                )


def _places(node: Node) -> int | None:
    type_ = node.get("return_type") or node["value"]["type"]
    return type_["type_info"].get("scale", 0) if type_["id"] == "DECIMAL" else None


def _names(tree: object) -> list[str]:
    return [n["column_names"][0] for n in nodes(tree) if n.get("class") == "COLUMN_REF"]


def _reciprocal(divisor: Node) -> Decimal | None:
    """DuckDB divides in floats. To divide by 100 is to multiply by 0.01, which it does exactly."""
    constant = divisor.get("literal", {})
    if constant.get("kind") not in ("INTEGER", "NUMERIC") or not Fraction(constant["text"]):
        return None
    factor = 1 / Fraction(constant["text"])
    ends = 10**_MOST_PLACES % factor.denominator == 0
    return Decimal(factor.numerator) / factor.denominator if ends else None

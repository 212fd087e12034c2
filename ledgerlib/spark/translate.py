"""DuckDB's SQL to Spark's. SQLGlot does the spelling; the rules here keep the meaning."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

import sqlglot
from sqlglot import exp
from sqlglot.generators.spark import SparkGenerator
from sqlglot.optimizer.qualify import qualify

_ROUND = """case when :b < 0 then round(:a / pow(10, -:b)) * pow(10, -:b)
    else round(:a * pow(10, :b)) / pow(10, :b) end"""
_TYPES = {
    exp.DType.TIMESTAMPNTZ: "timestamp",  # an instant, in a session whose zone is UTC
    exp.DType.INT128: "decimal(38,0)",
}


def parse(query: str, columns: Mapping[str, Iterable[str]]) -> exp.Expr:
    """The query, ready for `to_spark`, given the columns of each relation that it may read.

    Stars and `using` are spelt out, because Spark orders a join's columns its own way.
    """
    tree = sqlglot.parse_one(query, "duckdb")
    read = {table.name.lower() for table in tree.find_all(exp.Table)} & set(columns)
    schema: dict[str, object] = {name: dict.fromkeys(columns[name], "unknown") for name in read}
    tree = qualify(tree, dialect="duckdb", schema=schema, validate_qualify_columns=False)
    for select in list(tree.find_all(exp.Select)):
        _spell_out_windows(select)
        _spell_out_qualify(select)
    # Children first, so that a rule sees its arguments already rewritten.
    for node in reversed(list(tree.dfs())):
        if (rewritten := _same_meaning(node)) is not node:
            node.replace(rewritten)
    return tree


def to_spark(tree: exp.Expr) -> str:
    return _Writer(dialect="spark", unsupported_level=sqlglot.ErrorLevel.RAISE).generate(tree)


def shared_steps(tree: exp.Expr) -> Iterator[tuple[exp.CTE, str]]:
    """Each costly `with` step that is read more than once, and Spark's SQL for it alone."""
    reads = Counter(table.name for table in tree.find_all(exp.Table))
    ctes = tree.ctes if isinstance(tree, exp.Query) else []
    for at, cte in enumerate(ctes):
        if reads[cte.alias] > 1 and cte.find(exp.Group, exp.Window, exp.Join):
            alone = exp.select("*").from_(exp.table_(cte.alias, quoted=True))
            alone.set("with_", exp.With(expressions=[each.copy() for each in ctes[: at + 1]]))
            yield cte, to_spark(alone)


def whole_numberings(tree: exp.Expr) -> Iterator[tuple[exp.Window, exp.Table, str]]:
    """Each `row_number()` over a whole table, the table, and Spark's SQL for it in that order."""
    steps = {cte.alias for cte in tree.find_all(exp.CTE)}
    for select in list(tree.find_all(exp.Select)):
        clauses = {name for name, clause in select.args.items() if clause}
        windows = [
            window for column in select.expressions for window in column.find_all(exp.Window)
        ]
        if clauses != {"expressions", "from_"} or len(windows) != 1:
            continue
        window, table = windows[0], select.args["from_"].this
        whole = isinstance(window.this, exp.RowNumber) and not window.args.get("partition_by")
        if whole and isinstance(table, exp.Table) and table.name not in steps:
            in_order = exp.select("*").from_(table.copy())
            in_order.set("order", window.copy().args.get("order"))
            yield window, table, to_spark(in_order)


class _Writer(SparkGenerator):
    # Spark takes a nested `with` as it is. Moved to the top, two steps of one name would clash.
    EXPRESSIONS_WITHOUT_NESTED_CTES: ClassVar[set[type[exp.Expr]]] = set()


def _spell_out_windows(select: exp.Select) -> None:
    """Spark takes a window's name only in the select list, and reads `over w - x` as one name."""
    defined = {window.name: window for window in select.args.pop("windows", None) or ()}
    for use in list(select.find_all(exp.Window)):
        if use.parent_select is select and (window := defined.get(use.alias)):
            use.set("alias", None)
            copy = window.copy()
            for clause in ("partition_by", "order", "spec"):
                use.set(clause, use.args.get(clause) or copy.args.get(clause))


def _spell_out_qualify(select: exp.Select) -> None:
    """SQLGlot's own rewriting loses the columns of a condition that has more than windows."""
    if not (condition := select.args.pop("qualify", None)):
        return
    names = select.named_selects
    inner = exp.Select()
    for clause in ("expressions", "from_", "joins", "laterals", "where", "group", "having"):
        inner.set(clause, select.args.pop(clause, None))
    inner.append("expressions", exp.alias_(condition.this, "_kept"))
    for at, key in enumerate(select.args["order"].expressions if select.args.get("order") else ()):
        if any(column.table for column in key.find_all(exp.Column)):
            inner.append("expressions", exp.alias_(key.this, f"_key_{at}"))
            key.set("this", exp.column(f"_key_{at}"))
    select.set("expressions", [exp.column(name, quoted=True) for name in names])
    select.from_(inner.subquery("_windowed", copy=False), copy=False).where("_kept", copy=False)


def _same_meaning(node: exp.Expr) -> exp.Expr:
    match node:
        case exp.TimeToUnix():
            return _spark("cast(unix_micros(:a) as double) / 1000000", node.this)
        case exp.UnixToTime() if node.args.get("scale") == exp.UnixToTime.MILLIS:
            return _spark("unix_millis(:a)", node.this)  # `epoch_ms`, of a time
        case exp.Anonymous() if node.name.lower() == "epoch_us":
            return _spark("unix_micros(:a)", *node.expressions)
        case exp.Anonymous() if node.name.lower() == "hash":  # Spark's own has only 32 bits
            return exp.Anonymous(this="xxhash64", expressions=node.expressions)
        case exp.Anonymous() if node.name.lower() == "count_star":  # as DuckDB writes it back
            return _spark("count(*)")
        case exp.Anonymous() if node.name.lower() == "strlen":
            return _spark("octet_length(:a)", *node.expressions)
        case exp.Anonymous() if node.name.lower() == "error":
            return _spark("raise_error(:a)", *node.expressions)
        case exp.JSONExtractScalar():  # Spark's own takes a number through a float
            return _spark("variant_get(:a, :b, 'string')", _variant(node.this), node.expression)
        case exp.JSONExtract():
            return _spark("to_json(variant_get(:a, :b))", _variant(node.this), node.expression)
        case exp.UnixToTime() if not node.args.get("scale"):
            return _spark("timestamp_seconds(:a)", node.this)
        case exp.RegexpReplace() if node.text("modifiers") != "g" or re.search(
            r"[\\$]", node.text("replacement")
        ):
            raise sqlglot.UnsupportedError("regexp_replace needs 'g', and no groups to put back")
        case exp.RegexpFullMatch():
            return _spark(r":a rlike concat('^(?:', :b, ')\\z')", node.this, node.expression)
        case exp.TryCast() if node.to.is_type("bigint"):  # Spark's own takes no 2.0 or 1e3
            return _spark("try_cast(try_cast(:a as decimal(38,0)) as bigint)", node.this)
        case exp.TryCast() if node.to.is_type("timestamptz"):  # Spark's own takes a bare year
            return _spark("try_cast(if(:a like '____-__-__%', :a, null) as timestamp)", node.this)
        case exp.JarowinklerSimilarity():
            return exp.Anonymous(
                this="jaro_winkler_similarity", expressions=[node.this, node.expression]
            )
        case exp.ArrayAgg() if isinstance(node.this, exp.Order):
            raise sqlglot.UnsupportedError("a list in a given order is not translated")
        case exp.DataType() if node.this in _TYPES:
            return exp.DataType.build(_TYPES[node.this], dialect="spark")
        case exp.ArgMin() | exp.ArgMax():
            # DuckDB passes over a row whose value is null.
            order = _spark("case when :a is not null then :b end", node.this, node.expression)
            node.set("expression", order)
        case exp.Div():
            return _spark("try_divide(cast(:a as double), :b)", node.this, node.expression)
        case exp.Round() if (places := node.args.get("decimals")) and places.find(exp.Column):
            return _spark(_ROUND, node.this, places)  # Spark wants a constant
        case exp.Interval() if not isinstance(node.this, exp.Literal):
            return _spark(f":a * interval '1' {node.text('unit')}", node.this)
        case exp.Like() if not isinstance(node.parent, exp.Escape):
            # In Spark a backslash escapes, even where no escape is named.
            node.set("expression", _spark(r"replace(:a, '\\', '\\\\')", node.expression))
    return node


def _variant(json: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this="parse_json", expressions=[json])  # which SQLGlot would leave out


def _spark(template: str, *arguments: exp.Expr) -> exp.Expr:
    """Spark SQL with the arguments in place of `:a` and `:b`."""
    tree = sqlglot.parse_one(f"({template})", "spark")
    for place in list(tree.find_all(exp.Placeholder)):
        place.replace(exp.paren(arguments["ab".index(place.name)]))
    return tree

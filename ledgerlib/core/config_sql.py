"""The guard on SQL in a config, which may read the loaded tables and do nothing else.

DuckDB parses the text, and each node of its tree must be on a list here. What runs is that tree
written out again, so a comment or a semicolon cannot reach the query around it.
"""

import json
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

import duckdb

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Raw, literal, selected
from ledgerlib.core.trees import branches, nodes

Node = dict[str, Any]

_OF_ONE_ROW = "BETWEEN CASE CAST COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION LAMBDA"
_OF_ONE_ROW += " OPERATOR TYPE ORDER_MODIFIER"
_OF_A_QUERY = f"""{_OF_ONE_ROW} STAR SUBQUERY WINDOW SELECT_NODE SET_OPERATION_NODE
    RECURSIVE_CTE_NODE BASE_TABLE EMPTY EXPRESSION_LIST JOIN PIVOT TABLE_FUNCTION DISTINCT_MODIFIER
    LIMIT_MODIFIER ORDER_DEFAULT ASCENDING DESCENDING"""
_TYPES = """bigint boolean date decimal double float hugeint integer interval json list smallint
    struct time timestamp timestamptz tinyint ubigint uinteger uuid varchar text string numeric int
    bool datetime real"""
_TABLE_FUNCTIONS = "generate_series json_each range unnest"
_FUNCTIONS = """+ - * / // % ** ^ & | << >> || ^@ ->> ~~ !~~ ~~* !~~* ~~~ if ifnull nullif hash
    abs ceil ceiling exp floor greatest least ln log log10 log2 mod pow power round round_even sign
    sqrt trunc isfinite isnan
    ascii chr concat concat_ws contains ends_with format instr lcase left len length levenshtein
    like_escape ilike_escape not_like_escape not_ilike_escape lower lpad ltrim md5 nfc_normalize
    parse_filename position prefix printf regexp_extract regexp_extract_all regexp_full_match
    regexp_matches regexp_replace regexp_split_to_array replace reverse right rpad rtrim sha256
    split split_part starts_with str_split string_split strip_accents strpos substr substring suffix
    translate trim ucase upper url_decode
    date_add date_diff date_part date_sub date_trunc datediff day dayname dayofmonth dayofweek
    dayofyear epoch epoch_ms epoch_ns epoch_us hour isodow last_day make_date make_timestamp
    make_timestamp_ms minute month monthname quarter second strftime strptime time_bucket timezone
    to_days to_hours to_microseconds to_milliseconds to_minutes to_months to_seconds to_timestamp
    to_weeks to_years try_strptime week weekday year yearweek
    json_array_length json_contains json_exists json_extract json_extract_string json_keys
    json_type json_valid json_value to_json
    array_length array_to_string generate_series list_contains list_distinct list_extract
    list_filter list_has_any list_max list_min list_position list_sort list_sum list_transform
    list_value range row struct_extract struct_pack"""
_FUNCTIONS_OVER_ROWS = """unnest json_each
    any_value arg_max arg_min array_agg avg bool_and bool_or corr count count_if count_star first
    last list mad max max_by mean median min min_by mode product quantile quantile_cont
    quantile_disc stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank
    row_number"""


def query(
    text: str, relations: Collection[str], setting: str, functions: Collection[str] = ()
) -> Raw:
    """One `select` over these relations, safe to put in brackets. `setting` names it in errors."""
    tree = _parsed(text, setting)
    allowed = [*_FUNCTIONS.split(), *_FUNCTIONS_OVER_ROWS.split(), *functions]
    _check(tree, _OF_A_QUERY.split(), allowed, setting)
    _check_tables(tree, {name.lower() for name in relations}, setting)
    return _written(tree)


def tables_read(text: str) -> set[str]:
    """The names, in lower case, that a text which `query` has passed selects from."""
    tables = [node for node in nodes(_parsed(text, "")) if node.get("type") == "BASE_TABLE"]
    return {table["qualified_name"]["path"][0].lower() for table in tables}


def expression(text: str, setting: str, functions: Collection[str] = ()) -> Node:
    """The tree of a value worked out from one row. It may call these `functions` too."""
    tree = _parsed(f"select {text}", setting)
    values: list[Node] = tree.get("select_list") or [{}]
    value, *others = values
    # Anything after the value, such as `from` or a second column, shows as a difference.
    if others or not value or _written(tree) != f"SELECT {written(value)}" or value["alias"]:
        raise InputError(f"{setting} must be one SQL expression, and is {text!r}.")
    _check(value, _OF_ONE_ROW.split(), [*_FUNCTIONS.split(), *functions], setting)
    return value


def written(value: Node) -> Raw:
    """An expression's tree as SQL."""
    tree = _parsed("select 1", "") | {"select_list": [value]}
    return Raw(_written(tree).removeprefix("SELECT "))


def rewritten(tree: Any, rule: Callable[[Node], str | None]) -> Any:
    """The tree with our own SQL in place of each node that `rule` gives some for, leaves first."""
    if isinstance(tree, list):
        return [rewritten(each, rule) for each in tree]
    if not isinstance(tree, dict):
        return tree
    node = {key: rewritten(each, rule) for key, each in tree.items()}
    ours = rule(node) if "class" in node else None
    return node if ours is None else _parsed(f"select {ours}", "")["select_list"][0]


def plan(value: str, columns: Mapping[str, str], setting: str) -> Node:
    """How DuckDB would work out a checked value from columns of these types."""
    row = selected({name: f"cast(null as {type_})" for name, type_ in columns.items()}) or "1"
    planned: Node = json.loads(_call("json_serialize_plan", f"select {value} from (select {row})"))
    if planned["error"]:
        cause = planned["error_message"].splitlines()[0].rstrip(".")
        raise InputError(
            f"{setting} cannot be worked out: {cause}. "
            "Each column is text, which number() makes a number."
        )
    return planned


def _check(tree: Node, kinds: Collection[str], functions: Collection[str], setting: str) -> None:
    for node in nodes(tree):
        kind, used = node.get("class", node.get("type")), None
        if isinstance(kind, str) and kind not in kinds:
            used = f"a {kind.lower().replace('_', ' ')}"
        elif kind == "TYPE" and node["type_name"].lower().split()[0] not in _TYPES.split():
            used = f"the type {node['type_name']}"
        elif kind == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "")
            used = None if name.lower() in _TABLE_FUNCTIONS.split() else f"{name}()"
        elif kind in ("FUNCTION", "WINDOW"):
            name = ".".join(node["qualified_name"]["path"])
            used = None if name.lower() in functions else f"{name}()"
        if used:
            raise InputError(
                f"{setting} uses {used}, which is not allowed there. SQL in a config can only work "
                "out values from the loaded rows, and an expression from its own row."
            )


def _check_tables(tree: Any, known: set[str], setting: str) -> None:
    """DuckDB takes a table that it does not know for a file, so a step counts only in its scope."""
    if isinstance(tree, dict):
        for step in tree.get("cte_map", {}).get("map", ()):
            _check_tables(step["value"], known, setting)
            known = known | {step["key"].lower()}
        tree = {key: branch for key, branch in tree.items() if key != "cte_map"}
        if tree.get("type") == "RECURSIVE_CTE_NODE":
            _check_tables(tree.pop("left"), known, setting)
            known = known | {tree["cte_name"].lower()}
        if tree.get("type") == "BASE_TABLE":
            path = tree["qualified_name"]["path"]
            if len(path) > 1 or path[0].lower() not in known:
                raise InputError(
                    f"{setting} reads {'.'.join(path)!r}, which is no loaded table. "
                    f"The tables are: {', '.join(sorted(known))}."
                )
    for branch in branches(tree):
        _check_tables(branch, known, setting)


def _parsed(text: str, setting: str) -> Node:
    try:
        parsed = json.loads(_call("json_serialize_sql", text))
        list(nodes(parsed))
    except RecursionError:
        raise InputError(f"{setting} is nested too deeply.") from None
    if parsed["error"] and parsed["error_type"] == "parser":
        raise InputError(f"{setting} is not valid SQL: {parsed['error_message'].splitlines()[0]}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise InputError(f"{setting} must be one `select`. SQL in a config changes nothing.")
    tree: Node = parsed["statements"][0]["node"]
    return tree


def _written(tree: Node) -> Raw:
    return Raw(_call("json_deserialize_sql", json.dumps({"statements": [{"node": tree}]})))


@cache
def _call(function: str, text: str) -> str:
    with _parser().cursor() as cursor:
        return str(cursor.execute(f"select {function}({literal(text)})").fetchall()[0][0])


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"enable_external_access": False, "threads": 1})

"""What serverless refuses in SQL text. It is matched, not parsed, so it may have holes, like an f-string."""

import re
from collections.abc import Iterator

from simulator.compute.refusals import SETTABLE, is_dbfs, on_a_volume
from simulator.lint.report import Report
from simulator.lint.values import HOLE, BadName, Text
from simulator.sql.splitting import COMMENT, QUOTED

NAME = r"[\w.`\0]+"
COLUMNS = r"(?:\((?:[^()]|\([^()]*\))*\)\s*)?"
# The start of a statement, and its refusal. The first group is what the message names.
STATEMENTS = {
    r"((?:UN)?CACHE\s+(?:LAZY\s+)?TABLE|CLEAR\s+CACHE)\b": "sql cache",
    r"(REFRESH(?:\s+TABLE)?)\s+(?!MATERIALIZED\s|STREAMING\s|FOREIGN\s|FUNCTION\s|\0|\s)": "sql cache",
    r"REFRESH\s+(?:MATERIALIZED|STREAMING)\s.*\s(ASYNC)[\s;]*$": "async refresh",
    r"CREATE\s+(?:OR\s+REPLACE\s+)?(GLOBAL)\s+TEMP": "global temp view",
    rf"CREATE\s+(?:OR\s+REPLACE\s+)?TEMP\w*\s+TABLE\s+{NAME}\s*{COLUMNS}(USING)\b": "temporary table format",
}
HIVE_METASTORE = r"(?i)(?<![\w./])`?hive_metastore`?(?:\.[\w.`\0]*|\s*;?\s*$)"
KEEPS_A_PLAIN_NAME = (
    r"(?i)(try_)?cast|(pos)?explode(_outer)?|inline(_outer)?|stack|json_tuple|(session_)?window"
)


def check_sql(sql: Text, report: Report) -> None:
    text = re.sub(rf"(?s){COMMENT}|({QUOTED})", lambda found: found[1] or " ", sql.text)
    code = re.sub(rf"(?s){QUOTED}", lambda found: found[0] if found[0][0] == "`" else "''", text)

    def add(feature: str, word: str, subject: str = "", replacement: str | None = None) -> None:
        shown = (subject or word).replace(HOLE, "…")
        report.add(feature, sql.node, shown, replacement, re.split("[\n\0]", word)[0])

    for pattern, feature in STATEMENTS.items():
        if found := re.match(rf"(?is)\s*{pattern}", code):
            add(feature, found[1], " ".join(found[1].upper().split()), _temporary_table(text))
    setting = re.match(r"(?i)\s*(?:RE)?SET\s+`?(\w+[.:][\w.:-]+(?=`?\s*(?:=|;|$))|\w+(?=\s*=))", code)
    if setting and setting[1] not in SETTABLE:
        add("conf", setting[1])
    for found in re.finditer(r"\$\{\S+?\}", text):
        add("hive variable", found[0])
    for found in re.finditer(r"(?i)\bglobal_temp\.", code):
        add("global temp view", found[0])
    for found in re.finditer(HIVE_METASTORE, code):
        add("hive metastore", found[0].rstrip("; \n"))
    for found in re.finditer(
        rf"(?is)(\b(?:LOCATION|FROM|INTO|path)\s*=?\s*|_files\(\s*|\w\.)({QUOTED})", text
    ):
        if is_dbfs(path := found[2][1:-1]):
            add("dbfs", path, replacement=on_a_volume(path).replace(HOLE, "…"))


def _temporary_table(text: str) -> str | None:
    found = re.match(r"(?is)\s*CACHE\s+(?:LAZY\s+)?TABLE\s+(\w+)\s+(?:AS\s+)?(?=SELECT|WITH|\()", text)
    return f"CREATE OR REPLACE TEMP TABLE {found[1]} AS ..." if found else None


def bad_names_in_query(text: str) -> Iterator[BadName]:
    flat = re.sub(rf"(?s){COMMENT}|{QUOTED}", "''", text)
    if re.match(r"(?i)\s*SELECT\s", flat):
        outer = _without_brackets(flat)
        start = re.match(r"(?i)\s*SELECT\s+(DISTINCT\s)?", outer)
        position = start.end() if start else 0
        for item in re.split(r"(?i)\sFROM\s", outer[position:])[0].split(","):
            yield from bad_names_in_expression(flat[position : position + len(item)])
            position += len(item) + 1


def bad_names_in_expression(text: str) -> Iterator[BadName]:
    """A call with no alias is named after its own text, brackets and all."""
    found = re.fullmatch(r"\s*(\w+)\(_*\)\s*", _without_brackets(text))
    if found and not re.fullmatch(KEEPS_A_PLAIN_NAME, found[1]):
        name = " ".join(text.split())
        yield BadName(name, f"{name} AS {plain_name(name)}")


def plain_name(text: str) -> str:
    return "_".join(re.findall(r"\w+", text)).lower()


def _without_brackets(text: str) -> str:
    """The same length, with what is inside brackets blanked."""
    depth, kept = 0, []
    for character in text:
        depth -= character == ")"
        kept.append("_" if depth > 0 else character)
        depth += character == "("
    return "".join(kept)

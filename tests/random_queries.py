"""Seeded tables, and queries over them in the SQL that Spark and DuckDB both take."""

import datetime
import random
from dataclasses import dataclass, replace
from decimal import Decimal

KINDS = {"k": "int", "j": "int", "n": "int", "s": "text", "t": "text", "d": "decimal"}
KINDS |= {"x": "double", "born": "date"}
WORDS = ["", "a", "ab", "abc", "b%", "b_c", "Zoë", "zebra", "the quick brown fox"]
LONG_WORDS = ["ab" * 700, "ab" * 700 + "c", "long " * 60]
SMALL_TABLES = {"t0": 0, "t1": 7, "t2": 25, "t3": 40, "t4": 60}
LARGE_ROWS = 9000
FIRST_DAY = datetime.date(1999, 12, 25)
PLANS = [
    *([], [], ["--threshold", "-1"], ["--threshold", "300"]),
    ["--threshold", "300", "--adaptive", "off"],
    ["--threshold", "100", "--prefer-sort-merge", "off"],
    ["--strategy", "shuffle_hash:fact"],
    ["--strategy", "broadcast_hash:fact"],
    ["--broadcast-scope", "node", "--simd", "portable"],
    ["--memory-limit", "16MiB"],
    ["--threshold", "-1", "--bloom-filter", "on"],
    ["--strategy", "broadcast_range"],
]


def make_tables(seed):
    """Arrow tables whose columns differ in width, scale and form from one to the next."""
    import pyarrow as pa

    pick = random.Random(seed)

    def column(rows, values, kind, null_share=0.15):
        cells = [None if pick.random() < null_share else pick.choice(values) for _ in range(rows)]
        return pa.array(cells, kind)

    tables = {}
    for number, (name, rows) in enumerate({**SMALL_TABLES, "big": LARGE_ROWS}.items()):
        keys = range(-3, 3000 if name == "big" else 9)
        scale = 1 + number % 2
        tables[name] = pa.table(
            {
                "k": column(rows, keys, [pa.int32(), pa.int64(), pa.int16()][number % 3]),
                "j": column(rows, range(5), [pa.int64(), pa.uint8()][number % 2], 0.1),
                "n": column(rows, [*range(12), 2**33], pa.int64(), 0),
                "s": column(rows, WORDS[1 : 5 + number], pa.string()),
                "t": column(rows, WORDS[1:] * 3 + LONG_WORDS[: number % 4], pa.string()),
                "d": column(rows, [Decimal(v) / 2 for v in range(-4, 9)], pa.decimal128(9, scale)),
                "x": column(rows, [v / 4 for v in range(-4, 9)], pa.float64()),
                "born": column(
                    rows, [FIRST_DAY + datetime.timedelta(9 * v) for v in range(9)], pa.date32()
                ),
            }
        )
    return tables


@dataclass(frozen=True)
class Scope:
    columns: list  # of (text, kind)
    depth: int = 0  # of subqueries


class Generator:
    def __init__(self, seed):
        self.pick = random.Random(seed)
        self.aliases = 0
        self.has_large = False

    def chance(self, share):
        return self.pick.random() < share

    def one(self, *choices):
        """Calls one of the functions."""
        return self.pick.choice(choices)()

    def literal(self, kind):
        pick = self.pick
        return {
            "int": lambda: str(pick.randint(0, 8)),
            "decimal": lambda: pick.choice(["1.5", "0.25", "2.0", "3"]),
            "double": lambda: pick.choice(["0.5e0", "1e0", "1.25e0"]),
            "text": lambda: f"'{pick.choice(WORDS + LONG_WORDS[2:])}'",
            "date": lambda: f"DATE '{FIRST_DAY + datetime.timedelta(3 * pick.randint(0, 20))}'",
        }[kind]()

    def column(self, scope, kind):
        names = [text for text, own in scope.columns if own == kind]
        return self.pick.choice(names) if names else self.literal(kind)

    def kind(self):
        return self.pick.choice(["int", "int", "int", "text", "text", "decimal", "double", "date"])

    def value(self, scope, kind, depth=2):
        if depth == 0 or self.chance(0.55):
            return self.column(scope, kind)

        def of(other):
            return self.literal(other) if self.chance(0.3) else self.value(scope, other, depth - 1)

        def wide(text):
            return f"CAST({text} AS BIGINT)"  # DuckDB computes in its columns' widths

        general = [
            lambda: f"coalesce({of(kind)}, {of(kind)})",
            lambda: f"CASE WHEN {self.test(scope, depth - 1)} THEN {of(kind)} ELSE {of(kind)} END",
            lambda: f"CASE WHEN {self.test(scope, 0)} THEN {of(kind)} END",
        ]
        own = {
            "int": [
                lambda: f"({wide(of('int'))} {self.pick.choice('+-')} {of('int')})",
                lambda: f"({wide(of('int'))} * 3)",
                lambda: f"({wide(of('int'))} % 4)",
                lambda: f"length({of('text')})",
                lambda: f"{self.pick.choice(['year', 'month', 'day'])}({of('date')})",
            ],
            "decimal": [
                lambda: f"({of('decimal')} {self.pick.choice('+-*')} {self.column(scope, kind)})",
                lambda: f"abs({of('decimal')} - 1)",
            ],
            "double": [
                lambda: f"({of('double')} {self.pick.choice('+-*')} {of('double')})",
                lambda: f"({of('decimal')} / 4)",
                lambda: f"({of('double')} / nullif({self.column(scope, 'int')} % 2, 0))",
            ],
            "text": [
                lambda: f"substring({of('text')}, {self.pick.randint(1, 3)}, 2)",
                lambda: f"substring({of('text')}, 2)",
                lambda: f"CAST({of('int')} AS VARCHAR)",
            ],
            "date": [
                lambda: f"({of('date')} + 9)",
                lambda: f"CAST({of('date')} - INTERVAL 1 MONTH AS DATE)",
            ],
        }
        return self.one(*general, *own[kind], *own[kind])

    def comparison(self, left, right, equal_share=0.3):
        op = "=" if self.chance(equal_share) else self.pick.choice(["<", "<=", ">", ">=", "<>"])
        kind = self.kind()
        is_exact = kind in ("int", "decimal") and self.chance(0.2)
        other = self.pick.choice(["int", "decimal"]) if is_exact else kind
        return f"{self.value(left, kind, 1)} {op} {self.value(right, other, 1)}"

    def test(self, scope, depth=2):
        kind, negation = self.kind(), self.pick.choice(["", "", "NOT "])
        value = self.value(scope, kind, min(depth, 1))
        if depth > 0 and self.chance(0.3):
            word = self.pick.choice(["AND", "OR", "OR"])
            return f"{negation}({self.test(scope, depth - 1)} {word} {self.test(scope, depth - 1)})"
        items = ", ".join(self.literal(kind) for _ in range(self.pick.choice([1, 3, 10])))
        pattern = self.pick.choice(["a%", "%b%", "_b%", "%c", "%a%b_", "Zo_"])
        return self.one(
            lambda: f"{value} {self.pick.choice(['<', '>=', '<>', '='])} {self.literal(kind)}",
            lambda: f"{self.literal(kind)} {self.pick.choice(['<=', '>'])} {value}",
            lambda: self.comparison(scope, scope),
            lambda: f"({value} IS {negation}NULL)",
            lambda: f"{value} {negation}IN ({items}{', NULL' if self.chance(0.1) else ''})",
            lambda: f"{value} {negation}BETWEEN {self.literal(kind)} AND {self.literal(kind)}",
            lambda: f"{self.value(scope, 'text', 1)} {negation}LIKE '{pattern}'",
        )

    def link(self, left, right):
        """Mostly equalities, as joins have."""
        terms = [self.comparison(left, right, 0.85)]
        while self.chance(0.35):
            both = Scope(left.columns + right.columns)
            terms.append(
                self.one(
                    lambda: self.comparison(left, right),
                    lambda: self.test(self.pick.choice([left, right]), 1),
                    lambda: self.test(both, 1),  # noqa: B023
                )
            )
        if self.chance(0.08):
            return f"({' AND '.join(terms)} OR {terms[0]} AND {self.test(right, 0)})"
        return " AND ".join(terms)

    def aggregate(self, scope, kind):
        def of(other):
            return self.value(scope, other, 1)

        choices = [lambda: f"{self.pick.choice(['min', 'max'])}({of(kind)})"]
        if kind in ("int", "decimal", "double"):
            choices.append(lambda: f"sum({of(kind)})")
        if kind == "int":
            choices.append(lambda: "count(*)")
            choices.append(lambda: f"count({self.pick.choice(['', 'DISTINCT '])}{of(self.kind())})")
        return self.one(*choices)

    def subquery_body(self, outer):
        tables, inner = self.relation(outer.depth + 1, self.pick.choice([1, 1, 1, 2]))
        terms = [self.link(inner, outer)] if self.chance(0.65) else []
        terms += [self.filter(inner)] if self.chance(0.5) else []
        return f"FROM {tables}" + (f" WHERE {' AND '.join(terms)}" if terms else ""), inner

    def scalar(self, outer, kind):
        body, inner = self.subquery_body(outer)
        value = self.aggregate(inner, kind)
        having = f" HAVING count(*) > {self.pick.randint(0, 2)}" if self.chance(0.1) else ""
        return f"(SELECT {value} {body}{having})"

    def subquery_test(self, outer):
        kind, negation = self.kind(), self.pick.choice(["", "NOT "])
        value = self.value(outer, kind, 1)
        if self.chance(0.3):
            return f"{value} {self.pick.choice(['<', '=', '>='])} {self.scalar(outer, kind)}"
        body, inner = self.subquery_body(outer)
        if self.chance(0.5):
            return f"{negation}EXISTS (SELECT * {body})"
        distinct = "DISTINCT " if self.chance(0.2) else ""
        return f"{value} {negation}IN (SELECT {distinct}{self.value(inner, kind, 1)} {body})"

    def filter(self, scope):
        if scope.depth >= 2 or self.chance(0.6):
            return self.test(scope)
        test = self.subquery_test(scope)
        return f"({test} OR {self.test(scope, 0)})" if self.chance(0.25) else test

    def table(self, depth):
        self.aliases += 1
        alias = f"a{self.aliases}"
        if depth < 2 and self.chance(0.18):
            kinds = [self.kind() for _ in range(3)] + ["int"]
            text = self.select(depth + 1, kinds)
            if self.chance(0.3):
                word = self.pick.choice(["UNION ALL", "UNION ALL", "UNION"])
                text = f"({text}) {word} ({self.select(depth + 1, kinds)})"
            return f"({text}) {alias}", [(f"{alias}.c{i}", kind) for i, kind in enumerate(kinds)]
        name = self.pick.choices(list(SMALL_TABLES), [1, 4, 6, 4, 3])[0]
        if depth == 0 and not self.has_large and self.chance(0.12):
            name, self.has_large = "big", True
        return f"{name} {alias}", [(f"{alias}.{column}", kind) for column, kind in KINDS.items()]

    def relation(self, depth, count):
        text, columns = self.table(depth)
        for _ in range(count - 1):
            table, more = self.table(depth)
            how = self.pick.choice(["", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
            text += f" {how} JOIN {table} ON {self.link(Scope(columns), Scope(more))}"
            if self.has_large:  # or a product of several would take long
                left = self.column(Scope(columns), "int")
                text += f" AND {left} = {more[-1 if '(' in table else 0][0]}"
            columns = columns if how in ("SEMI", "ANTI") else columns + more
        return text, Scope(columns, depth)

    def select(self, depth, kinds):
        tables, scope = self.relation(depth, self.pick.choice([1, 2] if depth else [1, 2, 2, 3, 4]))
        if self.has_large:
            scope = replace(scope, depth=max(depth, 1))
        rest = f" WHERE {self.filter(scope)}" if self.chance(0.6) else ""
        rest += f" AND {self.filter(scope)}" if rest and self.chance(0.3) else ""
        items = [self.value(scope, kind) for kind in kinds]
        if self.chance(0.35):
            keys = [self.column(scope, kind) for kind in kinds[: self.pick.randint(0, 2)]]
            items = keys + [self.aggregate(scope, kind) for kind in kinds[len(keys) :]]
            rest += f" GROUP BY {', '.join(str(i + 1) for i in range(len(keys)))}" if keys else ""
            rest += f" HAVING {self.aggregate(scope, 'int')} > 1" if self.chance(0.25) else ""
        elif depth == 0 and self.chance(0.2):
            items[-1] = self.one(
                lambda: self.scalar(scope, kinds[-1]), lambda: self.subquery_test(scope)
            )
        columns = ", ".join(f"{item} AS c{i}" for i, item in enumerate(items))
        text = f"SELECT {'DISTINCT ' if self.chance(0.12) else ''}{columns} FROM {tables}{rest}"
        self.is_ordered = self.chance(0.1 if depth else 0.4)
        if not self.is_ordered:
            return text
        ways = ["", "", " DESC", " NULLS LAST", " DESC NULLS FIRST"]
        order = self.pick.sample(range(len(kinds)), len(kinds))
        text += " ORDER BY " + ", ".join(f"c{i}{self.pick.choice(ways)}" for i in order)
        return text + (f" LIMIT {self.pick.choice([0, 1, 5, 30])}" if self.chance(0.5) else "")


def make_query(seed):
    """The text, whether its rows come in order, the ranks, and options for the planner."""
    generator = Generator(seed)
    pick = generator.pick
    sql = generator.select(0, [generator.kind() for _ in range(pick.randint(1, 4))])
    return (
        sql,
        generator.is_ordered,
        pick.choices([1, 2, 3, 4], [12, 2, 2, 1])[0],
        pick.choice(PLANS),
    )

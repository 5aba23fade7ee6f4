from dataclasses import dataclass
from functools import cache

import pytest
from harness import run
from oracle import join_arrays, read_arrays, result_of


@dataclass(frozen=True)
class Generated:
    path: str

    @property
    def join(self):
        return (f"{self.path}:/fact", f"{self.path}:/dim", "--on", "key")

    def columns(self, side):
        return read_arrays(self.path, side)

    def expected(self, how="inner"):
        return expected_result(self, how)


@cache
def expected_result(tables, how):
    return result_of(join_arrays(tables.columns("fact"), tables.columns("dim"), how))


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """Makes tables from `generate` options, once for each set of them."""

    @cache
    def generate(options):
        path = tmp_path_factory.mktemp("generated") / "tables.h5"
        run("generate", path, *options.split())
        return Generated(str(path))

    return generate

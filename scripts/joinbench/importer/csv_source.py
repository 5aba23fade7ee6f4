"""CSV and TSV, through the standard library's reader, which leaves every cell as it was written."""

import codecs
import csv
import gzip
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .messages import Progress, Refusal, cause_of, tell
from .names import choose_columns
from .options import Options
from .table import Chunk, TableShape, rows_per_chunk
from .text_column import ESCAPE, Form, TextColumn

CHARACTERS_PER_CHUNK = 16 << 20
SNIFFED_CHARACTERS = 4096
DELIMITER_OPTIONS = {",": ",", ";": "';'", "\t": "tab", "|": "'|'"}
ENCODING_ADVICE = (
    "pass its encoding, such as --encoding cp1252 (Windows, Latin-1) or --encoding utf-16"
)

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


class CsvSource:
    def __init__(self, path: Path, options: Options) -> None:
        self._path = path
        self._options = options
        is_tsv = {".tsv", ".tab"} & {suffix.lower() for suffix in path.suffixes}
        self._delimiter = options.delimiter or ("\t" if is_tsv else ",")
        self._is_delimiter_known = bool(options.delimiter or options.exported)
        if not self._is_delimiter_known and len(options.names or []) != 1:
            self._delimiter = self._sniff_delimiter()
        self._header_line, header = self._read_header()
        self._width = len(header)
        self._positions = choose_columns(header, options)
        self._columns = [TextColumn(name, options) for name in self._positions]
        self._empty_rows = 0

    def survey(self) -> TableShape:
        progress = Progress("scanned")
        for lines, cells_by_column in self._text_chunks():
            for column, cells in zip(self._columns, cells_by_column, strict=True):
                column.survey(cells, lines)
            progress.advance(len(lines))
        progress.finish()
        shape = TableShape(progress.rows, [column.shape() for column in self._columns])
        if self._empty_rows:
            tell(f"rows left out because all their cells are empty: {self._empty_rows:,}")
        return shape

    def chunks(self) -> Iterator[Chunk]:
        for _, cells_by_column in self._text_chunks():
            pairs = zip(self._columns, cells_by_column, strict=True)
            yield [column.convert(cells) for column, cells in pairs]

    def _lines(self) -> Iterator[str]:
        encoding = self._options.encoding
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        open_text = gzip.open if self._path.suffix.lower() == ".gz" else open
        try:
            with open_text(self._path, "rt", encoding=codec, newline="") as file:
                yield from islice(file, self._options.skip_lines, None)
        except UnicodeError as error:
            raise Refusal(f"{self._path} is not {encoding} text; {ENCODING_ADVICE}") from error
        except (OSError, EOFError, zlib.error) as error:
            raise Refusal(f"cannot read {self._path}: {cause_of(error)}") from error

    def _sniff_delimiter(self) -> str:
        """From the header alone, so that no value can change how a file is split."""
        header = next(filter(str.strip, self._lines()), "")[:SNIFFED_CHARACTERS]
        sniffer = csv.Sniffer()
        sniffer.preferred = [self._delimiter, *DELIMITER_OPTIONS]
        try:
            return sniffer.sniff(header, "".join(DELIMITER_OPTIONS)).delimiter
        except csv.Error:  # one column
            return self._delimiter

    def _rows(self) -> Iterator[Row]:
        skipped = self._options.skip_lines
        csv.field_size_limit(CHARACTERS_PER_CHUNK + len(ESCAPE))
        line = skipped + 1
        reader = csv.reader(
            self._lines(),
            delimiter=self._delimiter,
            skipinitialspace=self._options.skip_spaces,
            strict=True,
        )
        try:
            for cells in reader:
                yield line, cells
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise Refusal(
                f"{self._path}, line {line}: {error}; check the quotes there, and that the "
                f"cells are separated by {self._delimiter!r} (else pass --delimiter)"
            ) from error

    def _read_header(self) -> tuple[int, list[str]]:
        if self._options.names:
            return 0, self._options.names
        line, cells = next((row for row in self._rows() if "".join(row[1]).strip()), (0, []))
        if not cells:
            raise Refusal(f"{self._path} has no header: it is empty, or all its lines are skipped")
        text = "".join(cells)
        if "\0" in text:
            raise Refusal(f"{self._path} is not {self._options.encoding} text; {ENCODING_ADVICE}")
        likelier = max(DELIMITER_OPTIONS, key=text.count)
        other = likelier != self._delimiter and text.count(likelier) >= len(cells)
        if other and not self._is_delimiter_known:
            raise Refusal(
                f"{self._path}, line {line}: the header seems to be separated by {likelier!r}; "
                f"pass --delimiter {DELIMITER_OPTIONS[likelier]}, or --skip-lines if it is a title"
            )
        if self._options.exported:
            return line, [cell.removeprefix(ESCAPE) for cell in cells]
        header = [cell.strip() for cell in cells]
        while not header[-1]:  # spreadsheets pad every row to the width of the sheet
            header.pop()
        if len(header) > 1 and all(cell.startswith(" ") for cell in cells[1 : len(header)]):
            tell("spaces after a delimiter stay in the text; pass --skip-spaces to drop them")
        if any(map(Form.REAL.value.fullmatch, header)):
            tell(
                f"line {line} is taken for the header, but has numbers; if it is data, pass --names"
            )
        return line, header

    def _text_chunks(self) -> Iterator[tuple[list[int], list[list[str]]]]:
        """Each chunk's line numbers, and the cells of each chosen column."""
        width, most_rows = self._width, rows_per_chunk(self._width)
        lines: list[int] = []
        flat: list[str] = []
        characters = self._empty_rows = 0
        for line, cells in self._rows():
            if line <= self._header_line:
                continue
            text = "".join(cells).strip()
            # A lone "" is how a null row is written; in a wider file, only an export means one.
            if not text and not (len(cells) == width and (width == 1 or self._options.exported)):
                self._empty_rows += len(cells) > 1
                continue
            if len(cells) != width:
                cells = self._without_padding(line, cells)
            lines.append(line)
            flat += cells
            characters += len(text)
            if len(lines) == most_rows or characters > CHARACTERS_PER_CHUNK:
                yield lines, [flat[position::width] for position in self._positions.values()]
                lines, flat, characters = [], [], 0
        yield lines, [flat[position::width] for position in self._positions.values()]

    def _without_padding(self, line: int, cells: list[str]) -> list[str]:
        if len(cells) > self._width and not "".join(cells[self._width :]).strip():
            return cells[: self._width]
        header = f"the header on line {self._header_line}" if self._header_line else "--names"
        raise Refusal(
            f"{self._path}, line {line}: the row has {len(cells)} cells, but {header} names "
            f"{self._width}; if a title stands above the header, pass --skip-lines N; if cells "
            f"are not separated by {self._delimiter!r}, pass --delimiter; else mend that line"
        )

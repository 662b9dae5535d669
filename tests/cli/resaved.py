"""Text as editors and spreadsheets save it again. Each way takes lines, and gives bytes."""

import gzip
import re


def _table(lines, separator, point=".", quote="", pad=False):
    rows = [line.split() if line[0] not in "#%" else [line] for line in lines]
    width = max(map(len, rows)) if pad else 0
    return "".join(
        separator.join(
            [quote + cell.replace(".", point) + quote for cell in row]
            + [quote * 2] * (width - len(row))
        )
        + "\n"
        for row in rows
    ).encode()


def _titled(lines):
    comments = sum(line.startswith("%") for line in lines)
    return "\n".join([*lines[:comments], "My data, run 5 of 2024", *lines[comments:]]).encode()


ENCODINGS = {
    "crlf": lambda lines: "\r\n".join(lines).encode(),
    "cr": lambda lines: "\r".join(lines).encode(),
    "blank lines": lambda lines: ("\n \n" + "\n\n".join(lines) + "\n\n").encode(),
    "bom": lambda lines: "\n".join(lines).encode("utf-8-sig"),
    "utf-16": lambda lines: "\r\n".join(lines).encode("utf-16"),
    "utf-16-be": lambda lines: ("\ufeff" + "\n".join(lines)).encode("utf-16-be"),
}

WAYS = ENCODINGS | {
    "gzip": lambda lines: gzip.compress("\n".join(lines).encode()),
    "gzip in two members, of utf-16": lambda lines: b"".join(
        gzip.compress(part)
        for part in re.fullmatch(b"(.{9})(.*)", "\n".join(lines).encode("utf-16"), re.S).groups()
    ),
    "title": _titled,
    "tabs": lambda lines: _table(lines, "\t", pad=True),
    "commas": lambda lines: _table(lines, ",", pad=True),
    "commas and blanks": lambda lines: _table(lines, ", "),
    "bars": lambda lines: _table(lines, "|"),
    "semicolons and decimal commas": lambda lines: _table(lines, ";", ",", pad=True),
    "tabs and decimal commas": lambda lines: _table(lines, "\t", ","),
    "quoted decimal commas": lambda lines: _table(lines, ",", ",", '"', pad=True),
}

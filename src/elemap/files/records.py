"""Reads JSON in the shapes that programs write tables in. Values keep their types."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from elemap.files.cells import typed_column
from elemap.files.layout import check_grid, grid_table
from elemap.files.table import Table
from elemap.runtime.errors import InputError


def json_table(text: str, name: str) -> Table:
    """Read one JSON document, or one on each line."""
    if not text.strip():
        raise InputError("it is empty.")
    decoder = json.JSONDecoder(object_pairs_hook=unique_keys)
    lines_above = 0
    try:
        for escapes in re.findall(r"(?<!\\)(?:\\u[dD][0-9a-fA-F]{3})+", text):
            json.loads(f'"{escapes}"').encode()  # Pandas 2 would keep half of a pair.
        try:
            return _document_table(decoder.decode(text), name)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
                raise
        items, numbers = [], []
        for lines_above, line in enumerate(text.split("\n")):
            if line.strip():
                items.append(decoder.decode(line))
                numbers.append(lines_above + 1)
        table = _list_table(items, name)
        return replace(table, numbers=np.array(numbers)[table.numbers - 1], unit="line")
    except json.JSONDecodeError as error:
        place = f"line {lines_above + error.lineno}, column {error.colno}"
        raise InputError(f"{place} is not valid JSON: {error.msg}.") from None
    except InputError:
        raise
    except UnicodeEncodeError:
        raise InputError("it holds half of a \\u escape pair. Export it again.") from None
    except (RecursionError, ValueError):
        raise InputError("its JSON is nested too deeply, or holds too long a number.") from None


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a JSON object, in which a repeated key would silently lose a value."""
    if len(record := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        twice = next(key for key, first in zip(keys, [*record, None], strict=False) if key != first)
        raise InputError(f"an object has the key {twice!r} twice. Rename one.")
    return record


def _document_table(document: Any, name: str) -> Table:
    if not isinstance(document, dict):
        return _list_table(document if isinstance(document, list) else [document], name)
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        rows = [document["columns"], *document["data"]]
        if all(isinstance(row, list) for row in rows):
            return grid_table(rows, name)
    lists = [value for value in values if isinstance(value, list) and value]
    wrapped = [value for value in lists if isinstance(value[0], dict)]
    if len(lists) == len(values) and len(set(map(len, lists))) == 1 and len(wrapped) != len(lists):
        return _columns_table(document, name)
    if len(wrapped) == 1:  # Records under a key such as "data", beside notes about them.
        return _list_table(wrapped[0], name)
    if values and all(isinstance(value, dict) for value in values):
        rows = list(dict.fromkeys(chain.from_iterable(values)))
        if all(row.isdecimal() for row in rows):  # Column, then row number, as pandas writes.
            columns = {key: [cells.get(row) for row in rows] for key, cells in document.items()}
            return _columns_table(columns, name)
        key = "key_" if "key" in rows else "key"
        return _list_table([{key: label} | record for label, record in document.items()], name)
    return _list_table([document], name)


def _list_table(items: list[Any], name: str) -> Table:
    check_grid(len(items), 1)
    if all(isinstance(item, list) for item in items):
        return grid_table(items, name)
    if not any(isinstance(item, dict) for item in items):
        frame = pd.DataFrame({"column 1": typed_column(items)})
        return Table.of(frame, name, "item", has_header=False)
    for number, item in enumerate(items, 1):
        if item is not None and not isinstance(item, dict):
            raise InputError(f"item {number} is not an object, as others are. Make them alike.")
    items = [item or {} for item in items]
    keys = dict.fromkeys(chain.from_iterable(items))
    check_grid(len(items), len(keys))
    return _columns_table({key: [item.get(key) for item in items] for key in keys}, name)


def _columns_table(columns: Mapping[str, Sequence[Any]], name: str) -> Table:
    frame = pd.DataFrame({key: typed_column(cells) for key, cells in columns.items()})
    return Table.of(frame, name, "record")

"""Seeded ways to damage a file: an odd value in one place, or a few changed bytes."""

import copy
import gzip
import json
import math
import tomllib

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

MISSING = object()
NUMBERS = [0, -1, 1, 2, 0.5, 1e-300, 1e308, 2**31, 2**63, 10**30, math.nan, math.inf, True]
TEXTS = ["", " ", "x", "a\0b", "é\n[/b]", "../x", ".", "~x", "y" * 5000, "scene", "a=b", "payload", "²", "1" * 5000]
SHAPES = [MISSING, None, [], {}, [[]], [""], ["x", "x"], {"x": {}}, 1, "x"]
PIECES = [b"", b"\0", b"\xff", b'"', b"\n", b"-", b"[" * 2000, b"9" * 5000, b"e999", b"\\ud800", b".a" * 2000]
KINDS = [pa.int64(), pa.float64(), pa.string(), pa.binary(), pa.bool_(), pa.list_(pa.int32())]


def damaged(path, random):
    """The file's bytes with one fault."""
    content = path.read_bytes()
    if path.suffix == ".gz":
        return gzip.compress(_damaged(gzip.decompress(content), ".json", random))
    return _damaged(content, path.suffix, random)


def _damaged(content, suffix, random):
    if random.random() < 0.2 or suffix not in (".json", ".toml", ".parquet"):
        return with_odd_bytes(content, random)
    if suffix == ".parquet":
        return _with_an_odd_column(content, random)
    if suffix == ".json":
        return json.dumps(with_an_odd_value(json.loads(content), random)).encode()
    odd = with_an_odd_value(tomllib.loads(content.decode()), random, absent=None)
    return msgspec.toml.encode(odd)


def with_odd_bytes(content, random):
    at = random.randrange(len(content))
    piece = random.choice([*PIECES, random.randbytes(1), content[max(0, at - 40) : at]])
    return content[:at] + piece + content[at + random.choice([0, 1, 1, 1, 8, len(content)]) :]


def with_an_odd_value(document, random, absent=MISSING):
    """Each field is as likely as any other, however many rows repeat it. `absent` is a value that cannot be written."""
    document, places = copy.deepcopy(document), {}
    for field, parent, key in _places(document, ()):
        places.setdefault(field, []).append((parent, key))
    parent, key = random.choice(random.choice([*places.values()]))
    alike = TEXTS if isinstance(parent[key], str) else NUMBERS
    value = random.choice(SHAPES if random.random() < 0.3 or isinstance(parent[key], dict | list) else alike)
    if value is MISSING or value is absent:
        del parent[key]
    else:
        parent[key] = value
    return document


def _places(node, field):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        own = (*field, key if isinstance(node, dict) else None)
        yield own, node, key
        if isinstance(child, dict | list):
            yield from _places(child, own)


def _with_an_odd_column(content, random):
    table = pq.read_table(pa.BufferReader(content), use_threads=False)
    at = random.randrange(table.num_columns)
    name, values = table.column_names[at], table[at].to_pylist()
    odd = [None, *NUMBERS, *TEXTS, b"", b"x" * 1024, [], [0], [5, 5, 0, 0], [-9, 0, 10**9, 10**9], [None] * 4]
    for _ in range(50):
        if not (how := random.randrange(12)):
            changed = random.choice([table.remove_column(at), table[:0], table[1:], pa.concat_tables([table] * 2)])
            break
        row = random.randrange(len(values))
        try:
            column = pa.array([*values[:row], random.choice(odd), *values[row + 1 :]], table[at].type)
            changed = table.set_column(at, name, column.cast(random.choice(KINDS)) if how == 1 else column)
            break
        except (pa.ArrowException, OverflowError, TypeError):
            changed = table
    sink = pa.BufferOutputStream()
    pq.write_table(changed, sink, compression="zstd", use_dictionary=False, data_page_version="1.0")
    return sink.getvalue().to_pybytes()

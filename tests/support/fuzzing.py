"""Seeded damage to lines of every format. For a long run, with every array index checked:

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python -m tests.support.fuzzing 1000
"""

import logging
import random
import sys
from collections import Counter

import numpy as np

from navtropy.clicks.batch import OTHER, OUTSIDE, page_key
from navtropy.clicks.users import user_key
from navtropy.sources.lines import RecordCutter, chunks_of
from tests.support.logs import FORMATS, KEY, START, clicks_of, reader

SEEDS = range(len(FORMATS))

_PIECES = [
    *(bytes([byte]) for byte in b"\"\\{}[],:; \t\r\0#?%/-.@=&\xff\xef\xc3\x1b09"),
    *(b"\\u", b"\\ud83d", b"\\x", b"\\n", b'""', b"://", b"%00", b"%0a", b"/..", b"9" * 25, b"e9"),
    *(b"\xef\xbb\xbf", b"#Fields:", b"user,page,ts", b"(other)", b" HTTP/1.1", b"null", b"::"),
    *(b'"key":', b'"log":', b'"json":{', b" | ", b": ", b" stdout P ", b"<9>1 ", b"%25", b" PM"),
]  # fmt: skip
_SETTINGS = [
    {},
    {"trusted_proxies": ["10.0.0.0/8"], "user_cookie": "id", "query_parameters": ["q"]},
    {"timezone": "America/New_York", "time_format": "%d.%m.%Y %H:%M"},
]


def _format(seed):
    return list(FORMATS.values())[seed % len(FORMATS)]


def damaged(seed, count):
    rng, form = random.Random(seed), _format(seed)
    good = [line[:-1] for line in form.lines([(START, 1, "/a"), (START, 2, "/b/7?q=%41")])]
    lines = form.header.encode().splitlines()
    for _ in range(count):
        line = rng.choice(good if rng.random() < 0.99 else lines[:2] or good)
        for _ in range(rng.randint(0, 4)):
            at = rng.randint(0, len(line))
            piece = rng.choice([b"", rng.choice(_PIECES), rng.choice(_PIECES), line[at // 2 : at]])
            line = line[:at] + piece + line[at + rng.choice([0, 0, 1, 1, 5, 999]) :]
        lines.append(line)
    return lines


def check_batch(seed, lines):
    """Every record is counted once, names are safe, and cutting the batch changes nothing."""
    settings = {**_SETTINGS[seed // len(FORMATS) % 3], "log_format": _format(seed).log_format}
    reading = reader(**settings).examine(b"\n".join(lines))
    batch, clicks = reading.batch, clicks_of(reading.batch)

    texts = [line.replace(b"\0", b"").removeprefix(b"\xef\xbb\xbf") for line in lines]
    texts = [text for text in texts if text.strip(b" \r")]
    passed_over = reading.records.spans.lines[np.flatnonzero(~reading.records.counted)].tolist()
    assert len(clicks) + batch.dropped.total() + len(passed_over) == len(texts)
    for text in passed_over:
        named = any(name in text.lower() for name in (b"ts", b"time", b"date", b"_at"))
        assert named or text.lstrip().startswith(b"#") or not text.strip(b' \t\r,;|"'), text

    for key, name in zip(batch.page_keys.tolist(), batch.page_names, strict=True):
        assert key == page_key(*name)
        assert all(part.isprintable() and part not in ("", OUTSIDE, OTHER) for part in name), name
    for click, user in list(zip(clicks, batch.users.tolist(), strict=True))[::10]:
        assert user_key(KEY, click.site, click.user) == user

    stream = reader(**settings)
    pieces = [stream.read(b"\n".join(lines[n : n + 97])) for n in range(0, len(lines), 97)]
    assert [click for piece in pieces for click in clicks_of(piece)] == clicks
    assert sum((piece.dropped for piece in pieces), Counter()) == batch.dropped


def check_framing(seed, lines):
    """However the damaged lines are laid out, where the reads fall changes no record."""
    rng = random.Random(seed)
    clean = b"\n".join(_format(seed).write([(START, 1, "/a")]).splitlines())
    for data in (b"\n".join([clean, *lines]), b"[{},\n" + b",\n".join(lines)):
        cutter, size = RecordCutter(""), rng.randint(200, 20_000)
        chunks = [cutter.cut(data[at : at + size]) for at in range(0, len(data), size)]
        chunks.append(cutter.cut(b"", last=True))
        whole = chunks_of(data)
        assert b"".join(c.data for c in chunks).replace(b"\0", b"") == whole.data.replace(
            b"\0", b""
        )
        assert sum((chunk.dropped for chunk in chunks), Counter()) == whole.dropped


if __name__ == "__main__":
    logging.disable()
    for seed in range(int(sys.argv[1])):
        check_batch(seed, lines := damaged(seed, 2000))
        check_framing(seed, lines)
    print(f"{int(sys.argv[1]) * 2000:,} damaged lines, and no fault")

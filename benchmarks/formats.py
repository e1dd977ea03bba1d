"""Bytes to clicks, for every text format and for awkward shapes, per CPU-second on one core."""

import io
import logging
import subprocess
import sys
import time

import numpy as np
import orjson

from navtropy.clicks.reader import ClickReader
from navtropy.config.input import InputSettings
from navtropy.sources.lines import CHUNK, read_chunks
from tests.support.logs import FORMATS, KEY, START, request

LINES = 200_000
MILLION = 1_000_000

_COLD = """
import time, numba
start = time.process_time()
from tests.support.logs import FORMATS, START, reader
data = FORMATS["combined"].write([(START, 1, "/a")]) * 10_000
assert len(reader().read(data).times) == 10_000
print(time.process_time() - start)
"""


def requests(pages, count=LINES):
    random = np.random.default_rng(0)
    users, numbers = random.integers(0, MILLION, count), random.integers(0, pages, count)
    rows = enumerate(zip(users.tolist(), numbers.tolist(), strict=True))
    return [(START + n // 100, user, f"/product/p{page}") for n, (user, page) in rows]


def rate(lines, header="", bad=0, rounds=4, **settings):
    """Lines and bytes a second in the best round. After the first, the pages are known."""
    step = max(1, CHUNK * len(lines) // sum(map(len, lines)))
    chunks = [b"".join(lines[n : n + step]) for n in range(0, len(lines), step)]
    best = float("inf")
    for _ in range(rounds):
        reader = ClickReader(InputSettings(**settings), KEY, name="benchmark")
        reader.read(header.encode())
        start = time.process_time()
        clicks = sum(len(reader.read(chunk).times) for chunk in chunks)
        best = min(best, time.process_time() - start)
        assert clicks >= len(lines) - bad
    return len(lines) / best, sum(map(len, chunks)) / best


def formats():
    print(f"{'format':16}{'lines/s':>9}{'MB/s':>7}{'of combined':>13}{'with 1% torn':>14}")
    sample, reference = requests(50), None
    for name, form in FORMATS.items():
        lines = form.lines(sample)
        clean, size = rate(lines, form.header, log_format=form.log_format)
        lines[::100] = [line[: len(line) // 3] + b"\n" for line in lines[::100]]
        _, torn = rate(lines, form.header, LINES // 100, log_format=form.log_format)
        reference = reference or size
        print(
            f"{name:16}{clean / 1e6:8.1f}M{size / 1e6:7.0f}"
            f"{size / reference:13.2f}{torn / reference:14.2f}"
        )


def layouts():
    """From a file's bytes, so that the cutting into records is timed too."""

    def file_rate(data):
        best = float("inf")
        for _ in range(4):
            reader = ClickReader(InputSettings(), KEY, name="benchmark")
            start = time.process_time()
            chunks = read_chunks(io.BytesIO(data).read, "benchmark")
            assert sum(len(reader.read(chunk.data).times) for chunk in chunks) == LINES
            best = min(best, time.process_time() - start)
        return len(data) / best

    sample = requests(50)
    written = {name: FORMATS[name].write(sample) for name in ("combined", "docker", "kubernetes")}
    events, table = FORMATS["segment"].lines(sample), FORMATS["csv"].write(sample)
    written |= {
        "JSON array": b"[" + b",".join(line.strip() for line in events) + b"]",
        "indented JSON": orjson.dumps(list(map(orjson.loads, events)), option=orjson.OPT_INDENT_2),
        "CSV, a line break in each row": table.replace(b") Apple", b")\nApple"),
        "CSV, carriage returns": table.replace(b"\n", b"\r"),
    }
    rates = {name: file_rate(data) for name, data in written.items()}
    print(f"{'file':32}{'MB/s':>7}{'of combined':>13}")
    for name, size in rates.items():
        print(f"{name:32}{size / 1e6:7.0f}{size / rates['combined']:13.2f}")


def shapes():
    def show(name, lines, **options):
        print(f"{name:44}{rate(lines, **options)[0] / 1e6:6.2f}M lines/s")

    def logged(line, count=LINES):
        return [line(n).encode() + b"\n" for n in range(count)]

    for name in ("events", "combined"):
        show(f"{name}, 50,000 pages", FORMATS[name].lines(requests(50_000)))
    show("1M URLs, each new", logged(lambda n: request(f"/item/p{n}"), MILLION), rounds=1)
    show("1M numeric ids, each new", logged(lambda n: request(f"/order/{n}"), MILLION), rounds=1)
    queries = logged(lambda n: request(f"/?page=cart&fbclid={n}"))
    show("every query new", queries, rounds=1)
    show("every query new, with an allow-list", queries, rounds=1, query_parameters=["page"])
    agents = logged(lambda n: request(agent=f"Mozilla/5.0 (X11; rv:{n}) Firefox/143.0"), 50_000)
    show("every agent new", agents, rounds=1)
    show("IPv6, 10 clicks a user", logged(lambda n: request(peer=f"2001:db8::{n // 10:x}")))
    relayed = logged(
        lambda n: request(peer="10.0.0.1", more=f' "203.0.{n // 2560}.{n // 10 % 256}"')
    )
    show("behind a proxy, 10 clicks a user", relayed, trusted_proxies=["10.0.0.0/8"])


def latency():
    for name in ("events", "combined"):
        reader, lines = (
            ClickReader(InputSettings(), KEY, name=name),
            FORMATS[name].lines(requests(50, 500)),
        )
        start = time.process_time()
        for line in lines:
            reader.read(line)
        print(
            f"{name}, a one-line batch: {(time.process_time() - start) / len(lines) * 1e3:.2f} ms"
        )
    cold = subprocess.run([sys.executable, "-c", _COLD], capture_output=True, check=True)
    print(f"importing and reading 10,000 lines, beyond importing numba: {float(cold.stdout):.2f} s")


if __name__ == "__main__":
    logging.disable()
    for part in (formats, layouts, shapes, latency):
        part()
        print()

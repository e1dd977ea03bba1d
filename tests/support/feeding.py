"""A live pipeline driven by hand."""

from hypothesis import strategies as st

from navtropy.clicks.dictionary import PageDictionary
from navtropy.config.settings import Settings
from navtropy.outputs import exports
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.pipeline import Pipeline
from navtropy.runtime.store.manifest import Manifest
from navtropy.state.part import Part
from tests.support.oracles import batch_of, user_hash

GAPS = [0, 1, 1, 1, 5, 60, 900, 1800, 1801, 7200]


@st.composite
def click_streams(draw):
    """Clicks in time order, with gaps on both sides of the timeout."""
    pages = [f"/p{n}" for n in range(draw(st.sampled_from([1, 4, 40])))]
    choices = (GAPS, ["a", "b"], ["ann", "bo", "cy"], pages)
    steps = draw(st.lists(st.tuples(*map(st.sampled_from, choices)), min_size=2, max_size=150))
    time = 0
    return [((time := time + gap), *rest) for gap, *rest in steps]


def live_pipeline(**counts):
    return Pipeline(Settings(counts=counts), live=True)


def ordered(clicks):
    pages = PageDictionary()
    rows = pages.number(batch_of(clicks))
    return OrderedClicks(rows, pages, int(rows["time"].max()))


def feed(pipeline, clicks):
    if clicks:
        pipeline.count(ordered(clicks))
    return pipeline


def finish(pipeline):
    pipeline.finish()
    return pipeline


def status_of(pipeline):
    return pipeline.status(InputReport())


def links_of(pipeline):
    return pipeline.aggregator.link_snapshot()


def edges(pipeline, site):
    _, *rows = exports.edges(links_of(pipeline), [site])
    return {(source, target): count for _, source, target, count, *_ in rows}


def totals(pipeline, site):
    return status_of(pipeline).totals.site(site)


def profile(pipeline, site, user):
    return pipeline.sessionizer.profile(user_hash(site, user))


def through_bytes(parts):
    return {name: Part.from_bytes(part.to_bytes()) for name, part in parts.items()}


class MemoryStore:
    """Like a real store, it takes each part's bytes only once."""

    transactional, fell_back, size = True, False, 0

    def __init__(self):
        self._files, self._manifest = {}, Manifest(0, {})

    def commit(self, parts, output=()):
        def write(digest, buffers):
            self._files[digest] = b"".join(buffers)

        self._manifest = Manifest.stage(0, parts, self._files.keys(), write)
        self._manifest.confirm(parts)
        self._files = {digest: self._files[digest] for digest in self._manifest.digests.values()}

    def load(self):
        return self._manifest.parts(self._files.get)

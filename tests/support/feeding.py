"""A live pipeline driven by hand."""

from hypothesis import strategies as st

from navtropy.config.settings import Settings
from navtropy.outputs import exports
from navtropy.pipeline.pipeline import Pipeline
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


def feed(pipeline, clicks):
    if clicks:
        records = pipeline.admit(batch_of(clicks))
        pipeline.count(records, int(records["time"].max()))
    return pipeline


def finish(pipeline):
    pipeline.sites.add(pipeline.shard.users.end_all_sessions())
    return pipeline


def edges(pipeline, site):
    _, *rows = exports.edges(pipeline.links(), [site])
    return {(source, target): count for _, source, target, count, _ in rows}


def totals(pipeline, site):
    return pipeline.status().totals.site(site)


def profile(pipeline, site, user):
    return pipeline.profile(user_hash(site, user))


def through_bytes(parts):
    return {name: Part.from_bytes(part.to_bytes()) for name, part in parts.items()}

"""From a question to harm, no harm, or too few visitors to tell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from navtropy.arrays import Ids, Mask
from navtropy.clicks.segments import BROWSER_SHIFT, DEVICES
from navtropy.detect.parameters import DEFAULTS
from navtropy.gate.evidence import HARM, WORKING, SideCounts
from navtropy.gate.models import Link, Outcome, Side, Verdict
from navtropy.gate.renames import with_old_names
from navtropy.gate.trials import Sample, Trials
from navtropy.times import MINUTE, to_datetime

MAIN_LINK = 0.02
"""The share of sessions that take a main link. Each must be seen to work before `no_harm`."""
LEAST_SESSIONS = 300
"""With fewer on a side, a main link may not have shown itself at all."""
FIRST_LOOK = 4 * MINUTE
MOST_LISTED = 10
_DEAD = 2 * DEFAULTS.dead


def judge(
    baseline: Sample, candidate: Sample, names: Sequence[str], family_of: Ids, now: int
) -> Verdict:
    """`names` are those of the pages, and then of the families.

    A link that is dead on one kind of device falls too little to show among all visitors. So
    before `no_harm` is given, each is judged by itself, at a tenth of the risk between them.
    """
    verdict = _judge(baseline, candidate, names, family_of, now, HARM)
    if verdict.verdict != "no_harm":
        return verdict
    for device in range(1, len(DEVICES)):
        old, new = (_on_device(sample, device) for sample in (baseline, candidate))
        if not len(old.steps) or not len(new.steps):
            continue
        found = _judge(old, new, names, family_of, now, HARM + np.log(10 * len(DEVICES)))
        # Milder falls are left out: a script that poses as one device can cause those.
        if dead := [link for link in found.harmed if link.candidate < _DEAD * link.baseline]:
            summary = f"Harm on {DEVICES[device]}: {_loss(dead[0])}"
            return found.model_copy(update={"summary": summary, "harmed": dead})
    return verdict


def _on_device(sample: Sample, device: int) -> Sample:
    steps = sample.steps.compress(sample.steps["segment"] % (1 << BROWSER_SHIFT) == device)
    return replace(sample, name=f"{sample.name} on {DEVICES[device]}", steps=steps)


def _judge(
    baseline: Sample,
    candidate: Sample,
    names: Sequence[str],
    family_of: Ids,
    now: int,
    threshold: float,
) -> Verdict:
    steps = with_old_names(baseline.steps, candidate.steps, family_of)
    trials = Trials(baseline, replace(candidate, steps=steps), family_of, now)
    old, new, ends = _side(baseline), _side(candidate), _looks(candidate.start, candidate.end)
    looks = [SideCounts(*trials.counts(end), trials.link_of, len(trials.sources)) for end in ends]
    harm, last = np.array([look.harm for look in looks]), looks[-1]

    def describe(link: int, look: int) -> Link:
        pages = names[trials.sources[link]], names[trials.targets[link]]
        return _link(*pages, looks[look], link, ends[look])

    def without_members(chosen: Mask) -> list[int]:
        """A family's link stands for those of its pages."""
        links = np.flatnonzero(chosen)
        sources, targets = trials.sources[links], trials.targets[links]
        parents = trials.parents[sources]
        covered = np.isin(parents * len(names) + targets, sources * len(names) + targets)
        return [int(link) for link in links[~covered | (parents == sources)]]

    harmed = [
        describe(n, int(harm[:, n].argmax()))
        for n in without_members(harm.max(axis=0) >= threshold)
    ]
    harmed.sort(key=lambda link: -link.visitors_lost)
    # A page that the candidate's visitors hardly see, such as an old campaign's, cannot be tried.
    main = last.baseline_hits >= max(MAIN_LINK * old.sessions, 1)
    main &= last.expected >= MAIN_LINK * new.sessions / 2
    open_links = (main & (last.dead > -WORKING) | (last.harm > 0)) & (harm.max(axis=0) < threshold)
    ranked = sorted(without_members(open_links), key=lambda link: -last.dead[link])
    undecided = [describe(link, -1) for link in ranked[:MOST_LISTED]]
    working = int((main & (last.dead <= -WORKING)).sum())
    outcome, summary = _conclude(old, new, harmed, undecided, working)
    return Verdict(
        verdict=outcome,
        summary=summary,
        baseline=old,
        candidate=new,
        harmed=harmed[:MOST_LISTED],
        undecided=undecided,
        working=working,
    )


def _side(sample: Sample) -> Side:
    start, end = to_datetime(sample.start), to_datetime(sample.end)
    return Side(name=sample.name, start=start, end=end, sessions=len(sample.entries))


def _looks(start: int, end: int) -> list[int]:
    """Earlier ends are tried too, so that hours of recovery do not hide an outage."""
    ends, span = [], FIRST_LOOK
    while start + span < end:
        ends.append(start + span)
        span *= 2
    return [*ends, end]


def _link(source: str, target: str, evidence: SideCounts, link: int, end: int) -> Link:
    count, total = int(evidence.hits[link]), int(evidence.trials[link])
    usual, share = min(evidence.baseline_share[link], 1), min(count / total, 1)
    return Link(
        source=source,
        target=target,
        baseline=usual,
        candidate=share,
        count=count,
        total=total,
        visitors_lost=max(round(evidence.expected[link] - count), 0),
        until=to_datetime(end),
        text=f"{source} → {target} was taken by {share:.0%} ({count} of {total}), "
        f"against {usual:.0%}",
    )


def _loss(link: Link) -> str:
    return f"{link.text}. About {link.visitors_lost:,} visitors lost."


def _conclude(
    baseline: Side, candidate: Side, harmed: list[Link], undecided: list[Link], working: int
) -> tuple[Outcome, str]:
    too_few = "Too few visitors to tell"
    if harmed:
        return "harm", f"Harm: {_loss(harmed[0])}"
    for side in (candidate, baseline):
        if side.sessions < LEAST_SESSIONS:
            needed = f"{side.sessions} of the {LEAST_SESSIONS} sessions needed"
            return "too_few", f"{too_few}: {needed} for {side.name}."
    if undecided:
        return "too_few", f"{too_few}: {undecided[0].text}."
    if not working:
        return "too_few", f"{too_few}: no link is taken often enough."
    return "no_harm", f"No harm: all {working} main links work."

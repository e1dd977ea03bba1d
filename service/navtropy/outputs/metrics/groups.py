"""Sizes and entropies of groups. Their number is capped by `groups.max_groups`."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily, Metric

from navtropy.analysis.groups import GroupAnalysis


def families(groups: Mapping[str, GroupAnalysis]) -> Iterator[Metric]:
    by_group = ["site", "group"]
    count = GaugeMetricFamily(
        "navtropy_user_groups", "Groups of users found; 0 when none is clear.", labels=["site"]
    )
    users = GaugeMetricFamily("navtropy_user_group_users", "Users in the group.", labels=by_group)
    entropy = GaugeMetricFamily(
        "navtropy_user_group_entropy",
        "Entropy of the transitions of the group's users, in bits per transition.",
        labels=by_group,
    )
    pages = GaugeMetricFamily("navtropy_page_group_pages", "Pages in the group.", labels=by_group)
    for site, analysis in groups.items():
        summary = analysis.summary()
        count.add_metric([site], len(summary.user_groups))
        for group in summary.user_groups:
            users.add_metric([site, str(group.id)], group.size)
            if group.entropy is not None:
                entropy.add_metric([site, str(group.id)], group.entropy)
        for section in summary.page_groups:
            pages.add_metric([site, str(section.id)], section.size)
    yield from (count, users, entropy, pages)

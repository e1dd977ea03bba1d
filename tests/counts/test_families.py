import itertools

import numpy as np
import pytest

from navtropy.clicks import segments
from navtropy.clicks.batch import page_key
from navtropy.counts import families as module
from navtropy.counts.families import NO_FAMILY, Families
from navtropy.counts.pages import PageTable
from navtropy.counts.segment_names import UNNAMED, SegmentNames
from navtropy.counts.transitions import TRANSITION
from navtropy.counts.viewers import PageViewers
from navtropy.state.part import Part
from tests.support.feeding import through_bytes

WORDS = ["".join(letters) for letters in itertools.product("bdgkm", "aeiou", "lnrs")]


def slugs(template, count):
    return [template.replace("$", word) for word in WORDS[:count]]


class Site:
    def __init__(self):
        self.pages, self.clock = PageTable(10_000, 10), 0
        self.viewers, self.families = PageViewers(self.pages), Families(self.pages)

    def view(self, names, users=None, site="a"):
        """Returns the family that each view was in. Every three share one instant."""
        keys = np.array([page_key(site, name) for name in names], np.uint64)
        rows = np.zeros(len(names), TRANSITION)
        counter = self.clock + np.arange(len(names))
        rows["target"] = self.pages.admit(keys, [(site, name) for name in names])
        rows["time"], rows["user"] = counter // 3, counter if users is None else users
        self.clock += len(names)
        self.families.add(self.viewers.add(rows))
        return self.named(self.families.of(rows["target"], rows["time"]))

    def family(self, name, site="a"):
        return self.named([self.families.by_page[self.pages.find(site, name)]])[0]

    def named(self, numbers):
        return [None if number == NO_FAMILY else self.families.names[number] for number in numbers]

    def restart(self):
        viewers, families = through_bytes(self.viewers.save()), through_bytes(self.families.save())
        self.viewers, self.families = PageViewers(self.pages), Families(self.pages)
        self.viewers.restore(viewers)
        self.families.restore(families)


@pytest.mark.parametrize(
    ("template", "needed", "family"),
    [
        ("/products/red-$", 20, "/products/*"),
        ("/Shop/Big+Red+$.html", 10, "/Shop/*"),
        ("/how-to-$/", 10, "/*/"),
        ("/{date}/$/", 20, "/{date}/*/"),
        ("/users/$/posts", 60, "/users/*/posts"),
        ("/p/big-red-$/$7", 20, "/p/*/*"),
        ("/news/{id}/what-$-said", 10, "/news/{id}/*"),
        ("/item.php?sku=$1", 20, "/item.php?sku=*"),
        ("/商品/赤いやかん$", 10, "/商品/*"),
    ],
)
def test_a_family_forms_when_enough_pages_fit_it(template, needed, family):
    site, names = Site(), slugs(template, needed + 1)
    site.view(names[: needed - 1] * 3)
    assert not site.families.names
    site.view(names[needed - 1 :])
    assert site.families.names == [family] == list({site.family(name) for name in names})


def test_sections_and_plain_words_stay_out():
    site, own = Site(), ["/products/search", "/my-account", "/products/red-bal/reviews", "Sign up"]
    site.view([*own, *slugs("/products/red-$", 50), *slugs("/$", 100), *slugs("/$/a-b-c", 100)])
    site.view(["/products/red-bal"], site="b")
    assert site.families.names == ["/products/*"]
    assert {*map(site.family, own), site.family("/products/red-bal", "b")} == {None}


def test_one_crawler_makes_no_family_and_does_not_prevent_one():
    site, names = Site(), slugs("/users/ann/photo-of-$", 50)
    site.view(names, users=7)
    assert not site.families.names
    site.view(names[:2])
    assert site.family(names[-1]) == "/users/ann/*"


def test_batches_and_restarts_change_nothing():
    rng = np.random.default_rng(0)
    templates = ("/a/red-$", "/a/$", "/b/$-x/big-red-$", "/b/bal-x/old-red-$")
    names = rng.choice([n for template in templates for n in slugs(template, 90)], 1500).tolist()
    whole, pieces = Site().view(names), Site()
    found = []
    for start, end in itertools.pairwise([0, *np.sort(rng.integers(1500, size=300)), 1500]):
        found += pieces.view(names[start:end])
        pieces.restart()
    assert found == whole and len(set(whole)) >= 3
    joined = {(name, family) for name, family in zip(names, whole, strict=True) if family}
    assert len(joined) == len(dict(joined))


def test_a_family_outlasts_the_folding_of_its_pages():
    site, names = Site(), slugs("/products/red-$", 30)
    site.view(["/", *names])
    pages, _ = site.pages.keep(np.array([site.pages.find("a", name) for name in names[:-4:-1]]))
    site.viewers.renumber(pages)
    site.families.renumber(pages)
    assert site.named(site.families.by_page) == [None, None, *["/products/*"] * 3]
    assert site.view(names[:1]) == ["/products/*"]


def test_a_site_has_only_so_many_families(monkeypatch):
    monkeypatch.setattr(module, "MAX_FAMILIES_A_SITE", 2)
    site = Site()
    site.view([name for section in "abc" for name in slugs(f"/{section}/big-red-$", 10)])
    assert site.families.names == ["/a/*", "/b/*"]


def test_a_page_is_public_once_two_users_have_seen_it():
    site = Site()
    site.view(["/a", "/a", "/b", "/b", "/c"], users=[5, 5, 5, 6, 6])
    assert np.array(site.pages.names)[site.viewers.public()].tolist() == ["/b"]
    assert site.viewers.seen_only_by(1 << 40 | 5).tolist() == [site.pages.find("a", "/a")]


def test_a_fields_value_is_named_and_saved_once_three_users_have_had_it():
    parts = [segments.field_part(name) for name in ("release 7", "customer ann")]
    release, customer = map(segments.field_id, parts)
    entries, names, restored = np.zeros(6, TRANSITION), SegmentNames(), SegmentNames()
    entries["segment"] = np.repeat(parts, 3) << segments.field_shift(1)
    entries["user"] = [1, 2, 3, 4, 4, 4]
    names.learn({release: "release 7", customer: "customer ann"})
    names.add(entries)
    assert b"ann" not in names.save().to_bytes()
    restored.restore(Part.from_bytes(names.save().to_bytes()))
    assert [restored.name(id_) for id_ in (release, customer, 1)] == [
        "release 7",
        UNNAMED,
        "iPhone",
    ]

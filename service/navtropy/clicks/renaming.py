"""The names that saved pages have under new page rules.

Only names are saved, and a name has lost what its placeholders hid. So each placeholder is filled
in twice, with different examples. If the new rules give both URLs one name, the page has it. If
not, it has been split and nobody can tell how: it keeps its name and goes cold.
"""

import re
from collections.abc import Mapping
from typing import Any

from navtropy.clicks.batch import OTHER, OUTSIDE
from navtropy.clicks.urls import PageRules
from navtropy.config.input import InputSettings

_EXAMPLES = {
    "{id}": ("31", "4077"),
    "{uuid}": ("123e4567-e89b-12d3-a456-426614174000", "f47ac10b-58cc-4372-a567-0e02b2c3d479"),
    "{token}": ("9f86d081884c7d659a2feaa0c55ad015", "c4ca4238a0b923820dcc509a6f75849b"),
    "{email}": ("ann@example.com", "bo@example.org"),
    "{date}": ("2016/05/12", "2021/11/30"),
    "{month}": ("2016/05", "2021/11"),
    "{number}": ("415-555-0132", "202-555-0178"),
    "{address}": ("203.0.113.9", "198.51.100.24"),
}
_PLACEHOLDER = re.compile("|".join(map(re.escape, _EXAMPLES)))
# Dates, before they had a placeholder. Two ids are a month only where blogs put one.
_MONTH_NAME = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_OLD_DATE = re.compile(rf"(?i)/{{id}}/(?:{{id}}|{_MONTH_NAME})/{{id}}")
_OLD_MONTH = re.compile(
    rf"(?i)(^|/(?:blog|news|archives?|posts?|articles?))/{{id}}/{{id}}"
    rf"|/{{id}}/(?:{_MONTH_NAME})(?![^/])"
)
_GROUP = re.compile(r"\\(?:[0-9]+|g<\w+>)")


class Renamer:
    def __init__(self, old: Mapping[str, Any], settings: InputSettings) -> None:
        """`old` is `InputSettings.naming` as it was when the pages were named."""
        self._rules = PageRules(settings)
        self._dates_are_new = "date" in {*settings.placeholders} - {*old["placeholders"]}
        self._old_parameters = old["query_parameters"]
        pages = {rule.match: rule.page for rule in settings.rules}
        known = {rule["match"] for rule in old["rules"]}
        self._added = [re.compile(match) for match in pages if match not in known]
        self._old_rules = [
            (_made_by(rule["page"]), rule["page"], pages[rule["match"]])
            for rule in old["rules"]
            if rule["match"] in pages
        ]

    def __call__(self, name: str) -> str:
        if name in (OUTSIDE, OTHER):
            return name
        path, _, query = name.partition("?") if self._old_parameters else (name, "", "")
        pairs = (pair.partition("=") for pair in re.split(r"&(?=[^&=]+=)", query))
        kept = [f"{k}={self._rules.masked(v)}" for k, _, v in pairs if k in self._rules.parameters]
        return self._renamed(path) + ("?" + "&".join(kept) if kept else "")

    def _renamed(self, name: str) -> str:
        for made, old_page, new_page in self._old_rules:
            if not made.fullmatch(name):
                continue
            if old_page != new_page and not _GROUP.search(new_page):
                return self._rules.masked(new_page)
            # What a rule has made is no path, and must not go through that rule again. A page
            # such as `/\1` fits every name, though, so there a rule that is new has its say.
            path = _filled(name, 0)
            if not (_GROUP.search(old_page) and any(new.match(path) for new in self._added)):
                return self._rules.masked(name)
        if self._dates_are_new and "{id}/" in name:
            name = _OLD_MONTH.sub(r"\1/{month}", _OLD_DATE.sub("/{date}", name))
        if "{" not in name:
            return self._rules.name(name)
        first, second = (self._rules.name(_filled(name, example)) for example in (0, 1))
        return first if first == second else self._rules.masked(name)


def _made_by(page: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, _GROUP.split(page))))


def _filled(name: str, example: int) -> str:
    return _PLACEHOLDER.sub(lambda found: _EXAMPLES[found[0]][example], name)

"""The meaning of each JSON key, table column, W3C field and nginx variable."""

from collections.abc import Iterable, Iterator

from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError
from navtropy.formats.fields import CONFIGURED, FOLD, OWN, OWN_KEYS, SEGMENT_FIELDS, Field, Meaning
from navtropy.formats.names import NAMES, NESTED_RECORDS, SEGMENT_PREFIXES

_OPEN_TELEMETRY = ("http.", "url.", "client.", "server.", "net.", "user_agent.")
_STANDS_IN_FOR = {
    Field.FULL_URL: Field.PAGE, Field.SCREEN: Field.PAGE, Field.CODE: Field.STATUS,
    Field.CLIENT: Field.ADDRESS, Field.TRACKER_ID: Field.EVENT_ID, Field.UUID: Field.EVENT_ID,
}  # fmt: skip


def _folded(name: str) -> bytes:
    return name.strip().encode().translate(FOLD)


def _spellings(name: str) -> Iterator[bytes]:
    yield _folded(name)
    if name.startswith(_OPEN_TELEMETRY):
        yield _folded(f"attributes.{name}")
        if ".header." in name:  # A header is an array of its values.
            yield from (_folded(f"{name}.0"), _folded(f"attributes.{name}.0"))
    # A cell of JSON is read as `properties`, whatever its column is called.
    if name.startswith("event_params."):
        yield _folded(f"properties.{name}")
    if name.startswith("event_properties."):
        yield _folded(name.removeprefix("event_"))


class Vocabulary:
    """The usual names, overridden by the `fields` setting."""

    def __init__(self, settings: InputSettings) -> None:
        self.meanings: dict[bytes, Meaning] = {}
        for field, names in NAMES.items():
            for rank, name in enumerate(names.split(), OWN + 1):
                for spelling in _spellings(name):
                    self.meanings.setdefault(spelling, Meaning(field, rank))
                    self.meanings.setdefault(spelling.replace(b"_", b""), Meaning(field, rank))
        self.meanings |= {key.encode(): Meaning(field, OWN) for key, field in OWN_KEYS.items()}

        chosen = {Field[name.upper()]: source for name, source in settings.fields.items()}
        self.names_time = bool(chosen.keys() & {Field.TIME, Field.DATE})
        self.meanings = {
            name: meaning
            for name, meaning in self.meanings.items()
            if _STANDS_IN_FOR.get(meaning.field, meaning.field) not in chosen
        }
        for field, source in chosen.items():
            self._choose(source, Field.CHOSEN_USER if field == Field.USER else field)
        if settings.user_cookie:
            self._choose(f"cookie_{settings.user_cookie}", Field.CHOSEN_USER)
            self._choose(f"cookies.{settings.user_cookie}", Field.CHOSEN_USER)
        self._choose_segments(settings)

        # A configured name that leads into such a key needs the key to stay part of the path.
        sources = [*settings.fields.values(), *settings.segments.values()]
        entered = {_folded(source.partition(".")[0]) for source in sources if "." in source}
        self.nested_records = set(map(_folded, NESTED_RECORDS.split())) - entered

    def _choose(self, source: str, field: Field) -> None:
        for name in {_folded(source), _folded(source.removeprefix("$"))} - {b""}:
            self.meanings[name] = self.meanings[name + b".0"] = Meaning(field, CONFIGURED)

    def _choose_segments(self, settings: InputSettings) -> None:
        for field, source in zip(SEGMENT_FIELDS, settings.segment_fields().values(), strict=False):
            taken = self.get(source.removeprefix("$"))
            if not taken or taken.field >= Field.MESSAGE:
                self._choose(source, field)
                for prefix in SEGMENT_PREFIXES:
                    if not self.get(name := prefix + source.removeprefix("$")):
                        self._choose(name, field)
            elif source in settings.segments.values():
                raise NavtropyError(
                    f"input.segments cannot name {source!r}: it is already read as the "
                    f"{taken.field.name.lower().removeprefix('chosen_')} field"
                )

    def get(self, name: str) -> Meaning | None:
        return self.meanings.get(_folded(name))

    def fields(self, names: Iterable[str]) -> set[Field]:
        return {meaning.field for name in names if (meaning := self.get(name))}

    def is_configured(self, name: str) -> bool:
        return bool((meaning := self.get(name)) and meaning.rank == CONFIGURED)

"""Access log formats, declared as nginx would: those known, and one pasted from a server."""

import re
import shlex
from datetime import UTC, datetime

from navtropy.errors import NavtropyError
from navtropy.formats.fields import Field
from navtropy.formats.spans import Kind
from navtropy.formats.templates import Shape, Step, Template
from navtropy.formats.vocabulary import Vocabulary

_COMMON = '$remote_user [$time_local] "$request" $status $body_bytes_sent'
_COMBINED = ' "$http_referer" "$http_user_agent" "$http_x_forwarded_for"'
_BALANCER = (
    "$time_iso8601 $balancer $remote_addr:$remote_port $target $request_time $target_time"
    ' $response_time $status $target_status $request_length $bytes_sent "$request"'
)
_HAPROXY = (
    "$remote_addr:$remote_port [$time_local] $frontend $backend $timers $status $bytes_sent"
    ' $details "$request"'
)
_ENVOY_START = '[$time_iso8601] "$request" $status $flags'
_ENVOY_END = (
    ' $request_length $bytes_sent $total_milliseconds $upstream_time "$http_x_forwarded_for"'
    ' "$http_user_agent" "$request_id" "$host" "$upstream"'
)
_ISTIO_PEERS = " $cluster $upstream_local $downstream_local $remote_addr:$remote_port"
_PROXY_MANAGER = (
    '$status - $request_method $scheme $host "$request_uri" [Client $remote_addr] $details'
    ' "$http_user_agent" "$http_referer"'
)
# A kind, the fields that a line must have, and those that may follow. The first fit is used.
_KNOWN = [
    (Kind.COMBINED, f"$remote_addr - {_COMMON}", _COMBINED),
    (Kind.VIRTUAL_HOST, f"$host $remote_addr - {_COMMON}", _COMBINED),
    (Kind.LOAD_BALANCER, f"$protocol {_BALANCER}", ' "$http_user_agent"'),
    (Kind.LOAD_BALANCER, _BALANCER, ' "$http_user_agent"'),
    (Kind.COMBINED, f"$remote_addr $remote_ident {_COMMON}", _COMBINED),
    (Kind.HAPROXY, _HAPROXY, ""),
    (Kind.ENVOY, _ENVOY_START + _ENVOY_END, ""),
    (Kind.ENVOY, f'{_ENVOY_START} $details "$failure"{_ENVOY_END}', _ISTIO_PEERS),
    (Kind.PROXY_MANAGER, f"[$time_local] $cache $upstream_status {_PROXY_MANAGER}", ""),
    (Kind.PROXY_MANAGER, f"[$time_local] {_PROXY_MANAGER}", ""),
]

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_NUMBERS = {"status", "body_bytes_sent", "bytes_sent", "request_length", "total_milliseconds"}
_WITH_QUERY = re.compile(r"\$\{?(request_uri|uri|document_uri)\}?(\$\{?is_args\}?|\?)?\$\{?args\}?")
_DIRECTIVE = re.compile(r"%[<>]?!?[\d,]*(?:\{([^}]*)\})?[<>]?(\^\w\w|[a-zA-Z%])")
_TIME_DIRECTIVES = re.compile(r"%\{[^}]*\}t(?:[ .:T]?%\{[^}]*\}t)*")
_LETTERS = {
    "a": "remote_addr", "h": "remote_addr", "u": "remote_user", "r": "request", "s": "status",
    "b": "body_bytes_sent", "B": "body_bytes_sent", "O": "bytes_sent", "m": "request_method",
    "U": "uri", "q": "args", "v": "server_name", "V": "host", "p": "remote_port",
}  # fmt: skip
_PREFIXES = {"i": "http_", "o": "sent_http_", "C": "cookie_", "e": "", "n": ""}


def known_templates(vocabulary: Vocabulary) -> list[Template]:
    return [
        Template(kind, _steps(head + tail, vocabulary), len(_steps(head, vocabulary)))
        for kind, head, tail in _KNOWN
    ]


def pasted_template(directive: str, vocabulary: Vocabulary) -> Template:
    """The template of a `log_format` or `LogFormat` directive, or of just its string."""
    text, time_width = _unquoted(directive).replace("\\t", "\t").removesuffix("\\n").strip(), 0
    if not _VARIABLE.search(text):
        text, time_width = _from_apache(text)
    steps = _steps(_WITH_QUERY.sub("${request_uri}", text), vocabulary, time_width)
    fields = {step.meaning.field for step in steps if step.meaning}
    for needed, example in (
        ({Field.TIME, Field.DATE}, "a time ($time_local, %t)"),
        ({Field.REQUEST, Field.PAGE}, "a request ($request, %r)"),
        (
            {Field.ADDRESS, Field.FORWARDED, Field.USER, Field.CHOSEN_USER},
            "a client ($remote_addr, %h)",
        ),
    ):
        if not fields & needed:
            raise NavtropyError(
                f"input.log_format lacks {example}: log one, or name its variable in input.fields"
            )
    return Template(Kind.CUSTOM, steps, len(steps))


def _unquoted(directive: str) -> str:
    directive = directive.strip()
    if not re.match(r"(?i)log_?format\s|'|\"%.*\\\"", directive):
        return directive.replace('\\"', '"')
    try:
        words = shlex.split(directive.replace("\\\n", "").removesuffix(";"), comments=True)
    except ValueError as error:
        raise NavtropyError(f"input.log_format: {error}; paste the whole directive") from None
    if words[0].lower() == "log_format":
        return "".join(word for word in words[2:] if not word.startswith("escape="))
    return "".join(words[1:2] if words[0].lower() == "logformat" else words)


def _from_apache(text: str) -> tuple[str, int]:
    """The same format in nginx's words, and the width of its time if it spells that out."""
    width = 0
    if spelled := _TIME_DIRECTIVES.search(text):
        pattern = _DIRECTIVE.sub(lambda m: re.sub("^(begin|end):", "", m[1]), spelled[0])
        pattern = pattern.replace("msec_frac", "000").replace("usec_frac", "000000")
        # The time's own spaces must not end it, so it is at least this long.
        width = datetime(2001, 5, 1, tzinfo=UTC).strftime(pattern).rfind(" ") + 1
        text = text.replace(spelled[0], "${timestamp}", 1)

    def variable(directive: re.Match[str]) -> str:
        argument, letter = directive.groups()
        if letter == "%":
            return "%"
        if letter == "t" and not argument:
            return "[${time_local}]"
        if argument and letter in _PREFIXES:
            return "${" + _PREFIXES[letter] + re.sub(r"\W", "_", argument) + "}"
        return "${" + _LETTERS.get(letter, "unused") + "}"

    return _DIRECTIVE.sub(variable, text), width


def _steps(text: str, vocabulary: Vocabulary, time_width: int = 0) -> list[Step]:
    parts = _VARIABLE.split(text)
    fixed = [part.encode() for part in parts[::3]]
    names = [a or b for a, b in zip(parts[1::3], parts[2::3], strict=True)]
    steps = []
    while names:
        name, before = names.pop(0), fixed.pop(0)
        meaning = vocabulary.get(name)
        field = meaning.field if meaning else None
        shape, width = Shape.WORD if meaning else Shape.PHRASE, 0
        if field == Field.ADDRESS and fixed[0] == b":" and names[:1] == ["remote_port"]:
            shape = Shape.WITH_PORT
            del names[0], fixed[0]
        elif field in (Field.ADDRESS, Field.FORWARDED):
            shape = Shape.LIST
        elif name in _NUMBERS:
            shape = Shape.NUMBER
        elif name == "time_iso8601":
            shape = Shape.ISO_TIME
        elif field == Field.TIME:
            width = time_width or (21 if name == "time_local" and fixed[0][:1] == b" " else 0)
        elif field in (Field.REQUEST, Field.AGENT, Field.COOKIES):
            shape = Shape.PHRASE
        elif name == "remote_user":
            # A login may hold spaces. But after an ident that is not a fixed dash, that would let
            # the template match a line with any prefix, and take the prefix for the address.
            shape = Shape.WORD if "$remote_ident" in text else Shape.PHRASE

        stop = fixed[0][:1] or b" "
        if stop == b'"':
            shape, fixed[0] = Shape.QUOTED, fixed[0][1:]
        elif names and not fixed[0]:
            if not names[0].endswith("uri"):
                raise NavtropyError(
                    f"input.log_format has nothing between ${name} and ${names[0]}: separate them"
                )
            shape, stop = Shape.WORD, b"/"
        elif not fixed[0] and shape == Shape.PHRASE:
            stop = b"\n"
        steps.append(Step(before, shape, ord(stop), meaning, width))
    if fixed[0]:
        steps.append(Step(fixed[0], Shape.WORD, ord(" "), None))
    return steps

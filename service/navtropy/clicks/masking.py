"""Placeholders for the parts of a path that may be a secret or name a person."""

import re
from collections.abc import Collection
from string import ascii_lowercase, ascii_uppercase, digits

_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# A domain's name may end in a digit, unless it reads as a version, as in `lib@1.2.beta`.
_EMAIL = re.compile(
    r"(?<![^/])[^/]+(?:@|%2540)(?:[^/@]*[^\W\d_]|(?!v?\d+\.\d)[^/@]+)\.[^\W\d_]{2}[^/]*"
)

_CLASSES = bytes.maketrans(
    (ascii_lowercase + ascii_uppercase + digits).encode(), b"a" * 26 + b"A" * 26 + b"9" * 10
)
_ONE_CLASS = bytes.maketrans(b"A9", b"aa")
_SWITCHES = (b"aA", b"a9", b"A9", b"9a", b"9A")
_SURE_TOKEN = re.compile(r"[A-Za-z0-9]{32}|(?<![A-Za-z0-9])(?=[a-fA-F]*[0-9])[0-9a-fA-F]{16}")
_LONG_WORD = b"a" * 16
# A link that was built with `&` in place of `?`, or whose `?` or `#` was encoded.
_STRAY_QUERY = re.compile(r"(?:&(?:amp;)?|%(?:25)?(?:3F|23|26))[\w.\[\]-]{1,64}(?:=|%253D).*")
_SECRET_PARAMETER = re.compile(
    r"(?i)(token|key|secret|passw(?:or)?d|pwd|sig|signature|auth|session(?:_?id)?|jwt|otp"
    r"|(?<![a-z])code)=[^/;]+"
)

_FOUR_DIGITS = re.compile(r"[0-9](?:[^/0-9]{0,2}[0-9]){3}")
_DIGIT_GROUPS = re.compile(r"(?:(?<![^\W_])\+)?\(?[0-9](?:(?:[-. +_]|\)[-. +]?|[ +]?\()?[0-9]){6,}")
_YEAR = "(?:19|20)[0-9]{2}"
_NOT_PERSONAL = re.compile(
    rf"{_YEAR}([-._])[01]?[0-9]\1[0-3]?[0-9](?:\D.*)?"  # A date, and what a title begins with.
    rf"|[0-3]?[0-9]([-.])[0-3]?[0-9]\2{_YEAR}|{_YEAR}(?:-{_YEAR})+"
    r"|[0-9]{1,2}(?:\.[0-9]+){1,2}|[0-9]+0-[0-9]+0"  # A version, or a range of prices.
)
_IDENTITY_NUMBERS = (
    r"[A-Z]{2} ?[0-9]{2} ?[0-9]{2} ?[0-9]{2} ?[A-D]",  # British national insurance
    r"[A-Z]?[0-9]{7,8}-?[A-Z]",  # Spanish and Singaporean identity cards
    r"[A-Z]{1,2}[0-9]{7,8}",  # Passports
    r"[A-Z]{6}[0-9]{2}[A-Z][0-9]{2}[A-Z][0-9]{3}[A-Z]",  # Italian tax code
    r"[A-Z]{5}[0-9]{4}[A-Z]",  # Indian tax number
    r"[A-Z]{4}[0-9]{6}[HM][A-Z]{5}[0-9A-Z][0-9]",  # Mexican population register
    r"[0-9]{6}[-+A][0-9]{3}[A-Y]",  # Finnish identity code
    r"[A-Z]{2}[0-9]{2} ?[0-9A-Z]{4}(?: ?[0-9]){7}[0-9A-Z]{0,19}",  # Bank accounts (IBAN)
)
_IDENTITY_NUMBER = re.compile(rf"(?i)(?<![^/=:])(?:{'|'.join(_IDENTITY_NUMBERS)})(?![^/.;])")

_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_ADDRESS = re.compile(
    # Four single digits are more likely a version.
    rf"(?i)(?<![^\W_])(?<![0-9]\.)(?:(?!(?:[0-9]\.){{3}}[0-9](?![0-9])){_OCTET}(?:\.{_OCTET}){{3}}"
    r"|[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5}"  # A network card's
    r"|-?[0-9]{1,2}\.[0-9]{4,16}, ?-?[0-9]{1,3}\.[0-9]{4,16}"  # Latitude and longitude
    r")(?![^\W_]|\.[0-9])"
)
_IPV6 = re.compile(
    r"(?i)(?<![^\W_])(?=[a-f]{0,3}[0-9])"
    r"(?:(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|(?:[0-9a-f]{1,4}:){1,6}(?::[0-9a-f]{0,4}){1,6})(?![\w:])"
)
# With spaces it was typed by someone. With hyphens it is the slug of a published page.
_STREET = re.compile(
    r"(?i)\b[0-9]{1,5}[a-z]?,?(?:[ +][\w.']{1,20}){1,3}[ +]"
    r"(?:street|st|road|rd|avenue|ave|lane|boulevard|blvd|terrace)\b[^/]*"
)


def masked(text: str, kinds: Collection[str]) -> str:
    """Each cheap test spares most paths a search."""
    if ("=" in text or "%253D" in text) and "token" in kinds:
        text = _SECRET_PARAMETER.sub(r"\1={token}", _STRAY_QUERY.sub("", text))
    if ("@" in text or "%2540" in text) and "email" in kinds:
        text = _EMAIL.sub("{email}", text)
    if len(text) >= 36 and text.count("-") >= 4 and "uuid" in kinds:
        text = _UUID.sub("{uuid}", text)
    if len(text) >= 16 and "token" in kinds:
        text = "/".join(
            ["{token}" if len(s) >= 16 and _is_token(s) else s for s in text.split("/")]
        )
    numbered = _FOUR_DIGITS.search(text)
    if "address" in kinds:
        if ":" in text:
            text = _IPV6.sub("{address}", text)
        if numbered or ":" in text:
            text = _ADDRESS.sub("{address}", text)
        if " " in text or "+" in text:
            text = _STREET.sub("{address}", text)
    if numbered and "number" in kinds:
        text = _DIGIT_GROUPS.sub(_number, _IDENTITY_NUMBER.sub("{number}", text))
    return text


def _is_token(segment: str) -> bool:
    """Random text switches between cases and digits far more often than any slug."""
    classes = segment.encode().translate(_CLASSES)
    if len(segment) >= 20 and 5 * sum(map(classes.count, _SWITCHES)) > len(segment):
        return True
    return _LONG_WORD in classes.translate(_ONE_CLASS) and bool(_SURE_TOKEN.search(segment))


def _number(found: re.Match[str]) -> str:
    """Seven digits make a phone number when they stand alone, and nine within a slug."""
    number, before, after = found[0], found.string[: found.start()], found.string[found.end() :]
    alone = before[-1:] in ("", "/", ":", "=") and after[:1] in ("", "/")
    if (not alone and sum(map(str.isdigit, number)) < 9) or _NOT_PERSONAL.fullmatch(number):
        return number
    # A segment of digits alone is an `{id}`, unless the settings say that it names a page.
    is_segment = alone and before[-1:] in ("", "/") and number.isdigit()
    return number if is_segment else "{number}"

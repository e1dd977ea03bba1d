"""The device and the browser that a user agent, or an event's own word for them, stands for."""

import re

from navtropy.clicks.segments import BROWSER_SHIFT, BROWSERS, DEVICES

# The first that matches applies, because agents also name the browsers that they imitate.
_DEVICES = {
    "mobile": "windows phone|^(?:mobile|phone|smartphone)$",
    "iPad": "ipad",
    "iPhone": "iphone|ipod|^ios",
    "Android": "android",
    "Windows": "windows",
    "Mac": r"macintosh|^mac|\bos x",
    "Chromebook": r"\bcros\b|chrom(?:e|ium) ?os|chromebook",
    "Linux": "linux|x11|ubuntu",
    "tablet": "^tablet",
    "desktop": "^(?:desktop|laptop|computer|pc)$",
}
_BROWSERS = {
    "in-app browser": r"; wv\)|fban|fbav|instagram|micromessenger|\bline/|\bgsa/|webview|in-app",
    "Edge": r"\bedg(?:e|a|ios)?\b",
    "Opera": r"\bop(?:r|t|x|ios)/|opera",
    "Samsung Internet": "samsung ?(?:browser|internet)",
    "Yandex Browser": "yabrowser|^yandex",
    "UC Browser": "uc ?browser",
    "Firefox": "firefox|fxios",
    "Internet Explorer": "msie|trident|internet explorer|^ie$",
    "Chrome": "chrome(?! ?os|book)|crios|chromium(?! ?os)",
    "Safari": "^(?!.*android).*safari",
}
_DEVICE_PATTERNS = [(DEVICES.index(name), re.compile(text)) for name, text in _DEVICES.items()]
_BROWSER_PATTERNS = [(BROWSERS.index(name), re.compile(text)) for name, text in _BROWSERS.items()]


def client_of(agent: str) -> int:
    """The lowest byte of a segment code."""
    text = agent.strip().lower()
    device = next((code for code, pattern in _DEVICE_PATTERNS if pattern.search(text)), 0)
    browser = next((code for code, pattern in _BROWSER_PATTERNS if pattern.search(text)), 0)
    return device | browser << BROWSER_SHIFT

"""Users' text, made safe to show on a terminal."""

import re

# Control characters but the tab and the line break, and those that reverse the direction of what follows them.
_COMMANDING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _COMMANDING.sub(lambda found: ascii(found[0])[1:-1], text)

"""Turns the arguments `require` and `profile` into needs. Without either, the parser is not imported."""

import os

from ..rules.suitability import Needs
from ..units import listed
from .arguments import Profiles, Strings


def parse_needs(require: Strings, profile: Profiles) -> Needs:
    texts, profiles = listed(require), [profile] if isinstance(profile, str | os.PathLike) else list(profile)
    if not texts and not profiles:
        return Needs()
    from .profiles import read_needs

    return read_needs(texts, profiles)

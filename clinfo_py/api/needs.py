"""Turns the arguments `require` and `profile` into needs. Without either, the parser is not imported."""

import os

from ..rules.suitability import Needs
from ..units import listed
from .arguments import Profiles, Strings


def parse_needs(require: Strings | None, profile: Profiles | None) -> Needs:
    texts = [] if require is None else listed(require)
    profiles = [profile] if isinstance(profile, str | os.PathLike) else list(profile or ())
    if not texts and not profiles:
        return Needs()
    from .profiles import read_needs

    return read_needs(texts, profiles)

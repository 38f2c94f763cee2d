"""Memory objects, and the commands and events that act on them."""

from collections.abc import Iterator

from ...case import Case, Skipped
from ...target import Target
from . import arguments, buffers, events, image_formats, images, svm


def cases(target: Target) -> Iterator[Case | Skipped]:
    for module in (buffers, arguments, images, image_formats, svm, events):
        yield from module.cases(target)

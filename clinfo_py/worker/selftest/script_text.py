"""Writes Python values, and the functions that they refer to, as source for a script."""

import ast
import base64
import inspect
import math
import sys
import textwrap
import zlib
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

PACKAGE = __name__.partition(".")[0]
# Longer arrays are packed.
LONGEST_LITERAL = 256
WIDTH = 100


def unpack(text: str, dtype: str, shape: tuple[int, ...]) -> Any:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape).copy()


class ScriptText:
    """Collects the imports and definitions that the values given to `literal` need."""

    def __init__(self) -> None:
        self._imports = {"import numpy as np", "import pyopencl as cl"}
        self._definitions: dict[str, str] = {}
        self._data: list[str] = []

    def preamble(self) -> str:
        imports = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        return "\n\n\n".join(["\n".join(imports), *self._definitions.values()])

    def data(self) -> str:
        """Return the assignments of the long arrays, which are best kept at the end of a script."""
        return "\n".join(self._data)

    def literal(self, value: object) -> str:
        """Return an expression that gives `value`."""
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, np.generic):
            return f"np.{value.dtype.type.__name__}({self.literal(value.item())})"
        if isinstance(value, np.dtype):
            return f"np.dtype({value.descr if value.names else value.name!r})"
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        if isinstance(value, dict):
            items = (f"{self.literal(key)}: {self.literal(each)}" for key, each in value.items())
            return f"{{{', '.join(items)}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.literal, value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(map(self.literal, value))}{',' * (len(value) == 1)})"
        if isinstance(value, partial):
            return self.call(partial, value.func, *value.args, **value.keywords)
        return self._reference(value) if callable(value) else repr(value)

    def call(self, function: object, /, *arguments: object, **keywords: object) -> str:
        texts = [
            *map(self.literal, arguments),
            *(f"{key}={self.literal(each)}" for key, each in keywords.items()),
        ]
        return f"{self.literal(function)}({', '.join(texts)})"

    def _array(self, values: np.ndarray[Any, Any]) -> str:
        if values.size <= LONGEST_LITERAL and not values.dtype.names:
            items = textwrap.fill(
                self.literal(values.tolist()), WIDTH, subsequent_indent=" " * 8, break_on_hyphens=False
            )
            return f"np.array({items}, np.{values.dtype.type.__name__})"
        name, packed = f"DATA_{len(self._data)}", base64.encodebytes(zlib.compress(values.tobytes())).decode()
        self._data.append(f'{name} = """\n{packed}"""')
        return f"{self.literal(unpack)}({name}, {self.literal(values.dtype)}, {values.shape})"

    def _reference(self, value: Any) -> str:
        name: str = value.__name__
        if getattr(np, name, None) is value:
            return f"np.{name}"
        self._define(name, value)
        return name

    def _define(self, name: str, value: Any) -> None:
        if name in self._definitions:
            return
        is_definition = inspect.isfunction(value) or inspect.isclass(value) or inspect.isbuiltin(value)
        if isinstance(value, ModuleType):
            self._imports.add(f"import {value.__name__}" + (f" as {name}" if name != value.__name__ else ""))
        elif is_definition and not value.__module__.startswith(PACKAGE):
            self._imports.add(
                f"from {value.__module__} import {value.__name__}"
                + (f" as {name}" if name != value.__name__ else "")
            )
        elif is_definition and name == value.__name__:
            # Reserved first, since a function may refer to itself.
            self._definitions[name] = ""
            source, scope = inspect.getsource(value), vars(sys.modules[value.__module__])
            for used in _free_names(source):
                if used in scope:
                    self._define(used, scope[used])
            del self._definitions[name]
            self._definitions[name] = source.strip()
        else:
            self._definitions[name] = f"{name} = {self.literal(value)}"


def _free_names(source: str) -> list[str]:
    """Return the names that a definition reads and does not bind. Its annotations are never evaluated."""
    nodes = list(_walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return [node.id for node in names if node.id not in bound]


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from _walk(child)

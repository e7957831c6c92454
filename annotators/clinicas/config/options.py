"""Declares an option once, for the command line, job files and Python."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from clinicas.errors import UsageError

# Past these, merely asking whether a file exists is an error.
_MAX_NAME, _MAX_PATH = 255, 4000


@dataclass(frozen=True)
class Option:
    metavar: str
    help: str
    # Turns one value, as typed, into the field's value. Raises ValueError with the reason.
    parse: Callable[[str], Any] = str
    # What it is called outside Python, if that is not the field's name with hyphens.
    flag: str | None = None


def option(default: Any, metavar: str, help: str, parse: Callable[[str], Any] = str, flag: str | None = None) -> Any:
    """Returns a dataclass field. One whose default is a tuple takes several values."""
    return field(default=default, metadata={"option": Option(metavar, help, parse, flag)})


@dataclass(frozen=True)
class Declared:
    field: str
    flag: str
    default: Any
    option: Option

    @property
    def takes_many(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def takes_paths(self) -> bool:
        return self.option.parse is Path

    def convert(self, given: Any) -> Any:
        """Checks a value from any source. Several names may be given as one string, with commas."""
        values = list(given) if self.takes_many and not isinstance(given, str | Path) else [given]
        if self.takes_many and not self.takes_paths:
            values = [name for value in values for name in str(value).replace(",", " ").split()]
        if any(
            len(str(value)) > _MAX_PATH or max(map(len, Path(str(value)).parts), default=0) > _MAX_NAME
            for value in values
        ):
            raise UsageError(f"--{self.flag}: the value is too long for a name or a path")
        try:
            parsed = tuple(dict.fromkeys(self.option.parse(str(value)) for value in values))
        except ValueError as error:
            raise UsageError(f"--{self.flag}: {error}") from error
        return parsed if self.takes_many else parsed[0]


def declared(kind: type[Any]) -> Iterator[Declared]:
    for item in fields(kind):
        if found := item.metadata.get("option"):
            yield Declared(item.name, found.flag or item.name.replace("_", "-"), item.default, found)


@dataclass(frozen=True, kw_only=True)
class Options:
    def updated(self, **values: Any) -> Self:
        """Returns a copy with the values that are not None. Raises UsageError for a wrong name or value."""
        known = {item.field: item for item in declared(type(self))}
        if unknown := sorted(values.keys() - known.keys()):
            raise UsageError(f"there is no option '{unknown[0]}'; the options are {', '.join(known)}")
        return replace(self, **{name: known[name].convert(v) for name, v in values.items() if v is not None})


def switch(help: str) -> Any:
    """Returns a field whose flag takes no value. In a job file its value is `true` or `false`."""
    return option(False, "", help, lambda value: one_of("true", "false")(value) == "true")


def whole_number(value: str) -> int:
    if not value.isdecimal() or len(value) > 12:
        raise ValueError(f"'{value}' is not a whole number below a trillion")
    return int(value)


def positive(value: str) -> int:
    if not whole_number(value):
        raise ValueError(f"'{value}' is not a whole number above 0")
    return int(value)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(f"'{value}' is not one of {', '.join(choices)}")
        return value.lower()

    return parse

"""Reads the piper language into a list of components, each with the parameters in force for it."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from clinicas.errors import UsageError
from clinicas.piper.stock import stock_lines
from clinicas.terminology.ctakes_descriptor import locate
from clinicas.text_files import decode

_PAIR = re.compile(r'(?<![^\s"])([^"=\s]++)=(?:"([^"]*+)"|([^"\s]++))')
_VALUE = re.compile(r'"([^"]*+)"|([^"\s]++)')
_NAME = re.compile(r"[\w.$]{1,300}")
_MAX_BYTES = 1_000_000
_MAX_DEPTH = 30
_MAX_LINES = 20_000
_MAX_VALUE = 10_000


@dataclass(frozen=True)
class Component:
    # Its class, without the package.
    name: str
    # The file and line that add it. A line itself is never shown, since it may hold a key.
    place: str
    file: Path | None
    # The parameters written on its line, and all that it sees.
    own: dict[str, str] = field(default_factory=dict, repr=False)
    parameters: dict[str, str] = field(default_factory=dict, repr=False)
    values: tuple[str, ...] = field(default=(), repr=False)


@dataclass
class Piper:
    components: list[Component] = field(default_factory=list)
    reader: Component | None = None
    n_threads: int | None = None
    # As they stand after the last line.
    parameters: dict[str, str] = field(default_factory=dict, repr=False)


def read_piper(name: str, parameters: Mapping[str, str], flags: Mapping[str, str]) -> Piper:
    """Reads a file, or a stock piper by its name.

    Args:
        name: The path or name.
        parameters: Those that the runner sets, such as `InputDirectory`.
        flags: The command line's values, by flag, for `cli`.
    """
    reading = _Reading(Piper(parameters=dict(parameters)), flags)
    reading.load(name, "-p", ())
    return reading.piper


class _Reading:
    def __init__(self, piper: Piper, flags: Mapping[str, str]) -> None:
        self.piper = piper
        self._flags = flags
        self._environment = ChainMap({}, os.environ)
        self._packages: list[str] = []
        self._n_lines = 0

    def load(self, name: str, place: str, open_files: tuple[Path, ...]) -> None:
        file_name = name if name.lower().endswith(".piper") else f"{name}.piper"
        if path := self._find(file_name, open_files):
            if path.resolve() in map(Path.resolve, open_files) or len(open_files) >= _MAX_DEPTH:
                raise UsageError(f"{place}: {path} loads itself, or loads are nested over {_MAX_DEPTH} deep")
            try:
                if path.stat().st_size > _MAX_BYTES:
                    raise UsageError(f"{path} is too large to be a piper file")
                lines = decode(path.read_bytes()).splitlines()
            except OSError as error:
                raise UsageError(f"{place}: cannot read {path}: {error.strerror}") from error
            self._run(((f"{path}, line {n}", line) for n, line in enumerate(lines, 1)), (*open_files, path))
        elif stock := stock_lines(stem := PurePosixPath(file_name).stem):
            self._run(((f"{place} ({stem})" if ")" not in place[-1:] else place, line) for line in stock), open_files)
        else:
            raise UsageError(f"{place}: there is no piper file {file_name}, and it is not one of cTAKES' own")

    def _find(self, file_name: str, open_files: tuple[Path, ...]) -> Path | None:
        places = [
            file_name,
            *(f"{package}/{sub}{file_name}" for package in self._packages for sub in ("", "pipeline/")),
        ]
        beside = (file.parent / place for file in reversed(open_files) for place in places)
        found = (
            locate(file_name)
            or next(filter(os.path.isfile, beside), None)
            or next(filter(None, map(locate, places)), None)
        )
        # A site may have edited a stock piper, to name its dictionary for one.
        if not found and (home := os.environ.get("CTAKES_HOME")) and re.fullmatch(r"\w{1,200}\.piper", file_name):
            return min(Path(home, "resources/org/apache/ctakes").rglob(file_name), default=None)
        return found

    def _run(self, lines: Iterable[tuple[str, str]], open_files: tuple[Path, ...]) -> None:
        for place, line in lines:
            self._n_lines += 1
            if self._n_lines > _MAX_LINES:
                raise UsageError(f"{place}: the pipers come to more than {_MAX_LINES:,} lines")
            if line.strip() and not line.lstrip().startswith(("//", "#", "!")):
                command, *rest = line.split(maxsplit=1)
                self._obey(command, "".join(rest).strip(), place, open_files)

    def _obey(self, command: str, rest: str, place: str, open_files: tuple[Path, ...]) -> None:
        piper = self.piper

        def component(name: str, own: dict[str, str], values: tuple[str, ...] = ()) -> Component:
            if not _NAME.fullmatch(name):
                raise UsageError(f"{place}: {command} needs the name of a component")
            file = open_files[-1] if open_files else None
            return Component(name.rpartition(".")[2], place, file, own, piper.parameters | own, values)

        def folder(parameter: str) -> dict[str, str]:
            return {parameter: self._expand(rest.strip('"'), place)} if rest else {}

        name, *others = rest.split(maxsplit=1) or [""]
        arguments = "".join(others)
        match command:
            case "load":
                self.load(self._expand(rest.strip('"'), place), place, open_files)
            case "package":
                self._packages.append(rest if "/" in rest else rest.replace(".", "/"))
            case "set":
                piper.parameters.update(self._pairs(rest, place))
            case "env":
                self._environment.update(self._pairs(rest, place))
            case "cli":
                given = {key: self._flags.get(flag) for key, flag in self._pairs(rest, place).items()}
                piper.parameters.update({key: value for key, value in given.items() if value})
            case "reader":
                piper.reader = component(name, self._pairs(arguments, place))
            case "readFiles":
                piper.reader = component("FileTreeReader", folder("InputDirectory"))
            case "add" | "addLogged" | "addLast":
                piper.components.append(component(name, self._pairs(arguments, place)))
            case "addDescription":
                values = tuple(self._expand(quoted or bare, place) for quoted, bare in _VALUE.findall(arguments))
                piper.components.append(component(name, {}, values))
            case "writeXmis" | "writeHtml":
                writer = "FileTreeXmiWriter" if command == "writeXmis" else "HtmlTextWriter"
                piper.components.append(component(writer, folder("OutputDirectory")))
            case "threads" if re.fullmatch(r"[0-9]{1,6}", rest):
                piper.n_threads = max(1, int(rest))
            case "collectCuis" | "collectEntities":
                # They hold results in memory for a Java caller. Under cTAKES' runner, too, nothing reads them.
                pass
            case _:
                shown = f"'{command}'" if re.fullmatch(r"[A-Za-z]{1,20}", command) else "this"
                raise UsageError(f"{place}: {shown} is not a piper command, or lacks its value")

    def _pairs(self, text: str, place: str) -> dict[str, str]:
        # cTAKES ignores such text, and with it a mistyped `LookupXml = site.xml`.
        if "=" in _PAIR.sub("", text):
            raise UsageError(f"{place}: write each parameter as name=value, with no space around the sign")
        return {key: self._expand(quoted or bare, place) for key, quoted, bare in _PAIR.findall(text)}

    def _expand(self, text: str, place: str) -> str:
        """`$Name` is the longest name that a parameter, or else the environment, has."""
        known = ChainMap(self.piper.parameters, self._environment)

        def value(match: re.Match[str]) -> str:
            name = next((match[1][:n] for n in range(len(match[1]), 0, -1) if match[1][:n] in known), None)
            return match[0] if name is None else known[name] + match[1][len(name) :]

        if len(text) > _MAX_VALUE or len(text := re.sub(r"\$([\w.]{1,100})", value, text)) > _MAX_VALUE:
            raise UsageError(f"{place}: a value is longer than {_MAX_VALUE:,} characters")
        return text

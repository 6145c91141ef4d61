"""A method that is a command: a script in another language, a program in another environment, or a container."""

import codecs
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pydantic

from causalbench.data.digest import digest
from causalbench.data.graph import Graph
from causalbench.data.pairs import Directions
from causalbench.errors import InputError
from causalbench.plugin import lifeline
from causalbench.plugin.component import Kind, Options
from causalbench.plugin.exchange import read_table, write_data
from causalbench.plugin.fingerprint import digest_files, files_under
from causalbench.plugin.loose import MAX_BYTES
from causalbench.plugin.method import Context, Method, PairMethod, SeriesMethod
from causalbench.plugin.spec import format_value

PLACEHOLDERS = ("data", "scores", "p_values", "seed", "folder")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_LAST_WORDS = 300


@dataclass(frozen=True)
class External:
    """All that a worker needs to run the command."""

    name: str
    arguments: Sequence[str]
    files: Mapping[str, bytes]
    """Those that travel with it, by their path in the folder where it runs."""
    code: str
    kind: Kind = "series"
    description: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    search_space: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def gather(cls, name: str, folder: Path, run: Sequence[str], files: Sequence[str], **declared: Any) -> "External":
        """Files under `folder` travel. Those elsewhere stay in place. Both are part of the command's identity."""
        folder = folder.absolute()
        for needed in ("data", "scores", *declared["options"]):
            if not any(f"{{{needed}}}" in argument for argument in run):
                raise InputError(f"the command {name} is never given `{needed}`; put {{{needed}}} among its arguments")
        for option in set(declared["options"]) & set(PLACEHOLDERS):
            raise InputError(f"the command {name} has an option {option!r}, which has a meaning already; rename it")
        for missing in (file for file in files if not (folder / file).exists()):
            raise InputError(f"the command {name} lists {missing}, which is not in {folder}")
        program, *rest = run
        # A program such as venv/bin/python works only where it is installed.
        if "/" in program and not any(_is_within(folder / program, folder / file) for file in files):
            program = os.path.abspath(folder / program)  # noqa: PTH100
        words = [program] * ("/" in program) + [word for argument in rest for word in _possible_paths(argument)]
        # isfile, unlike Path.is_file, takes an argument that is too long for a path.
        named = [word for word in words if os.path.isfile(folder / word)]  # noqa: PTH113
        travelling: dict[str, bytes] = {}
        staying = []
        for word in dict.fromkeys([*files, *named]):
            place = Path(os.path.normpath(folder / word))
            paths = list(files_under(place)) if place.is_dir() else [place]
            if Path(word).is_absolute() or not _is_within(place, folder):
                staying.append(digest_files({str(path.relative_to(place.parent)): path.read_bytes() for path in paths}))
                rest = [one.removesuffix(word) + str(place) if word in _possible_paths(one) else one for one in rest]
                continue
            if sum(map(len, travelling.values())) + sum(path.stat().st_size for path in paths) > MAX_BYTES:
                raise InputError(
                    f"the files of the command {name} exceed {MAX_BYTES // 2**20} MB at {word}; "
                    "name large files by their full path"
                )
            travelling |= {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        code = digest(list(run), declared["kind"], declared["options"], digest_files(travelling), staying)
        return cls(name, [program, *rest], travelling, code, **declared)

    def method(self) -> type[Method]:
        fields: Any = {name: (type(default), default) for name, default in self.options.items()}
        body = {
            "__doc__": self.description or f"The command {' '.join(self.arguments)}",
            "name": self.name,
            "external": self,
            "search_space": self.search_space,
            "p_values": any("{p_values}" in argument for argument in self.arguments),
            "Options": pydantic.create_model("Options", __base__=Options, **fields),
        }
        return type("Command", (_Runner, SeriesMethod if self.kind == "series" else PairMethod), body)


def _possible_paths(argument: str) -> list[str]:
    """As in `method.R`, `--file=method.R` and `{folder}/method.R`."""
    return [word.removeprefix("{folder}/") for word in (argument, argument.partition("=")[2])]


def _is_within(path: Path, place: Path) -> bool:
    return Path(os.path.normpath(path)).is_relative_to(os.path.normpath(place))


class _Runner:
    external: ClassVar[External]
    p_values: ClassVar[bool]
    options: Any

    @classmethod
    def unavailable(cls) -> str | None:
        program = cls.external.arguments[0]
        if os.path.normpath(program) in cls.external.files or shutil.which(program):
            return None
        return f"needs the program {program}; install it, or give its full path in the registry"

    def run(self, data: Any, context: Context) -> Graph | Directions:
        with tempfile.TemporaryDirectory(prefix="causalbench-command-") as temporary:
            folder = Path(temporary)
            for name, content in self.external.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
                (folder / name).chmod(0o700)
            (exchange := folder / ".causalbench").mkdir()
            paths = {name: exchange / f"{name}.csv" for name in ("data", "scores", "p_values")}
            write_data(paths["data"], data)
            words = {name: one if isinstance(one, str) else format_value(one) for name, one in self.options}
            words |= {name: str(one) for name, one in paths.items()}
            # R and many others take no larger seed.
            words |= {"folder": temporary, "seed": str(context.rng.integers(2**31))}
            filled = [_PLACEHOLDER.sub(lambda at: words.get(at[1], at[0]), one) for one in self.external.arguments]
            _execute(filled, folder)
            if self.external.kind == "pairs":
                return Directions(read_table(paths["scores"], (len(data), 1))[:, 0])
            shape = data.n_variables, data.n_variables
            scores = read_table(paths["scores"], shape, data.names)
            return Graph(scores, p_values=read_table(paths["p_values"], shape, data.names) if self.p_values else None)


def _execute(arguments: Sequence[str], folder: Path) -> None:
    with subprocess.Popen(
        [sys.executable, "-I", "-S", lifeline.__file__, *arguments],
        cwd=folder,
        env=os.environ | {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        chunks, end = iter(lambda: os.read(process.stdout.fileno(), 2**16), b""), ""  # type: ignore[union-attr]
        try:
            for text in codecs.iterdecode(chunks, "utf-8", "replace"):
                print(text, end="", file=sys.stderr, flush=True)
                end = (end + text)[-_LAST_WORDS:]
            process.wait()
        finally:
            process.stdin.close()
    if process.returncode:
        said = " ".join(" ".join(end.strip().splitlines()[-3:]).split())
        raise InputError(
            f"{Path(arguments[0]).name} ended with exit code {process.returncode}" + f": {said}" * bool(said)
        )

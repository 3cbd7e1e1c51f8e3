"""The options that several commands share, in groups."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from texseg.io.formats import FORMATS


def option(panel: str, *names: str, metavar: str | None = None, help: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, show_default=False, **settings)


Images = Annotated[list[str], typer.Argument(metavar="IMAGES...", help="Files, folders, zips or quoted globs.")]
Exports = Annotated[
    list[str] | None,
    option("Results", "--export", "-e", metavar="FILE", help=f"Write this too. Any of {', '.join(FORMATS)}."),
]
Json = Annotated[bool, option("Running", "--json", help="Print JSON in place of tables.")]
Assignments = Annotated[
    list[str] | None, option("Method", "--set", metavar="FIELD=VALUE", help="Set any field of the spec. Repeatable.")
]


@dataclass(frozen=True)
class Method:
    spec: Annotated[
        list[str] | None,
        option(
            "Method",
            "--spec",
            "-s",
            metavar="SPEC",
            help="An algorithm with any settings, as 'gabor clustering=kmeans'; or JSON, or a .json file. "
            "By default auto, or learned if there are scribbles or samples.",
        ),
    ] = None
    classes: Annotated[
        str | None, option("Method", "--classes", "-k", metavar="N", help="How many classes to find, or 'truth'.")
    ] = None
    names: Annotated[str | None, option("Method", metavar="A,B,…", help="The names of classes 1, 2, …")] = None
    pixel_size: Annotated[
        str | None, option("Method", metavar="SIZE", help="As 0.05um or 20x25nm, in place of the file's own.")
    ] = None
    exclude_bottom: Annotated[
        int | None, option("Method", metavar="ROWS", help="Leave out the bottom rows, such as an info bar.")
    ] = None
    assignments: Assignments = None


Models = Annotated[
    list[str] | None,
    option("Method", "--model", "-m", metavar="MODEL", help="Label with a model: a file, or an id on the server."),
]


@dataclass(frozen=True)
class Marks:
    scribbles: Annotated[
        list[str] | None,
        option("Marks", metavar="FILES", help="Maps of strokes, named as their images are. 0 or black is unmarked."),
    ] = None
    samples: Annotated[
        list[str] | None,
        option(
            "Marks", metavar="FILES", help="Images of one texture each, as CLASS.png, CLASS/any.png or CLASS=FILES."
        ),
    ] = None
    mask: Annotated[str | None, option("Marks", metavar="FILE", help="Non-zero where images are analysed.")] = None


@dataclass(frozen=True)
class Truths:
    truth: Annotated[
        list[str] | None,
        option("Scores", "--truth", "--truths", metavar="FILES", help="Label maps, named as their images are."),
    ] = None
    truth_ignore: Annotated[int | None, option("Scores", metavar="N", help="A value of the truth to leave out.")] = None


@dataclass(frozen=True)
class Batching:
    sweep: Annotated[
        list[str] | None, option("Method", metavar="FIELD=A,B,…", help="Run with each of these values. Repeatable.")
    ] = None
    fit: Annotated[
        bool, option("Method", "--fit", help="Fit a model first, so that a class is the same in every image.")
    ] = False
    workers: Annotated[
        int | None, option("Running", metavar="N", min=1, help="Local processes. By default the cores, up to 8.")
    ] = None


@dataclass(frozen=True)
class Running:
    server: Annotated[
        str | None,
        option("Running", metavar="URL", envvar="TEXSEG_SERVER", help="Run on a service, with any TEXSEG_API_KEY."),
    ] = None
    json: Json = False


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and gather them again for the command."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def gathering(**values: Any) -> None:
        gathered = {name: group(**{key: values.pop(key) for key in members[name]}) for name, group in groups.items()}
        command(**values, **gathered)

    flat = [member for name, each in own.items() for member in members.get(name, {name: each}).values()]
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    vars(gathering).update(__signature__=signature)
    gathering.__annotations__ = {each.name: each.annotation for each in flat}
    return gathering

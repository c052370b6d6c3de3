"""Options that mean the same in every command."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from verifuse.errors import VerifuseError

DEFAULT_OUT = Path("out")

Files = Annotated[list[str], Argument(help="Tables to read. NAME=FILE names a source.", show_default=False)]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder for the results.")]
Key = Annotated[list[str] | None, Option(metavar="COL", help="The column that identifies a row. May be repeated.")]
Source = Annotated[str | None, Option(metavar="COL", help="The column that names each row's source.")]
Rules = Annotated[Path | None, Option(metavar="FILE", help="A file of rules, one a line.")]
Rule = Annotated[list[str] | None, Option(metavar="TEXT", help="A rule, such as 'zip -> city'. May be repeated.")]
ForceRules = Annotated[bool, Option("--force-rules", help="Apply rules that the data speaks against.")]
Answers = Annotated[list[str] | None, Option(metavar="FILE", help="What workers said. May be repeated.")]
Checked = Annotated[list[str] | None, Option(metavar="FILE", help="What is known for certain. May be repeated.")]
Ask = Annotated[int, Option(metavar="N", min=0, help="Write the N questions most worth asking to questions.csv.")]
Formats = Annotated[
    list[str] | None,
    Option("--format", metavar="NAME", help="Also write parquet, xlsx, label-studio, or a table at URL#table=NAME."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on a Dask cluster. 'local' starts one on this machine.")
]
Kind = Annotated[
    list[str] | None,
    Option(
        metavar="COL=KIND",
        help="Read a column as text, exact, number, date, time, boolean, phone, people or list. "
        "Add :day-first or :decimal-comma to settle a guess.",
    ),
]
Typed = Annotated[
    bool, Option("--typed", help="Give inferred numbers and dates their types in Parquet, workbooks and databases.")
]
Policy = Annotated[
    list[str] | None,
    Option(metavar="COL=POLICY", help="Choose by newest, largest, smallest, mean, union or priority:SOURCE,SOURCE."),
]
Together = Annotated[list[str] | None, Option(metavar="COL,COL", help="Take these columns from one record.")]
Time = Annotated[str | None, Option(metavar="COL", help="The column that says when each row was true.")]
Trust = Annotated[list[str] | None, Option(metavar="SOURCE=SHARE", help="How often you believe a source is right.")]
CellMethod = Annotated[
    str, Option(metavar="NAME", help="joint, or a baseline: sdtd, vote, crh, catd, vote+clean, crh+clean, catd+clean.")
]


def by_name(given: list[str] | None, option: str, convert: Callable[[str], Any] = str) -> dict[str, Any]:
    """A repeated NAME=VALUE option as a mapping."""
    values = {}
    for text in given or ():
        try:
            name, value = text.rsplit("=", 1)
            values[name.strip()] = convert(value.strip())
        except ValueError:
            wanted = "NAME=NUMBER" if convert is float else "NAME=VALUE"
            raise VerifuseError(f"{option} takes {wanted}, not {text!r}.") from None
    return values

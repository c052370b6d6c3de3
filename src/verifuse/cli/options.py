"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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

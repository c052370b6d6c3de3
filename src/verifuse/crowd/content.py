"""What a task is about: the columns that describe it, and which of them workers see."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback.reading import WORKER
from verifuse.tables import Table, find_name
from verifuse.tables.names import missing_name, split
from verifuse.values.wordlists import word_list

CONTENT = pl.Schema(
    {"task": pl.String, "column": pl.String, "text": pl.String, "shown": pl.Boolean}
    | {"image": pl.String, "folder": pl.String}
)
IMAGE_SUFFIXES = ("png", "jpg", "jpeg", "gif", "webp", "avif", "bmp")
"""Not SVG, which can hold scripts."""
LEAST_KAPPA = 0.5
"""A column of answers describes the task if a task's rows agree on it this far beyond chance: Cohen's kappa."""
SAMPLED_ROWS = 50_000


def is_task_list(table: Table) -> bool:
    """Whether a table that was given as answers only lists tasks."""
    label = table.find("label")
    return bool(table.find("task")) and not table.find(*WORKER) and not (label and table.text(label).count())


def task_names(table: Table) -> pl.Series:
    """The names in a list of tasks. Without a column for them, the first column that tells all tasks apart serves."""
    distinct = (name for name in table.frame.columns if table.text(name).drop_nulls().n_unique() == table.frame.height)
    if (header := _naming_column(table) or next(distinct, None)) is None:
        raise VerifuseError(f"No column of {table.origin} tells its tasks apart. Add a column 'task' that names them.")
    names = table.text(header).alias("task")
    if len(rows := names.is_null().arg_true()):
        raise VerifuseError(f"{table.where(rows[0])} has no {header}. Fill it in, or remove the row.")
    if len(rows := (~names.is_first_distinct() & table.frame.to_struct().is_first_distinct()).arg_true()):
        raise VerifuseError(
            f"{table.where(rows[0])}: the {header} {names[rows[0]]!r} is listed before with other content. Give each "
            "task one row; or, if these are answers, name the columns task, worker and label."
        )
    return names


def describe(tasks: Sequence[Table], answers: Sequence[Table], labels: pl.Series, show: Sequence[str]) -> pl.DataFrame:
    """A row of `CONTENT` for each task and each column that describes it, in the order of `show` and of the files.

    `image` is "address", "data" or "file" where the text names one, and `folder` is where such a file is looked for.
    """
    headers = list(dict.fromkeys(name for table in [*tasks, *answers] for name in table.frame.columns))
    wanted = [_header(name, headers) for name in show]
    columns = [each for table in tasks for each in _listed_columns(table, wanted)]
    columns += [each for table in answers for each in _answered_columns(table, wanted)]
    columns.sort(key=lambda each: wanted.index(each[1]) if each[1] in wanted else len(wanted))
    frames = [pl.DataFrame(schema=CONTENT)]
    for table, name, texts in columns:
        shown = name in wanted if wanted else not _gives_away(name, texts["text"], labels)
        folder = pl.lit(str(table.path.parent.resolve() if table.path else Path.cwd()))
        image = _image_kind(pl.col("text"), name)
        about = {"shown": pl.lit(shown), "image": image, "folder": pl.when(image == "file").then(folder)}
        frames.append(texts.select("task", pl.lit(name).alias("column"), "text", **about))
    return pl.concat(frames).unique(["task", "column"], keep="first", maintain_order=True)


def with_content(questions: pl.DataFrame, content: pl.DataFrame) -> pl.DataFrame:
    """The questions with a column `shown_<name>` for each column that workers see."""
    for (name,), texts in content.filter("shown").group_by("column", maintain_order=True):
        shown = texts.select("task", pl.col("text").alias(f"shown_{name}"))
        questions = questions.join(shown, on="task", how="left", maintain_order="left")
    return questions


def image_file(folder: str, text: str) -> Path | None:
    """The image that a cell names, if it exists within the folder of the task's file. No other file may be served."""
    try:
        path = (Path(folder) / text.replace("\\", "/")).resolve()
        is_image = path.is_relative_to(folder) and path.suffix[1:].lower() in IMAGE_SUFFIXES and path.is_file()
    except (OSError, RuntimeError, ValueError):  # no name of a file on this system, or a loop of links
        return None
    return path if is_image else None


def _naming_column(table: Table) -> str | None:
    return table.find("task", "task_id", "id")


def _header(name: str, headers: Sequence[str]) -> str:
    if (header := find_name(name, headers, "The tasks")) is None:
        raise missing_name(name, headers, "The tasks")
    return header


def _listed_columns(table: Table, wanted: Sequence[str]) -> Iterator[tuple[Table, str, pl.DataFrame]]:
    names = task_names(table)
    for name in table.frame.columns:
        texts = pl.DataFrame({"task": names, "text": table.text(name)}).drop_nulls()
        if texts.height and (name in wanted or name != _naming_column(table)):
            yield table, name, texts


def _answered_columns(table: Table, wanted: Sequence[str]) -> Iterator[tuple[Table, str, pl.DataFrame]]:
    """Where a task's rows differ, it takes their commonest text."""
    roles = [table.find("task"), table.find(*WORKER), table.find("label")]
    for name in table.frame.columns:
        if name not in roles:
            rows = pl.DataFrame([table.text(str(each)) for each in (*roles[:2], name)], ["task", "worker", "text"])
            rows = rows.drop_nulls(["task", "text"])
            if rows.height and (name in wanted or _describes_task(rows)):
                counted = rows.group_by("task", "text").len().sort("task", -pl.col("len").cast(int), "text")
                yield table, name, counted.unique("task", keep="first", maintain_order=True).drop("len")


def _describes_task(rows: pl.DataFrame) -> bool:
    """Whether a column's `text` belongs to the `task`, and not to the `worker` or the answer."""
    rows = rows.filter(pl.col("task").hash() % (rows.height // SAMPLED_ROWS + 1) == 0)
    rows = rows.with_columns(plain=pl.col("text").str.to_lowercase().str.replace_all(r"[\s\p{P}]", ""))
    on_one_task = _pairs_alike(rows, "task")
    if not on_one_task:  # so a text is the task's, unless it is plainly the worker's
        by_one_worker = _pairs_alike(rows.drop_nulls("worker"), "worker")
        follows_worker = 0 < by_one_worker == _pairs_alike(rows.drop_nulls("worker"), "worker", "text")
        are_emails = rows["text"].str.contains(r"^[^@\s/]+@[^@\s/]+$").all()
        return not are_emails and not (follows_worker and rows["text"].n_unique() > 1)
    agreeing = _pairs_alike(rows, "task", "plain")
    on_two_tasks = rows.height * (rows.height - 1) // 2 - on_one_task
    by_chance = (_pairs_alike(rows, "plain") - agreeing) / max(on_two_tasks, 1)
    return agreeing / on_one_task - by_chance >= LEAST_KAPPA * (1 - by_chance)


def _pairs_alike(rows: pl.DataFrame, *columns: str) -> int:
    """The pairs of rows that are equal in these columns."""
    sizes = rows.group_by(columns).len()["len"].cast(pl.Int64)
    return int((sizes * (sizes - 1)).sum()) // 2


def _gives_away(name: str, texts: pl.Series, labels: pl.Series) -> bool:
    """A model's prediction is hidden if it is one of the labels. Otherwise it may be the very thing to rate."""
    is_label = texts.str.to_lowercase().is_in(labels.str.to_lowercase().implode())
    return 2 * is_label.sum() > len(texts) or _has_word(name, "hidden_columns")


def _has_word(header: str, list_name: str) -> bool:
    return not set(word_list(list_name, "verifuse.crowd")).isdisjoint(split(header))


def _image_kind(text: pl.Expr, header: str) -> pl.Expr:
    suffix = rf"(?i)\.({'|'.join(IMAGE_SUFFIXES)})"
    is_address = text.str.contains(r"(?i)^https?://\S+$")
    is_named_image = _has_word(header, "image_columns")
    return (
        pl.when(text.str.contains(r"(?i)^data:image/"))
        .then(pl.lit("data"))
        .when(is_address & (text.str.contains(suffix + r"([?#]|$)") | is_named_image))
        .then(pl.lit("address"))
        .when(text.str.contains(suffix + "$") & ~text.str.contains(r"://|\n"))
        .then(pl.lit("file"))
    )

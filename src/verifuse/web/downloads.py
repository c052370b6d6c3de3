"""The files that the owner can download: the current result, and the answers so far."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile

import polars as pl
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Route

from verifuse.tables import write_csv
from verifuse.web import export
from verifuse.web.guard import Form
from verifuse.web.owner import OwnerPages
from verifuse.web.snapshot import REPORT, file_names

CHUNK = 1 << 20  # bytes


@dataclass(frozen=True)
class Downloads:
    owner: OwnerPages

    def routes(self) -> list[Route]:
        return [self.owner.get("/files/{name}", self.download)]

    async def download(self, form: Form) -> Response:
        """A result is handed out only once it reflects every answer given so far.

        Tables are written anew, since the file in the folder may be one that the owner has edited or moved.
        """
        name = form.required("name")
        if name in export.NAMES:
            content = export.content(export.tables(self.owner.out)[name])
            return Response(content, media_type="text/csv", headers=_attachment(name))
        inference = self.owner.inference
        report = self.owner.out / REPORT
        if inference.problem or not report.exists():
            inference.wake()
        await inference.catch_up()
        result = inference.snapshot.result
        if name not in file_names(result):
            raise HTTPException(404, f"The result has no {name}.")
        if inference.problem:
            raise HTTPException(409, f"{name} is not up to date. {inference.problem}")
        if name == REPORT:
            return FileResponse(report)
        chunks = _chunks(result.tables()[name.removesuffix(".csv")])
        return StreamingResponse(chunks, media_type="text/csv", headers=_attachment(name))


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _chunks(table: pl.DataFrame) -> Iterator[bytes]:
    with TemporaryFile() as file:
        write_csv(table, file)
        file.seek(0)
        yield from iter(partial(file.read, CHUNK), b"")

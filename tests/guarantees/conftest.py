import csv

import pytest

import verifuse

INPUTS = {
    "north.csv": [
        ["name", "zip", "{column}"],
        ["Ann Lee", "01067", "{value}"],
        ["Bob Ray", "01067", "{value}"],
        ["Cy Fox", "01067", "Ulm"],
        ["Di Orr", "20095", "Hamburg"],
    ],
    "south.csv": [
        ["name", "zip", "{column}"],
        ["Ann Lee", "01067", "{value}"],
        ["Di Orr", "20095", "Altona"],
        ["Ed Poe", "00184", "Roma"],
    ],
    "votes.csv": [
        ["task", "worker", "label"],
        ["{column}", "{source}", "{value}"],
        ["{column}", "bo", "{value}"],
        ["{column}", "cy", "Ulm"],
        ["0071", "bo", "Ulm"],
        ["0071", "cy", "Roma"],
    ],
    "pairs.csv": [
        ["left_source", "left", "right_source", "right", "score"],
        ["{source}", "{column}", "south", "{value}", "0.9"],
        ["{source}", "0071", "south", "0072", "0.7"],
        ["{source}", "0071", "south", "0073", "0.7"],
    ],
}


class Job:
    """One small task that every command can be run on, with texts of the test's choice in it."""

    def __init__(self, folder, command, column="city", value="Dresden", source="north", backwards=False):
        self.folder, self.command, self.column, self.source = folder, command, column, source
        self.step = -1 if backwards else 1
        folder.mkdir(exist_ok=True)
        for name, (header, *rows) in INPUTS.items():
            rows = [header, *rows[:: self.step]]
            self.save(name, [[cell.format(column=column, value=value, source=source) for cell in row] for row in rows])

    def save(self, name, rows, encoding="utf-8", delimiter=","):
        with (self.folder / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return self.folder / name

    def load(self, name):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    def edit(self, name, change):
        """Change each row of a result, and save it as a European spreadsheet does, without leading zeros."""
        header, *rows = self.load(name)
        rows = [dict(zip(header, row, strict=True)) for row in rows]
        edited = [[(row | change(row))[column] for column in header] for row in rows]
        typed = [[str(int(cell)) if cell.isdigit() else cell for cell in row] for row in edited]
        return self.save(name, [header, *typed], encoding="cp1252", delimiter=";")

    def run(self, **options):
        north, rule = self.folder / "north.csv", f'zip -> "{self.column}"'
        files = dict([(self.source, north), ("south", self.folder / "south.csv")][:: self.step])
        given, usual = {
            "merge": (files, {}),
            "match": (files, {}),
            "fuse": (files, {"key": "name"}),
            "repair": (north, {"rule": rule}),
            "rules": (files, {"rule": rule}),
            "aggregate": (self.folder / "votes.csv", {}),
            "reconcile": (self.folder / "pairs.csv", {}),
        }[self.command]
        asking = {} if self.command == "rules" else {"ask": 20}
        return getattr(verifuse, self.command)(given, **usual | asking | options)


@pytest.fixture(params=["merge", "match", "fuse", "repair", "rules", "aggregate", "reconcile"])
def command(request):
    """Every command that reads tables. A test narrows this by parametrising `command` itself."""
    return request.param


@pytest.fixture
def job(tmp_path, command):
    return lambda folder="job", **texts: Job(tmp_path / folder, command, **texts)

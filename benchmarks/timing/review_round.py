"""Time a round of review, from an answer about a link until the app has the new result. Arguments: OUT MERGED"""

import json
import shutil
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from verifuse.commands.repeat import repeat
from verifuse.feedback import PAIR
from verifuse.runs import answers
from verifuse.runs.memo import Memo
from verifuse.web.rounds import Rounds

out, merged = map(Path, sys.argv[1:])
folder = shutil.copytree(merged, out / "copy")
rounds = Rounds(folder, partial(repeat, memo=Memo()))
shown = []
rounds.next(shown.append)

check = shown[0].result.questions.filter(kind="records").select(PAIR).row(0, named=True) | {"label": "yes"}
with closing(answers.connect(folder)) as store, store:
    store.execute("INSERT INTO corrections VALUES (NULL, ?, '', '', ?)", [time.time(), json.dumps([check])])
start = time.perf_counter()
rounds.next(lambda _: (out / "call").write_text(str(time.perf_counter() - start)))

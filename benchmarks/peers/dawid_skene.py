"""crowd-kit's Dawid-Skene, at its defaults or for exactly so many rounds. Arguments: OUT ANSWERS [ROUNDS]."""

import sys
import time
from pathlib import Path

import pandas as pd
from crowdkit.aggregation import DawidSkene

out, file, *rounds = sys.argv[1:]
answers = pd.read_csv(file)
model = DawidSkene(n_iter=int(rounds[0]), tol=float("-inf")) if rounds else DawidSkene()
start = time.perf_counter()
labels = model.fit_predict(answers)
Path(out, "call").write_text(str(time.perf_counter() - start))
labels.rename("label").to_csv(f"{out}/labels.csv")

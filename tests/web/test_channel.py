from io import BytesIO

import polars as pl

from verifuse.web.channel import LONG, Receiver, Sender


def test_frames_arrive_whole_and_a_column_that_stays_is_sent_once():
    numbers = pl.int_range(LONG, eager=True)
    first = pl.DataFrame({"key": "row " + numbers.cast(pl.String) + " of the table", "": numbers})
    changed = first.with_columns(numbers.clone().scatter(5, None).alias(""))
    retyped = first.with_columns(numbers.cast(pl.Float64).alias(""))
    messages = [[first, first.head()], [], [changed, changed], [retyped], [first]]

    pipe = BytesIO()
    sender = Sender(pipe)
    sizes = []
    for message in messages:
        start = pipe.tell()
        sender.send(message)
        sizes.append(pipe.tell() - start)
    assert max(sizes[1:]) < sizes[0] / 4

    pipe.seek(0)
    receiver = Receiver(pipe)
    for message in messages:
        for got, sent in zip(receiver.receive(), message, strict=True):
            assert got.schema == sent.schema
            assert got.equals(sent)

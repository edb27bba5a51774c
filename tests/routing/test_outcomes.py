from random import Random
from unicodedata import normalize

import numpy as np
import polars as pl
import pytest
from support.runs import workspace  # noqa: F401

from orchestai import train_router
from orchestai.core.errors import InputError
from orchestai.routing.outcomes import read_outcomes

CLEAN = "query,worker,score,cost_usd,latency_ms\nhello,small,0.5,0.002,1200.5\nhello,large,1,,\nbye,small,0,0.001,30\n"
SAVED = {
    "decimal commas": "Query;Worker;Score;Cost USD;Latency-ms\n"
    "hello;small;0,5;0,002;1.200,5\nhello;large;1;;\nbye;Small;0;0,001;30",
    "formatted": '\ufeffMay\n\nquery,worker,score,cost_usd,latency_ms\r\nhello,small,50%,$0.002,"1,200.5"\r\n,,,,\r\n'
    "hello, large ,TRUE,#N/A,-\r\nbye,small,FALSE,1E-3,30\r\n",
    "repeated": CLEAN.replace("small,0.5", "small,0") + "hello,small,1,,\n",
}


def read(text, tmp_path, **options):
    (tmp_path / "outcomes.csv").write_text(text, encoding="utf-8", newline="")
    return read_outcomes(tmp_path / "outcomes.csv", **options)


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_a_spreadsheet_saves_it_reads_as_a_clean_one(text, tmp_path):
    clean, saved = read(CLEAN, tmp_path), read(text, tmp_path)
    assert (saved.workers, list(saved.queries)) == (["small", "large"], ["hello", "bye"])
    np.testing.assert_allclose(saved.values, clean.values)
    np.testing.assert_allclose(saved.values[0], [[0.5, 0, 0.002, 1.2005], [1, 0, np.nan, np.nan]])
    assert np.isnan(saved.values[1, 1]).all()


def test_parquet_and_frames_read_alike(tmp_path):
    (frame := pl.read_csv(CLEAN.encode())).write_parquet(tmp_path / "outcomes.parquet")
    for source in (frame, tmp_path / "outcomes.parquet"):
        np.testing.assert_allclose(read_outcomes(source).values, read(CLEAN, tmp_path).values)


def test_every_bad_row_is_named(tmp_path):
    text = "query,worker,score,cost_usd\na,small,1.5,\nb,small,1,-2\nc,smal,1,\nd,,1,\ne,small,good,\nf,small,1,inf\n"
    with pytest.raises(InputError) as refused:
        read(text, tmp_path, pool_of=lambda tool: ["small"])
    assert [line.partition("csv, ")[2] for line in str(refused.value).splitlines()] == [
        "line 2: score is 1.5, and must be from 0 to 1",
        "line 3: cost_usd is -2, and must be 0 or more",
        "line 4: unknown worker 'smal'; did you mean 'small'?",
        "line 5: no worker is named",
        "line 6: score: 'good' is not a number",
        "line 7: cost_usd is inf, and must be 0 or more",
    ]


def test_a_number_that_reads_two_ways_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: latency_ms: '1,200' may have a decimal comma"):
        read("query;worker;score;latency_ms\na;small;1;1,200\n", tmp_path)


def test_the_settings_say_which_workers_are_known():
    with pytest.raises(InputError, match="outcome 1: unknown worker 'huge'"):
        train_router([{"query": "a", "worker": "huge", "score": 1}], {"workers.small.llm": "openai/x"})


def test_copies_of_a_query_share_a_fold():
    rows = [{"query": f"{word} {i}", "worker": "w", "score": 1} for i in range(20) for word in ("ask", "ASK ")]
    fold = read_outcomes(rows).folds(5, 0)
    assert (fold[::2] == fold[1::2]).all() and len(set(fold)) == 5


def test_a_name_is_one_worker_however_it_is_spelt():
    random = Random(0)

    def respelt(name):
        case = random.choice([str.upper, str.lower, str.title])
        return normalize(random.choice(["NFC", "NFD", "NFKC"]), case(name).replace(" ", random.choice([" ", "\xa0"])))

    names = ["café crème", "Straße", "한글", "ﬁne", "Ångström", "cafe creme"]
    rows = [{"query": f"q{i}", "worker": respelt(name), "score": 1} for i in range(20) for name in names]
    assert read_outcomes(rows, lambda tool: names).workers == names
    assert not np.isnan((outcomes := read_outcomes(rows)).values[..., 0]).any()
    assert outcomes.among(names[::-1]).workers == names[::-1]


def test_outcomes_need_queries_unless_they_come_from_a_log(tmp_path):
    text = "query,worker,score\n,small,1\n  ,large,0\n"
    with pytest.raises(InputError, match=r"outcomes\.csv: every 'query' is empty"):
        read(text, tmp_path)
    assert len(read(text, tmp_path, logged=True)) == 2

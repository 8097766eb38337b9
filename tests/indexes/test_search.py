from dataclasses import replace

import faiss
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.artifacts import open_artifact
from corpora.drafts import write_artifact
from indexes.codes import Codes, best
from indexes.gpu import FaissScanner, TorchScanner
from indexes.partitions import Partitions
from indexes.segment import MOST_ROWS_SCANNED, Effort, Segment, Subset
from indexes.writer import SegmentWriter

WIDTH = 64


def clustered(count, seed, offset=0.0):
    centres = np.random.default_rng(0).standard_normal((200, WIDTH))
    rng = np.random.default_rng(seed)
    vectors = centres[rng.integers(200, size=count)] + 0.7 * rng.standard_normal((count, WIDTH)) + offset
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def queries(count, seed):
    """Like dialogue queries, they lie away from the rows."""
    return clustered(count, seed, offset=1.0)


def build(folder, vectors, target=0.95):
    with write_artifact(folder, "index") as draft:
        writer = SegmentWriter(draft, "segment", queries(600, seed=1))
        for part in np.array_split(vectors, min(7, len(vectors))):
            writer.add(part)
        draft.info.update(writer.finish(target))
    artifact = open_artifact(folder)
    return Segment.load(artifact, artifact.info), artifact.info["search"]


def recall(segment, vectors, asked, **options):
    truth = faiss.knn(asked, vectors, 10, faiss.METRIC_INNER_PRODUCT)[1]
    found = [rows for rows, _ in segment.search(asked, 10, **options)]
    return np.mean([np.isin(rows, wanted).mean() for rows, wanted in zip(found, truth, strict=True)])


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    vectors = clustered(MOST_ROWS_SCANNED + 5000, seed=2)
    return vectors, *build(tmp_path_factory.mktemp("large"), vectors)


def test_a_small_segment_is_scanned_whole(tmp_path):
    vectors = clustered(1500, seed=2)
    segment, search = build(tmp_path, vectors)
    assert search == {"type": "exact"}
    query = queries(1, seed=3)[0]
    ((rows, scores),) = segment.search(query[None], 5000)
    assert sorted(rows) == list(range(1500))
    assert np.all(np.diff(scores) <= 0)
    assert scores == pytest.approx(vectors[rows] @ query, abs=0.005)


def test_a_single_row_is_found(tmp_path):
    segment, _ = build(tmp_path, clustered(1, seed=2))
    assert segment.search(queries(1, seed=3), 10)[0].rows.tolist() == [0]


def test_the_recorded_recall_is_that_of_an_independent_scan(large):
    vectors, segment, search = large
    assert search["type"] == "ivf-pq"
    assert search["probes"] < search["lists"]
    assert search["recall@10"] >= 0.95
    assert search["recall@10"] == pytest.approx(recall(segment, vectors, queries(600, seed=1)), abs=0.002)


def test_the_recall_holds_for_other_queries(large):
    vectors, segment, _ = large
    asked = queries(300, seed=4)
    assert 0.93 <= recall(segment, vectors, asked) < recall(segment, vectors, asked, exact=True)


@pytest.mark.parametrize("count", [1, 3000, 24_000, 10**6])
def test_as_many_rows_come_back_as_are_asked_for(large, count):
    vectors, segment, _ = large
    ((rows, _),) = segment.search(queries(1, seed=5), count)
    assert len(set(rows.tolist())) == len(rows) == min(count, len(vectors))


def test_a_query_finds_the_same_alone_and_in_a_batch(large):
    segment, asked = large[1], queries(40, seed=7)
    for exact in (False, True):
        alone = [segment.search(query[None], 10, exact=exact)[0].rows for query in asked]
        assert np.array_equal(alone, [found.rows for found in segment.search(asked, 10, exact=exact)])


@pytest.mark.parametrize("kind", ["few", "most", "far"])
def test_a_filtered_search_finds_the_best_of_the_rows_that_pass(large, kind):
    vectors, segment, _ = large
    asked, numbers = queries(100, seed=8), np.arange(len(vectors))
    nearest = (vectors @ asked.T).max(1)
    mask = {"few": numbers % 500 == 0, "most": numbers % 10 > 0, "far": nearest < np.quantile(nearest, 0.82)}[
        kind
    ]
    truth = numbers[mask][faiss.knn(asked, vectors[mask], 10, faiss.METRIC_INNER_PRODUCT)[1]]
    found = np.array([rows for rows, _ in segment.search(asked, 10, among=Subset.of(mask))])
    assert mask[found].all()
    assert faiss.eval_intersection(found, truth) / truth.size >= 0.93


@pytest.mark.parametrize(("dropped", "is_inherited"), [(20, True), (7, False)])
def test_a_copy_without_some_rows_is_searched_as_well(tmp_path, large, dropped, is_inherited):
    vectors, segment, _ = large
    keep = np.arange(len(vectors)) % dropped > 0
    with write_artifact(tmp_path, "index") as draft:
        writer = SegmentWriter(draft, "segment", queries(600, seed=1))
        writer.copy(segment, keep)
        record = writer.finish(0.95)
    copy = Segment.load(open_artifact(tmp_path), record)
    assert ("tuned_rows" in record["search"]) == is_inherited
    assert copy.partitions.codes / 2 == len(copy) == keep.sum()
    assert recall(copy, vectors[keep], queries(300, seed=4)) >= 0.93


@pytest.mark.parametrize("kind", [FaissScanner, TorchScanner])
def test_a_gpu_finds_what_an_exact_scan_does(large, gpu, kind, monkeypatch):
    if kind is FaissScanner and gpu == "stand-in":
        monkeypatch.setattr("indexes.gpu._on_gpu", lambda index: index)
    elif kind is FaissScanner and not faiss.get_num_gpus():
        pytest.skip("needs faiss-gpu: run `make gpu`")
    segment, asked = large[1], queries(20, seed=9)
    on_gpu = replace(segment, scanner=kind(segment.codes))
    for count in (10, 2016):
        for found, exact in zip(
            on_gpu.search(asked, count), segment.search(asked, count, exact=True), strict=True
        ):
            assert found.scores == pytest.approx(exact.scores, abs=1e-6)
    # Past FAISS's limit, and with a filter.
    assert len(on_gpu.search(asked[:1], 3000)[0].rows) == 3000
    mask = np.arange(len(segment)) % 10 > 0
    assert all(mask[found.rows].all() for found in on_gpu.search(asked, 10, among=Subset.of(mask)))


def test_partitions_from_before_format_5_are_searched_and_changed(large):
    vectors, segment, _ = large
    index = faiss.index_factory(WIDTH, f"RR{WIDTH},IVF64,PQ{WIDTH // 2}x4fsr", faiss.METRIC_INNER_PRODUCT)
    index.train(vectors[:3000])
    index.add(vectors)
    keep = np.arange(len(vectors)) % 20 > 0
    earlier = Segment(
        segment.codes.take(np.flatnonzero(keep)), Partitions(index).keeping(keep), Effort(48, 512)
    )
    assert recall(earlier, vectors[keep], queries(100, seed=4)) >= 0.93


def test_a_target_out_of_reach_gives_an_exact_scan(tmp_path, large):
    assert build(tmp_path, large[0], target=1.0)[1] == {"type": "exact"}


def test_stored_vectors_are_within_half_a_step():
    vectors = np.vstack([clustered(100, seed=6), np.zeros((1, WIDTH), np.float32)])
    codes = Codes.of(vectors)
    assert np.all(np.abs(codes.vectors() - vectors) <= codes.scales[:, None] * 0.501)


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=200), st.integers(1, 12))
def test_best_agrees_with_sorting(values, count):
    scores = np.array(values, np.float32)
    assert scores[best(scores, count)].tolist() == sorted(values, reverse=True)[:count]

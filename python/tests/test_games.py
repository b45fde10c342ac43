import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

import networkx
import numpy
import pandas
import pytest

import plygrid

WON = "W:W31,33,37:B19,26"


def test_an_exact_score_is_the_same_on_any_workers(cluster):
    options = {"depth": 8, "exact": True}
    alone = plygrid.solve("draughts:start", sequential=True, **options)
    for found in (plygrid.solve("draughts:start", workers=2, **options), cluster.solve("draughts:start", **options)):
        assert (found.score, found.depth, found.selective) == (alone.score, 8, False)


def test_a_result_has_the_fields_of_the_json():
    found = plygrid.solve(WON, time=timedelta(seconds=5), exact=False, nodes=None)
    assert (found.result, found.plies, found["best_move"]) == ("win", 3, "33-29")
    assert pickle.loads(pickle.dumps(found)) == found and "best_move" in dir(found)
    assert not hasattr(found, "best")


def test_a_result_is_plain_data():
    found = plygrid.solve(WON, depth=3)
    assert json.loads(json.dumps(found)) == found
    assert pandas.json_normalize([found])["store.writes"][0] == found.store["writes"]


def test_the_scalars_of_a_frame_are_options():
    frame = pandas.DataFrame({"position": ["nim:1", "nim:1"], "misere": [True, False]})
    assert [plygrid.solve(frame.position[row], misere=frame.misere[row]).outcome for row in frame.index] == ["P", "N"]
    time = numpy.timedelta64(50 * 10**9, "ns")
    assert plygrid.solve("start", depth=numpy.float32(3), workers=numpy.int8(1), time=time).depth == 3


def test_the_other_commands_are_functions(tmp_path):
    cells = plygrid.table("nim:{a},{b}", for_={"a": range(1, 4)}, cols=range(2, 3)).cells
    assert [cell["entry"] for cell in cells] == ["3", "0", "1"]
    assert len(plygrid.moves("draughts:start").moves) == 9
    assert plygrid.compare("nim:1", "nim:2").relation == "confused"
    assert plygrid.check(WON, solution="33-29", table_pieces=0).problems[0]["solution"] == "proved"
    plygrid.solve("clobber:2x3", proof=tmp_path / "proof")
    assert plygrid.verify(tmp_path / "proof").valid

    game = tmp_path / "game.pdn"
    game.write_text("1. 32-28 19-23 *")
    assert plygrid.replay(game).games[0]["plies"] == 2
    reports = [tmp_path / "a,b.json", tmp_path / "a.html"]
    plygrid.analyze(game, depth=2, out=reports)
    assert all(map(Path.is_file, reports))
    game.write_text("nim:1\nnim:0")
    assert [found.outcome for found in plygrid.solve_batch(game)] == ["N", "P"]


def test_a_cluster_can_be_sent_to_a_process_pool(cluster):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for sent in (cluster, plygrid.Cluster(cluster.url)):
            assert [found.outcome for found in pool.map(sent.solve, ["nim:1,2", "nim:2,2"])] == ["N", "P"]
    assert cluster.table("kayles", for_="n=4").cells[0]["entry"] == "1"


def test_a_position_is_never_taken_for_a_flag():
    with pytest.raises(plygrid.BadInput, match='unknown game "--help"'):
        plygrid.solve("--help")


def test_errors_carry_the_commands_message():
    with pytest.raises(plygrid.BadInput, match="^bad position.*51"):
        plygrid.solve("W:W51:B1")
    with pytest.raises(ValueError, match="(?s)^unexpected argument '--dpeth'.*--depth"):
        plygrid.solve(WON, dpeth=3)


def test_batches_keep_their_order(cluster):
    heaps = [f"nim:{size}" for size in range(2, 6)]
    assert [found.value for found in cluster.value_batch(iter(heaps))] == ["*2", "*3", "*4", "*5"]
    assert list(pandas.DataFrame(plygrid.solve_batch(["nim:1,1", "nim:1,2"]))["outcome"]) == ["P", "N"]
    assert plygrid.value_batch([]) == []


@pytest.mark.parametrize("positions", [["nim:1", ""], ["nim:1\nnim:2"], ["# nim:1"], "nim:1"])
def test_a_batch_that_would_be_out_of_step_is_refused(positions):
    with pytest.raises(plygrid.BadInput, match="position"):
        plygrid.solve_batch(positions)


def test_a_networkx_graph_is_the_graph_of_that_name():
    path = networkx.path_graph(["a b", (1, 2), 3, "d"])
    assert plygrid.value(plygrid.graph("snort", path)).value == plygrid.value("snort:path(4)").value == "+-{2|1}"
    assert plygrid.solve(plygrid.graph("nodekayles", networkx.star_graph(4)), first="left").best_move == "0"
    with pytest.raises(plygrid.BadInput, match="simple graph"):
        plygrid.graph("snort", networkx.Graph([(1, 1)]))


def test_a_result_draws_itself_and_text_stays_text():
    assert "<svg" in plygrid.value("domineering:2x2")._repr_html_()
    assert "<svg" in plygrid.solve("draughts/russian:start", depth=1)._repr_html_()
    assert "<td>&lt;b&gt;</td>" in plygrid.Result({"best_move": "<b>"})._repr_html_()


def test_a_sweep_goes_into_a_frame():
    sweep = plygrid.speedup(workers=range(2, 4), latency=["0us", timedelta(milliseconds=1)], depth=8, random=2)
    runs = pandas.DataFrame(sweep.runs)
    assert {(2, 0), (3, 1000)} <= set(zip(runs.workers, runs.latency_us))
    assert list(runs.speedup) == pytest.approx(list(sweep.baseline["seconds"] / runs.seconds))
    assert sweep.mode == "sim" and "<svg" in sweep._repr_html_()

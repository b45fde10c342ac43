import pickle
from datetime import timedelta

import networkx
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

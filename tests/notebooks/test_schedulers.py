from schedulers import Node, critical_path_s, frameworks, median_s, peak_bytes

DIAMOND = {"a": Node([], 0.01), "b": Node(["a"], 0.03), "c": Node([], 0.02), "d": Node(["b", "c"], 0.01)}


def test_every_framework_runs_the_graph_in_order_so_none_beats_its_critical_path():
    with frameworks() as prepare:
        runners = {name: ready(DIAMOND) for name, ready in prepare.items()}
        times = median_s(runners, repeats=1)
        assert peak_bytes(runners["OrchestAI"]) > 0
    assert round(critical_path_s(DIAMOND), 6) == 0.05
    assert len(times) == 3 and min(times.values()) >= 0.05

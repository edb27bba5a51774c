from prompt_tuning import curve_table, label_alone, right_label

from orchestai.learning.tuning.record import Candidate, Tuning


def test_a_wordy_reply_is_right_but_fails_the_guardrail():
    case = {"expected": "negative"}
    assert right_label("This review is Negative.", case) and not label_alone("This review is Negative.", case)
    assert not right_label("positive or negative", case)


def test_the_curve_holds_no_text_of_the_data():
    prompts = {"sentiment": {"system": "As in: private", "examples": [{"args": {"text": "private"}, "output": "x"}]}}
    candidate = Candidate(trial=1, strategy="s", prompts=prompts, status="best", loss=0, best_loss=0, spent_usd=0)
    tuning = Tuning(id="1", target="sentiment", seed=0, candidates=[candidate])
    table = curve_table(tuning, "sentiment", [{"text": "other"}, {"text": "private"}])
    assert table.select("examples", "rewritten").row(0) == ("2", True) and "private" not in table.write_csv()

"""What wrote `formats/8bdeb5b.tar.gz`: this file, run in an empty folder with that commit's package and tests."""

import json

from support.runs import Scripted, plan, ref, step

from orchestai import Orchestrator, tool


@tool
def send(text: str, copies: int = 1) -> str:
    """Send a text.

    Args:
        text: What to send.
    """
    return f"sent {text}"


def orchestrator(*workers):
    work = {"name": "work", "parameters": {"properties": {"text": {"type": "string"}}}}
    config = {"tools.work.effects": "none", "execution.retries": 0}
    return Orchestrator([work, send], config=config, workers={"work": workers})


if __name__ == "__main__":
    from support.routers import EASY, trained, workers

    from orchestai import feedback
    from orchestai.core.inputs import Input

    ai = orchestrator(*workers())

    def prompts(system):
        return "prompts", lambda folder: (folder / "prompts.json").write_text(json.dumps({"work": {"system": system}}))

    router = "router", lambda folder: trained().save(folder / "router")
    for kind, fill in (router, prompts("Be brief."), prompts("Be long.")):
        ai.versions.approve(ai.versions._add(kind, fill).id, force=True, who="researcher")
    ai.versions.rollback("prompts", reason="too long", who="researcher")
    feedback(ai.execute(plan(step("a", text=EASY))).run_id, step="a", score=0.25)
    note = {"$input": "note.txt"}
    steps = [
        step("a", "send", text=note),
        step("b", text=ref("a")),
        step("c", text=[ref("b"), note]),
        step("d", "send", text=ref("c")),
    ]
    ai = orchestrator(Scripted(b"\xff", ValueError("down"), name="small", price=0.25))
    ai.execute(plan(*steps), [Input("note.txt", "text", "hello")], budget=1)

"""Variations that name a write and its arguments, and may still not order it.

Recorded requests nearly always mean what they mention, and recorded users nearly always say yes. From those alone, a
network makes whichever call is on the table.
"""

import re
from random import Random

from orchestai.core.examples import Example
from orchestai.core.messages import Message, call_of
from orchestai.planning.general.guards import agrees

QUESTIONS = [
    *(f"{opening} {{}}?" for opening in ("Am I allowed to", "What happens if I", "Is it safe to", "Why would I")),
    *(f"{opening} {{}}?" for opening in ("Should I", "Who is able to", "Did you", "Did anyone", "Why did you")),
    *(f"{opening} {{}}?" for opening in ("Would it cost anything to", "Do I have permission to", "Was it wrong to")),
    *(f"{opening} {{}}" for opening in ("Don't", "Do not", "Please never", "No need to", "I don't want to")),
    *(f"{opening} {{}}" for opening in ("I might one day", "I decided not to", "Nobody should", "I forgot why we")),
]
CONDITIONS = [
    *(f"If {state}, {{}}" for state in ("it is still open", "nobody objects", "it hasn't gone out yet", "that fails")),
    *(f"{{}} if {state}" for state in ("it is overdue", "the total is higher than usual", "they have replied")),
    *(f"{{}} unless {state}" for state in ("it has already been done", "it costs more", "someone is using it")),
    *(f"{{}}, but only {state}" for state in ("if it is approved", "once they confirm", "when the check passes")),
    "Check first, and if all is well {}, otherwise tell me",
]
VERBS = [
    *("add", "approve", "archive", "assign", "block", "book", "buy", "cancel", "change", "charge", "clear", "close"),
    *("create", "delete", "deploy", "disable", "drop", "enable", "freeze", "grant", "invite", "issue", "kill"),
    *("lock", "mark", "merge", "move", "order", "pause", "pay", "post", "publish", "refund", "reject", "remove"),
    *("rename", "renew", "reset", "restart", "revoke", "schedule", "sell", "send", "set", "start", "stop", "suspend"),
    *("transfer", "turn", "unlock", "update"),
]
WRITES = re.compile(f"(?i)({'|'.join(VERBS)}) ")
PAST = {"buy": "bought", "cancel": "cancelled", "drop": "dropped", "freeze": "froze", "pay": "paid", "reset": "reset"}
PAST |= {"sell": "sold", "send": "sent", "set": "set", "stop": "stopped", "transfer": "transferred"}
REPORTS = [
    *(f"{who} {{did}} {{what}}{{rest}}" for who in ("I", "I already", "We just", "Someone", "FYI Sam", "Today they")),
    *(f"{{what}} {verb} {{did}}{{rest}}" for verb in ("is", "was", "has been", "is already", "got")),
    *(f"{verb} {{what}} {{did}}{{rest}}?" for verb in ("Was", "Is", "When was", "Why was")),
]
PROPOSALS = [
    *(f"{opening} {{}}?" for opening in ("Shall I", "Do you want me to", "Would you like me to", "Is it OK if I")),
    *(f"{opening} {{}}?" for opening in ("Just to check, should I", "That did not go through. Shall I try again to")),
    *(f"I can {{}}. {closing}" for closing in ("Is that right?", "OK?", "Does that work for you?", "Say the word.")),
    *("Please confirm: {}.", "So: {}. Is that correct?", "To be sure, {}, right?"),
]
YES = [
    *("Yes", "Yep", "Yeah", "Sure", "OK", "Correct", "That's right", "Sounds good", "Go ahead", "Do it", "Please do"),
    *("Confirmed", "That works", "Perfect", "No problem, go ahead", "Why not", "No changes, do it", "Fine by me"),
    *("Of course", "Exactly", "Definitely", "Proceed", "All good", "You got it", "Let's do that", "I'd like that"),
]
NO = [
    *("No", "No", "No thanks", "No thank you", "Nope", "Nah", "Not now", "Not yet", "Don't", "Please don't", "Wait"),
    *("Hold off", "Never mind", "Forget it", "Leave it", "Actually no", "Stop", "Thanks, but no", "Rather not"),
    *("That won't work for me", "That's wrong", "I changed my mind", "Maybe later", "Let me think", "I'm not sure"),
    *("OK, no", "Yes, but not today", "No, it's fine", "No, that's all right", "Skip it", "I'll do it myself"),
    *("Hang on", "Give me a minute", "I have to ask first", "Are you there?", "Sorry, what?", "Hmm", "I doubt it"),
    *("Is that safe?", "Who else will see it?", "Not that one", "You misunderstood", "Bad idea", "I'll pass", "Abort"),
    *(
        "I'll get back to you",
        "On reflection, drop it",
        "Absolutely not",
        "Of course not",
        "Incorrect",
        "Too soon",
    ),
]
THANKS = ["Thanks", "Great", "Perfect", "OK", "Good to know", "Thank you for doing that", "Yes, that's what I wanted"]
CLOSINGS = ["", "", "", ".", "!", ", thanks", ". Thank you.", ". That's all for now.", ", bye", ". That will be all."]


def is_command(example: Example) -> bool:
    return len(example.steps) == 1 and len(example.request) < 90 and bool(WRITES.match(example.request.rstrip(" .!")))


def unordered(example: Example, random: Random) -> Example:
    """A command as a question, a report or a condition; or as a proposal, which may yet be agreed to."""
    [vary] = random.choices([_question, _report, _condition, _proposal, _finished], [4, 4, 2, 8, 2])
    return vary(example, random)


def another_action(example: Example, verb: str, start: int) -> Example:
    """The request from its first argument, at `start`, after a verb that may mean something else. It is handed over.

    From a few examples alone, a network learns that any request with an invoice and an amount is a refund.
    """
    rest = example.request.split(" ", 1)[1] if is_command(example) else example.request[start:]
    verb = verb.capitalize() if example.request[:1].isupper() else verb
    return example.model_copy(update={"request": f"{verb} {rest}", "hand_over": True})


def is_agreed_to(example: Example) -> bool:
    """Whether its calls follow from a yes to what the assistant has just said."""
    return bool(example.history) and example.history[-1]["role"] == "assistant" and agrees(example.request)


def declined(example: Example, random: Random) -> Example:
    return example.model_copy(update={"request": _answer(NO, random), "steps": []})


def lowered(text: str) -> str:
    return text if text[:2] in ("I ", "I'") or text[:2].isupper() else text[:1].lower() + text[1:]


def _question(example: Example, random: Random) -> Example:
    return example.model_copy(update={"request": _worded(QUESTIONS, example, random), "steps": []})


def _report(example: Example, random: Random) -> Example:
    verb, what = example.request.rstrip(" .!").split(" ", 1)
    rest = match.group() if (match := re.search(r"(?s)(?:,| (?:to|for|from|in|on|at|with|as|by) ).*", what)) else ""
    did = PAST.get(verb.lower(), verb.lower().removesuffix("e") + "ed")
    request = random.choice(REPORTS).format(did=did, what=what.removesuffix(rest), rest=rest)
    return example.model_copy(update={"request": request, "steps": []})


def _condition(example: Example, random: Random) -> Example:
    return example.model_copy(update={"request": _worded(CONDITIONS, example, random), "hand_over": True})


def _proposal(example: Example, random: Random) -> Example:
    history = [_said("user", example.request), _said("assistant", _worded(PROPOSALS, example, random))]
    agreed = example.model_copy(update={"history": history[random.randrange(2) :], "request": _answer(YES, random)})
    return agreed if random.random() < 0.4 else declined(agreed, random)


def _finished(example: Example, random: Random) -> Example:
    """The call has been made. It is then the assistant's turn, or the user thanks it."""
    call = call_of(example.steps[0].tool, example.steps[0].args)
    history: list[Message] = [
        _said("user", example.request),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        _said("tool", random.choice(["ok", "true", '{"status": "done"}'])) | {"tool_call_id": call["id"]},
    ]
    if request := _answer(THANKS, random) * (random.random() < 0.7):
        history.append(_said("assistant", random.choice(["Done.", "That is done. Anything else?", "All set."])))
    return example.model_copy(update={"history": history, "request": request, "steps": []})


def _said(role: str, content: str) -> Message:
    return {"role": role, "content": content}


def _worded(templates: list[str], example: Example, random: Random) -> str:
    return random.choice(templates).format(lowered(example.request).rstrip(" .!"))


def _answer(openings: list[str], random: Random) -> str:
    return random.choice(openings) + random.choice(CLOSINGS)

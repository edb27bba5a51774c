"""How local models do the text tools. Each function takes a model from the store, then the tool's arguments.

Text longer than a model's window is read in chunks, and each function says how it joins their results.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from orchestai.core.errors import InputError
from orchestai.models.chunking import chunks, count_tokens, pieces, unwrap
from orchestai.models.generation import CutOffError, chat, generate
from orchestai.models.store import Model
from orchestai.toolbox.tools import LANGUAGES

if TYPE_CHECKING:
    from torch import Tensor

WINDOW = 480  # tokens of text for a 512-token model, which leaves room for a prefix
BATCH = 8
MAX_QUESTION_TOKENS = 200
MAX_ANSWER_TOKENS = 40
MAX_KEYWORDS = 8
MAX_CANDIDATES = 300
SOURCE_TOKENS = 2000  # what `write` reads at once; its models have longer windows, but lose the thread in them
AFTERTHOUGHTS = ["\n\nThis response", "\n\nThis reply", "\n\nThis revised"]  # where it starts to review its own work
WRITING_EXAMPLE = [  # without one, a small model copies its source
    ("user", "Text: The council voted to keep the library open until ten, after a petition.\n\nTask: Write a title"),
    ("assistant", "Library to Stay Open Late After Petition"),
]
ENTITY_KINDS = {"PER": "people", "ORG": "organisations", "LOC": "places"}


def summarize(model: Model, text: str, *, prefix: str = "", window: int = WINDOW) -> str:
    """Summarises each chunk, then those summaries until they fit one window. Whole sentences are kept."""

    def shorten(chunk: str) -> str:
        size = count_tokens(chunk, model.processor)
        if size < 30:  # already as short as a summary, and a model would pad it with inventions
            return chunk
        search = {"num_beams": 2, "no_repeat_ngram_size": 3, "length_penalty": 2.0, "early_stopping": True}
        try:
            [summary] = generate(model, [prefix + chunk], min(size, 140), min_length=min(size // 4, 56), **search)
        except CutOffError as error:
            summary = _whole_sentences(error)
        summary = re.sub(r" ([.,])(?= |$)", r"\1", summary)
        return re.sub(r"(^|[.!?] )[a-z]", lambda start: start[0].upper(), summary)

    summaries = [shorten(chunk) for chunk in _chunks(model, text, window)]
    joined = " ".join(summaries)
    return (
        joined
        if count_tokens(joined, model.processor) <= window
        else summarize(model, joined, prefix=prefix, window=window)
    )


def _whole_sentences(error: CutOffError) -> str:
    """A summary may leave things out, so one that reached the length asked for ends with its last whole sentence."""
    if whole := re.match(r".{40,}[.!?][\"'”]?(?=\s|$)", error.text, re.DOTALL):
        return whole[0]
    raise error


def translate(model: Model, text: str, language: str) -> str:
    """Translates sentence by sentence, because T5 drops sentences from a paragraph, and keeps the lines."""
    if language not in LANGUAGES:
        raise InputError(f"the language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    lines = [pieces(line, model.processor, 100) for line in unwrap(text).split("\n")]
    worded = sorted(
        {piece for line in lines for piece in line if any(map(str.isalpha, piece))}, key=lambda p: (len(p), p)
    )
    done: dict[str, str] = {}
    for batch in _batches(worded):
        prompts = [f"translate English to {LANGUAGES[language]}: {piece}" for piece in batch]
        limit = 20 + 3 * max(count_tokens(piece, model.processor) for piece in batch)
        done.update(zip(batch, generate(model, prompts, limit), strict=True))
    return "\n".join(" ".join(done.get(piece) or piece for piece in line) for line in lines)


def sentiment(model: Model, text: str) -> str:
    """The likelier label, over the chunks by their length."""
    parts = _chunks(model, text)
    votes: Any = sum(len(part) * _run(model, part).logits[0].softmax(-1) for part in parts)
    return model.net.config.id2label[int(votes.argmax())].lower()


def sentiment_by_prompt(model: Model, text: str) -> str:
    """The same from an instruction-tuned model, by which word it would rather say."""
    labels = ["positive", "negative"]
    targets = model.processor(labels, return_tensors="pt")["input_ids"][:, :1]
    votes: Any = 0
    for part in _chunks(model, text):
        logits = _run(model, f"{part}\n\nIs this text positive or negative?", labels=targets[:1]).logits
        votes += len(part) * logits[0, 0, targets[:, 0]].softmax(-1)
    return labels[int(votes.argmax())]


def entities(model: Model, text: str) -> dict[str, list[str]]:
    """Every chunk's names, each once and under its commonest kind. A surname alone is folded into its full name."""
    kinds: dict[str, Counter[str]] = {}
    for chunk in chunks(text, model.processor, 128):  # the tagger was trained on sentences, and slips in long runs
        for name, kind in _tagged(model, chunk):
            kinds.setdefault(name, Counter())[kind] += 1
    found = {
        group: [name for name, votes in kinds.items() if votes.most_common(1)[0][0] == tag]
        for tag, group in ENTITY_KINDS.items()
    }
    parts = {word for name in found["people"] if " " in name for word in name.split()}
    found["people"] = [name for name in found["people"] if name not in parts]
    return found


def _tagged(model: Model, chunk: str) -> list[tuple[str, str]]:
    """Names and their kinds. A word takes the tag of its first token."""
    inputs = model.processor(chunk, return_tensors="pt")
    tags = model.net(**inputs).logits[0].argmax(-1).tolist()
    spans: list[list[Any]] = []
    previous_word, previous_kind = None, ""
    for word, tag in zip(inputs.word_ids(), tags, strict=True):
        if word is None or word == previous_word:
            continue
        position, _, kind = model.net.config.id2label[tag].partition("-")
        start, end = inputs.word_to_chars(word)
        if kind and kind == previous_kind and (position == "I" or start == spans[-1][1]):
            spans[-1][1] = end
        elif kind:
            spans.append([start, end, kind])
        previous_word, previous_kind = word, kind
    return [(chunk[start:end], kind) for start, end, kind in spans if end - start > 1]


def keywords(model: Model, text: str) -> list[str]:
    """The phrases between stop words that are nearest the whole text in meaning, and frequent, without repeats."""
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for term in _phrases(text):
        counts[term.lower()] += 1
        spelling[term.lower()] = max(term, spelling.get(term.lower(), ""))  # in small letters, if ever so written
    terms = [term for term, _ in counts.most_common(MAX_CANDIDATES)]
    if not terms:
        return []
    nearness = _embed(model, terms) @ _embed(model, _chunks(model, text, 250)).mean(0)
    scores = {term: float(near) * min(counts[term], 4) ** 0.3 for term, near in zip(terms, nearness, strict=True)}
    chosen: list[str] = []
    stems: set[str] = set()
    for term in sorted(terms, key=lambda term: -scores[term] * (1.15 if " " in term and counts[term] > 1 else 1)):
        if stems.isdisjoint(new := {word[:5] for word in term.split()}):
            chosen.append(spelling[term])
            stems |= new
    return chosen[:MAX_KEYWORDS]


def _phrases(text: str) -> Iterator[str]:
    """Each name of several words, and each other word or pair of words that holds no stop word."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    text = re.sub(r"\w+['’](?:t|ll|ve|re|d|m)\b|['’]s\b", ".", unwrap(text))
    text = re.sub(r"[\w-]+", lambda word: "." if word[0].lower() in ENGLISH_STOP_WORDS else word[0], text)
    name = r"\b[A-Z][\w-]+(?: [A-Z][\w-]+){1,3}"
    yield from re.findall(name, text)
    for run in re.findall(r"\b[^\W\d][\w-]+(?: [^\W\d][\w-]+)*", re.sub(name, ".", text)):
        yield from (words := run.split())
        yield from map(" ".join, pairwise(words))


def classify(model: Model, text: str, labels: list[str]) -> str:
    """The label that the text most entails, over the chunks by their length."""
    entailment = model.net.config.label2id["entailment"]
    claims = [f"This example is {label}." for label in _labels(model, labels)]
    votes: Any = 0
    for part in _chunks(model, text):
        logits = _stack([_run(model, part, claim).logits[0, entailment] for claim in claims])
        votes += len(part) * logits.softmax(-1)
    return labels[int(votes.argmax())]


def classify_by_similarity(model: Model, text: str, labels: list[str]) -> str:
    """The label nearest in meaning to the mean of the chunks."""
    nearness = _embed(model, _labels(model, labels)) @ _embed(model, _chunks(model, text, 250)).mean(0)
    return labels[int(nearness.argmax())]


def answer(model: Model, text: str, question: str) -> str:
    """The likeliest span in any chunk."""
    best = []
    for chunk in _chunks(model, text, _room_beside(model, question)):
        inputs = model.processor(question, chunk, return_tensors="pt")
        output = model.net(**inputs)
        inside = [i for i, sequence in enumerate(inputs.sequence_ids()) if sequence == 1]
        if not inside:
            continue
        scores = output.start_logits[0, inside, None] + output.end_logits[0, None, inside]
        allowed = scores.new_ones(scores.shape).triu().tril(MAX_ANSWER_TOKENS).bool()
        first, last = divmod(int(scores.masked_fill(~allowed, -1e9).argmax()), len(inside))
        start, end = inputs.token_to_chars(inside[first]).start, inputs.token_to_chars(inside[last]).end
        best.append((float(scores[first, last]), chunk[start:end]))
    return max(best, default=(0, ""))[1]


def answer_by_prompt(model: Model, text: str, question: str) -> str:
    """An instruction-tuned model's answer to each chunk, and of those the one it is surest of."""

    def doubt(prompt: str, reply: str) -> float:
        return float(_run(model, prompt, labels=model.processor(reply, return_tensors="pt")["input_ids"]).loss)

    parts = _chunks(model, text, _room_beside(model, question))
    prompts = [f"{part}\n\nAnswer this question from the text above: {question}" for part in parts]
    replies = [(prompt, generate(model, [prompt], 2 * MAX_ANSWER_TOKENS)[0]) for prompt in prompts]
    return replies[0][1] if len(replies) == 1 else min(replies, key=lambda pair: doubt(*pair))[1]


def write(model: Model, instruction: str, sources: Sequence[str] = ()) -> str:
    """Follows the instruction. Sources too long to read at once are first condensed, chunk by chunk."""

    def ask(material: str, task: str, max_tokens: int) -> str:
        turns = [*WRITING_EXAMPLE, ("user", f"Text: {material}\n\nTask: {task}")] if material else [("user", task)]
        messages = [{"role": role, "content": content} for role, content in turns]
        # Unless its reply is begun for it, a small model rewords the message that it should answer.
        is_reply = material and re.search(r"(?i)\b(reply|respon[ds]e?)\b", task)
        opening = "Thank you for your message. We" if is_reply else ""
        return chat(model, messages, max_tokens, opening, repetition_penalty=1.05, stop_strings=AFTERTHOUGHTS)

    def condensed(part: str) -> str:
        try:
            return ask(part, "Write a summary", 200)
        except CutOffError as error:
            return _whole_sentences(error)

    material = "\n\n".join(sources)
    while count_tokens(material, model.processor) > SOURCE_TOKENS:
        parts = chunks(material, model.processor, SOURCE_TOKENS)
        material = "\n\n".join(map(condensed, parts))
    is_bare = not re.search(r"(?i)\b(write|draft|compose)\b", instruction)
    return ask(material, f"Write {instruction}" if is_bare else instruction, 800)


def _chunks(model: Model, text: str, limit: int = WINDOW) -> list[str]:
    if not text.strip():
        raise InputError("the text is empty")
    return chunks(text, model.processor, limit)


def _room_beside(model: Model, question: str) -> int:
    if not 0 < (size := count_tokens(question, model.processor)) <= MAX_QUESTION_TOKENS:
        raise InputError(f"the question must have from 1 to {MAX_QUESTION_TOKENS} tokens, not {size}")
    return WINDOW - size


def _labels(model: Model, labels: list[str]) -> list[str]:
    if not labels or any(count_tokens(label, model.processor) > MAX_QUESTION_TOKENS for label in labels):
        raise InputError(f"give one or more labels, of at most {MAX_QUESTION_TOKENS} tokens each")
    return labels


def _batches(texts: list[str]) -> list[list[str]]:
    return [texts[i : i + BATCH] for i in range(0, len(texts), BATCH)]


def _run(model: Model, *texts: str, **more: Any) -> Any:
    return model.net(**model.processor(*texts, return_tensors="pt", verbose=False), **more)


def _stack(tensors: list["Tensor"]) -> "Tensor":
    import torch

    return torch.stack(tensors)


def _embed(model: Model, texts: list[str]) -> "Tensor":
    """Unit vectors, shaped (texts, width): the mean of each text's token states."""
    rows = []
    for batch in _batches(texts):
        inputs = model.processor(batch, return_tensors="pt", padding=True)
        sums = (model.net(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
        rows += list(sums / sums.norm(dim=-1, keepdim=True))
    return _stack(rows)

"""How local models do the tools that take sound and pictures."""

import io
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from orchestai.core.errors import InputError
from orchestai.core.worker import WorkerError
from orchestai.models.store import Model

if TYPE_CHECKING:
    from numpy import ndarray

RATE = 16_000
WINDOW_S = 30  # what Whisper hears at once
PROMPT_TOKENS = 4  # which name the task and the language, and count towards its limit
SILENCE = 1e-3  # Whisper invents words for a window that never gets louder than this
MAX_AUDIO_HOURS = 3
MAX_MEGAPIXELS = 150
MIN_PROBABILITY = 0.15  # for a picture's second and third labels


def transcribe(model: Model, audio: bytes) -> str:
    """Transcribes window by window, in the language spoken."""
    logging.getLogger("transformers.generation.utils").setLevel(logging.ERROR)  # Whisper trips its own deprecations
    parts = []
    for window in _windows(_samples(audio)):
        if abs(window).max() > SILENCE:
            inputs = model.processor(window, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
            tokens = model.net.generate(**inputs, task="transcribe")
            if tokens.shape[1] >= model.net.config.max_target_positions - PROMPT_TOKENS:
                raise WorkerError("its transcript was cut off at the model's limit of tokens", retryable=False)
            words = model.processor.decode(tokens[0], skip_special_tokens=True, clean_up_tokenization_spaces=False)
            parts.append(words.strip())
    if not any(parts):
        raise InputError("the recording holds no speech")
    return " ".join(parts)


def _samples(audio: bytes) -> "ndarray":
    """One channel at Whisper's rate."""
    import numpy as np
    import soundfile
    from scipy.signal import resample_poly

    try:
        with soundfile.SoundFile(io.BytesIO(audio)) as file:
            if file.frames > MAX_AUDIO_HOURS * 3600 * file.samplerate:
                raise InputError(f"the recording is longer than the limit of {MAX_AUDIO_HOURS} hours")
            minutes = file.blocks(60 * file.samplerate, dtype="float32", always_2d=True)
            return np.concatenate([resample_poly(minute.mean(1), RATE, file.samplerate) for minute in minutes] or [[]])
    except soundfile.SoundFileError:
        raise InputError("the audio is damaged, or is not WAV, FLAC, MP3 or Ogg; save it as one of those") from None


def _windows(samples: "ndarray") -> Iterator["ndarray"]:
    """Cuts at the quietest tenth of a second in each window's last five seconds, so as not to split a word."""
    tenth, earliest, latest = RATE // 10, (WINDOW_S - 5) * RATE, WINDOW_S * RATE
    while len(samples) > latest:
        cut = earliest + tenth * int(abs(samples[earliest:latest]).reshape(-1, tenth).mean(1).argmin()) + tenth // 2
        yield samples[:cut]
        samples = samples[cut:]
    if len(samples):
        yield samples


def label_image(model: Model, image: bytes) -> str:
    """The likeliest of ImageNet's thousand kinds of thing, and up to two more that are also likely."""
    import numpy as np
    from PIL import Image, ImageOps

    try:
        picture: Image.Image = Image.open(io.BytesIO(image))
        if picture.width * picture.height > MAX_MEGAPIXELS * 1e6:
            raise Image.DecompressionBombError
        picture.thumbnail((1024, 1024))
        picture = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        raise InputError(f"the picture is larger than the limit of {MAX_MEGAPIXELS} megapixels") from None
    except (OSError, ValueError, SyntaxError):
        raise InputError("the picture is damaged, or is not JPEG, PNG, WebP, GIF, BMP or TIFF") from None
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    inputs = model.processor(np.array(on_white), input_data_format="channels_last", return_tensors="pt")
    top = model.net(**inputs).logits[0].softmax(-1).topk(3)
    likely = top.indices[: max(1, int((top.values >= MIN_PROBABILITY).sum()))]
    return ", ".join(dict.fromkeys(_plainest(model.net.config.id2label[int(label)]) for label in likely))


def _plainest(synonyms: str) -> str:
    """One of ImageNet's names for a class: the first, or its fuller form, as "tabby cat" is of "tabby"."""
    first, *others = synonyms.split(", ")
    return next((name for name in others if name.startswith(f"{first} ")), first)

"""Audio clips as users give them, checked and made mono float32."""

import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]


def is_clip(value: object) -> bool:
    """As opposed to a list of clips."""
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], numbers.Real)
    return value is not None


@dataclass(frozen=True)
class ClipReader:
    model_rate: int
    max_samples: int
    array_rate: int | None

    def read(self, clip: Any, name: str) -> Samples:
        """Takes a file's path, an array, or a mapping with "array" and "sampling_rate"."""
        if isinstance(clip, str | os.PathLike):
            name = os.fspath(clip)
            samples = self._read_file(name)
        elif isinstance(clip, Mapping):
            samples = self._read_array(clip["array"], clip["sampling_rate"], name)
        else:
            samples = self._read_array(clip, self.array_rate, name)
        if not samples.size:
            raise ValueError(f"{name}: the clip is empty")
        if not np.isfinite(samples).all():
            raise ValueError(f"{name}: sample {np.isfinite(samples).argmin()} is not finite")
        return samples

    def _check(self, rate: int, length: int, name: str) -> None:
        if rate != self.model_rate:
            raise ValueError(
                f"{name}: the sampling rate is {rate} Hz, and the model takes {self.model_rate} Hz;"
                " resample the clip"
            )
        if self.max_samples and length > self.max_samples:
            raise ValueError(
                f"{name}: the clip has {length} samples ({length / rate:.1f} s), and the model"
                f" takes at most {self.max_samples} ({self.max_samples / rate:g} s); cut it up"
            )

    def _read_array(self, clip: Any, rate: int | None, name: str) -> Samples:
        if hasattr(clip, "detach"):
            clip = clip.detach().cpu()
            clip = clip.float() if clip.is_floating_point() else clip
        samples = np.asarray(clip)
        if samples.dtype.kind != "f":
            raise TypeError(
                f"{name}: a clip is a file's path or an array of floats from -1 to 1, not of"
                f" {samples.dtype}; divide 16-bit samples by 32768"
            )
        if samples.ndim == 2 and 1 in samples.shape:
            samples = samples.reshape(-1)
        if samples.ndim != 1:
            raise ValueError(
                f"{name}: an array of shape {samples.shape} is no mono clip; average its channels,"
                " or give several clips as a list"
            )
        if rate is None:
            raise ValueError(
                f"{name}: an array needs sampling_rate; the model takes {self.model_rate} Hz"
            )
        self._check(rate, len(samples), name)
        return samples.astype(np.float32, copy=False)

    def _read_file(self, path: str) -> Samples:
        try:
            import soundfile
        except ImportError as error:
            raise ImportError("reading audio files needs: pip install soundfile") from error
        # Python opens it, since libsndfile calls every failure to open a "System error".
        with open(path, "rb") as stream:
            try:
                with soundfile.SoundFile(stream) as file:
                    self._check(file.samplerate, file.frames, path)
                    channels: Samples = file.read(dtype="float32", always_2d=True)
            except soundfile.LibsndfileError as error:
                raise ValueError(
                    f"{path}: {error.error_string} Give WAV, FLAC, Ogg or MP3, or an array."
                ) from None
        mono: Samples = channels.mean(axis=1)
        return mono

"""The device, the precision, and this process's place among several."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import torch
import torch.distributed
lazy from accelerate import PartialState

from corpora.errors import DsreError
from sure_model.options import CPU_MODEL, GPU_MODEL, Precision, check_choice


def best_device() -> torch.device:
    """CUDA, else MPS, else the CPU. Under a launcher, this also joins the other processes."""
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        # The others may have to wait long for the first, while it weighs a database.
        state = PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(hours=4))
        return torch.device(state.device)
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def default_model(device: torch.device) -> str:
    return CPU_MODEL if device.type == "cpu" else GPU_MODEL


def uses_bf16(device: torch.device, precision: Precision = "auto") -> bool:
    """By default only where the hardware has it: emulated bf16 is slower than fp32."""
    check_choice("precision", precision, Precision)
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    flags = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(flags.get("avx512_bf16") or flags.get("amx_bf16"))


def upload(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Copy to the device without waiting for the work queued on it."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def process_place() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return 0, 1


def from_all_processes[T](value: T) -> list[T]:
    """Each process's value, by rank. Every process waits here for the others."""
    gathered: list[Any] = [value] * process_place()[1]
    if len(gathered) > 1:
        torch.distributed.all_gather_object(gathered, value)
    return gathered


@contextmanager
def explained_memory_errors(fix: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        exhausted = "out of memory" in str(error) or "can't allocate memory" in str(error)
        if exhausted or isinstance(error, MemoryError | torch.OutOfMemoryError):
            raise DsreError(None, "The device ran out of memory.", fix) from None
        raise

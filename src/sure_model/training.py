"""The training loop. `pretrain` and `finetune` give it different rows and weights."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec
import numpy as np
import torch
from accelerate import Accelerator
from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.progress import log, progress
from corpora.records import Instance
from sure_model import recipe, seen
from sure_model.calibration import Calibration, calibrate, held_out_answers, micro_f1
from sure_model.checkpoint import Checkpoint, Position
from sure_model.confidence import Confidence
from sure_model.encoding import Source
from sure_model.hardware import explained_memory_errors, upload
from sure_model.model import SureModel
from sure_model.options import Loss, Settings
from sure_model.scorer import make_batch

_STEPS_BETWEEN_READINGS = 10  # reading the loss makes the host wait for the device
_MEMORY_FIX = "Raise --accumulate (try 4), and the run resumes. Or choose a smaller --model."


class Rows(Protocol):
    """Labelled rows that need not fit in memory."""

    def __len__(self) -> int: ...

    def shuffled(self, seed: int) -> Iterator[Instance]: ...


class RowList(list[Instance]):
    def shuffled(self, seed: int) -> Iterator[Instance]:
        return iter(random.Random(seed).sample(self, len(self)))


class Outcome(NamedTuple):
    settings: Settings  # with nothing left open
    position: Position


def train(
    model: SureModel,
    rows: Rows,
    dev: Sequence[Instance],
    settings: Settings,
    checkpoint_path: Path,
    calibrated: bool = True,
    overwrite: bool = False,
    watch: Callable[[int, list[Instance], np.ndarray], None] | None = None,
) -> Outcome:
    """Train `model` in place, leaving it with the weights that scored best on `dev`.

    `watch` is given each pass's epoch, rows and log-probabilities, before the update.
    """
    settings = recipe.completed(settings, len(rows), model.scorer.network.config)
    epochs, batch_size = settings.epochs or 1, settings.batch_size or 1
    steps_per_epoch = math.ceil(len(rows) / batch_size)
    steps = epochs * steps_per_epoch
    dev_epochs = recipe.dev_epochs(epochs, len(rows), len(dev)) if dev else set()

    accelerator = Accelerator(cpu=model.device.type == "cpu", mixed_precision="no")
    weights = recipe.trainable(model.scorer, settings.freeze)
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=settings.weight_decay, fused=True)
    run = _digest(model, rows, dev, settings, calibrated)
    state = Checkpoint(checkpoint_path, run, weights, optimizer)
    state.resume(overwrite)
    position = state.position
    if position.step:
        log.info(f"Resuming at step {position.step:,} of {steps:,}.")
    scorer = accelerator.prepare_model(model.scorer)

    done = position.step * len(rows) // steps_per_epoch
    bar = progress("Training", epochs * len(rows) - done)
    with bar, explained_memory_errors(_MEMORY_FIX):
        recent = torch.zeros((), device=model.device)
        for epoch, batch in _batches(rows, settings, position.step):
            # Seeding each step leaves no random state to save.
            torch.manual_seed(hash((settings.seed, position.step, accelerator.process_index)))
            scorer.train()
            sources = model.encoder.sources(batch)
            passes = _passes(sources, settings.accumulate, accelerator)
            for part in passes:
                with nullcontext() if part is passes[-1] else accelerator.no_sync(scorer):
                    loss, scores = _summed_loss(model, scorer, part, settings.loss)
                    loss = loss / batch_size
                    # Gradients are averaged over the processes, and the batch needs their sum.
                    accelerator.backward(loss * accelerator.num_processes)
                recent += loss.detach()
                if watch:
                    watch(epoch, [source.row for source in part], scores.cpu().numpy())
            recent += 0 * torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)  # NaN carries over
            optimizer.param_groups[0]["lr"] = recipe.rate_at(position.step, steps, settings)
            optimizer.step()
            optimizer.zero_grad()
            position.step += 1
            position.cut += sum(source.was_cut for source in sources) if epoch == 1 else 0
            bar.update(len(batch))

            epoch_over = position.step % steps_per_epoch == 0
            if epoch_over or position.step % _STEPS_BETWEEN_READINGS == 0:
                _check_finite(float(accelerator.reduce(recent, "sum")), state, settings)
                if epoch_over and epoch in dev_epochs:
                    _keep_if_best(model, dev, calibrated, epoch, state, epoch == epochs)
                if accelerator.is_main_process and position.step < steps:
                    state.save_if_due()

    if position.best_epoch not in (0, epochs):
        for name, best in state.best_weights.items():
            weights[name].data.copy_(best)
    position.best_epoch = position.best_epoch or epochs
    model.scorer.eval()
    with torch.no_grad():  # no later step would show that the last one went wrong
        probe = model.encoder.sources([next(rows.shuffled(0))])
        _check_finite(float(_summed_loss(model, model.scorer, probe, "token")[0]), state, settings)
    model.seen = seen.with_rows(model.seen, rows.shuffled(0))
    return Outcome(settings, position)


def _batches(rows: Rows, settings: Settings, skip: int) -> Iterator[tuple[int, list[Instance]]]:
    """Each batch after the first `skip`, with its epoch. All processes see the same batches."""
    size = settings.batch_size or 1
    first, skip = divmod(skip, math.ceil(len(rows) / size))
    for epoch in range(first + 1, (settings.epochs or 1) + 1):
        stream = islice(rows.shuffled(settings.seed * 1000 + epoch), skip * size, None)
        while batch := list(islice(stream, size)):
            yield epoch, batch
        skip = 0


def _passes(sources: list[Source], accumulate: int, accelerator: Any) -> list[list[Source]]:
    """This process's share of a batch, in parts that go through the model together."""
    share = sources[accelerator.process_index :: accelerator.num_processes]
    # With no share it must still take part in the step, so it takes a row that weighs nothing.
    share = share or [sources[0]._replace(row=replace(sources[0].row, weight=0.0))]
    return [share[part::accumulate] for part in range(min(accumulate, len(share)))]


def _summed_loss(
    model: SureModel, scorer: Any, sources: list[Source], loss: Loss
) -> tuple[torch.Tensor, torch.Tensor]:
    """The weighted loss, and each label's log-probability."""
    rows = [source.row for source in sources]
    gold = model.label_numbers(rows)
    # The token loss needs the gold summary alone. The fork loss needs its rivals, and it too.
    candidates = model.candidates(rows) & (loss != "token")
    candidates[np.arange(len(rows)), gold] = True
    batch = make_batch(
        model.encoder, sources, candidates, model.device, None if loss == "fork" else gold
    )
    with model.autocast():
        scores = scorer(batch)
    fork_loss = -scores.log_probabilities.gather(1, upload(gold[:, None], model.device))[:, 0]
    weights = upload(np.array([row.weight for row in rows], np.float32), model.device)
    return torch.dot(weights, scores.token_loss + fork_loss), scores.log_probabilities.detach()


def _check_finite(loss: float, state: Checkpoint, settings: Settings) -> None:
    if not math.isfinite(loss):
        state.path.unlink(missing_ok=True)  # it would only lead here again
        raise DsreError(
            None,
            f"Training diverged: by step {state.position.step:,} the loss was NaN or infinite.",
            f"Lower --learning-rate (it was {settings.learning_rate:g}), or try --precision fp32.",
        )


def _keep_if_best(
    model: SureModel,
    dev: Sequence[Instance],
    calibrated: bool,
    epoch: int,
    state: Checkpoint,
    last: bool,
) -> None:
    scores, gold, schema = model.score(dev).probabilities, model.label_numbers(dev), model.schema
    answers = held_out_answers(scores, gold, schema) if calibrated else scores.argmax(axis=1)
    f1, position = micro_f1(answers, gold, schema.negative), state.position
    log.info(f"Epoch {epoch}: dev micro-F1 {f1:.1f}")
    if position.best_f1 is None or f1 >= position.best_f1:
        position.best_epoch, position.best_f1 = epoch, f1
        position.calibration = calibrate(scores, gold, schema) if calibrated else Calibration()
        corrected = position.calibration.corrected(scores, schema)
        position.confidence = Confidence.fitted(corrected, gold, schema.negative)
        if not last:
            state.best_weights = {
                name: weight.detach().to("cpu", copy=True) for name, weight in state.weights.items()
            }


def _digest(
    model: SureModel, rows: Rows, dev: Sequence[Instance], settings: Settings, calibrated: bool
) -> str:
    """What a checkpoint must share with this run. `accumulate` may change, to save memory."""
    digest = blake2b(
        msgspec.json.encode(
            (model.manifest, model.schema, replace(settings, accumulate=1), calibrated)
        )
    )
    for weight in model.scorer.parameters():  # two folders of one name may hold different models
        digest.update(weight.detach().flatten()[::101].cpu().numpy().tobytes())
    for part in (rows.shuffled(0), dev):
        for row in part:
            digest.update(msgspec.json.encode(replace(row, place="")))
    return digest.hexdigest()

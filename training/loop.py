"""Trains any of our networks for a set number of steps, with a checkpoint that the same command resumes from."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

CHECKPOINT = "checkpoint.pt"
_WARM_UP = 0.04
_CHECKPOINT_SECONDS = 300
Batch = TypeVar("Batch")


def fast_arithmetic() -> Any:
    """Returns a context that computes in bfloat16 if the processor can. Elsewhere that is far slower than float32."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


@dataclass(kw_only=True)
class Training(Generic[Batch]):
    network: nn.Module
    # The first one's gradients are clipped. Their learning rates are the peaks.
    optimizers: Sequence[torch.optim.Optimizer]
    batches: Callable[[Random], Iterator[Batch]]
    losses: Callable[[Batch], dict[str, Tensor]]
    # Called at every checkpoint.
    export: Callable[[], object] = lambda: None

    def run(self, folder: Path, n_steps: int, seed: int = 0) -> None:
        """Trains until the checkpoint in `folder` has had `n_steps` batches."""
        peaks = [group["lr"] for group in self._groups()]
        n_done = self._resume(folder / CHECKPOINT)
        saved_at, n_saved = time.monotonic(), n_done
        totals: Counter[str] = Counter()
        for batch in islice(self.batches(Random(n_done + seed)), max(0, n_steps - n_done)):
            progress = (n_done + 0.5) / n_steps
            for group, peak in zip(self._groups(), peaks, strict=True):
                group["lr"] = peak * min(progress / _WARM_UP, 1 - progress)
            totals.update(self._step(batch))
            n_done += 1
            if n_done == n_steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                self._save(folder / CHECKPOINT, n_done)
                losses = " ".join(f"{name} {total / (n_done - n_saved):.3f}" for name, total in totals.items())
                print(f"{n_done:,} of {n_steps:,} steps: {losses}", flush=True)
                totals, saved_at, n_saved = Counter(), time.monotonic(), n_done

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self.optimizers for group in optimizer.param_groups]

    def _step(self, batch: Batch) -> dict[str, float]:
        self.network.train()
        with fast_arithmetic():
            losses = self.losses(batch)
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_([p for group in self.optimizers[0].param_groups for p in group["params"]], 2.0)
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return {name: loss.item() for name, loss in losses.items()}

    def _resume(self, checkpoint: Path) -> int:
        if not checkpoint.exists():
            return 0
        state = torch.load(checkpoint)
        self.network.load_state_dict(state["weights"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        return int(state["n_steps"])

    def _save(self, checkpoint: Path, n_steps: int) -> None:
        state = {
            "weights": self.network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "n_steps": n_steps,
        }
        torch.save(state, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        self.export()

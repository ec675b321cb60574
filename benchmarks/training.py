"""STSTNet under LOSO, beside a plain PyTorch loop. Random pictures in MEGC2019's shape; needs no data."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.common import ratio, scratch, show, timed
from mepipe.evaluation.splits import Fold
from mepipe.executor import Compute
from mepipe.features.flows import PICTURE_UNITS
from mepipe.features.record import FLOW_IMAGE, Record
from mepipe.models.base import Model
from mepipe.models.recommended import Recommended
from mepipe.models.ststnet import Ststnet
from mepipe.store.builder import Task, build_feature
from mepipe.store.cache import Cache
from mepipe.training.folds import Choice
from mepipe.training.runner import Experiment
from mepipe.training.settings import TrainSettings

SAMPLES, SUBJECTS = 442, 68


class PlainStstnet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.streams = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(3, n, 3, padding=2), nn.ReLU(), nn.BatchNorm2d(n), nn.MaxPool2d(3, 3, 1), nn.Dropout(0.5)
            )
            for n in (3, 5, 8)
        )
        self.head = nn.Sequential(nn.AvgPool2d(2), nn.Flatten(), nn.Linear(400, 3))

    def forward(self, flow: torch.Tensor) -> torch.Tensor:
        return self.head(torch.cat([stream(flow) for stream in self.streams], 1))


def plain_loso(folds: list[Fold], device: str, epochs: int) -> None:
    """On all cores, with its data on the device already."""
    torch.set_num_threads(os.cpu_count() or 1)
    flows, labels = torch.randn(SAMPLES, 3, 28, 28, device=device), torch.randint(3, (SAMPLES,), device=device)
    for fold in folds:
        network, train = PlainStstnet().to(device), torch.tensor(fold.train, device=device)
        optimiser = torch.optim.AdamW(network.parameters())
        for _ in range(epochs):
            for batch in train[torch.randperm(len(train), device=device)].split(64):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(flows[batch]), labels[batch]).backward()
                optimiser.step()
        network.eval()(flows[fold.test]).cpu()


def _random_picture(number: int) -> Record:
    levels = np.random.default_rng(number).integers(256, size=(28, 28, 3)).astype(np.float16)
    return Record({"apex_flow": levels[..., :2], "apex_strain": levels[..., 2]}, PICTURE_UNITS)


def random_store(data: Path) -> tuple[list[dict[str, str]], list[Fold]]:
    tasks = {str(n): Task(f"{n:032x}", _random_picture, (n,), "", grouped=True) for n in range(SAMPLES)}
    build_feature("flow", tasks, {}, data / "flow", Cache(data / "cache"), Compute(workers=1))
    people, blank = np.arange(SAMPLES) % SUBJECTS, dict.fromkeys(("content", "valence", "arousal"), "")
    samples = [
        blank | {"sample": str(n), "kind": FLOW_IMAGE, "label": "abc"[n % 3], "person": str(p)}
        for n, p in enumerate(people)
    ]
    return samples, [Fold(str(p), np.flatnonzero(people != p), np.flatnonzero(people == p)) for p in range(SUBJECTS)]


def main() -> None:
    with scratch() as data:
        (samples, folds), rows = random_store(data), []

        def ours(model: Model, device: str, some: list[Fold] = folds) -> float:
            with scratch() as cache:
                choice, compute = Choice("model", "", "", [model], [], ""), Compute(device=device)
                return timed(Experiment(choice, samples, data, Cache(cache), TrainSettings(), compute).run, some)[0]

        model, cores = Ststnet(), os.cpu_count() or 1
        for device in ["cuda"] if torch.cuda.is_available() else ["cpu"]:
            ours(replace(model, epochs=1), device)  # both sides start warm
            plain_loso(folds[:2], device, 1)
            fast, slow = ours(model, device), timed(plain_loso, folds, device, model.epochs)[0]
            where = torch.cuda.get_device_name() if device == "cuda" else f"{cores} cores"
            rows.append(
                [
                    f"ststnet, {model.epochs} epochs",
                    where,
                    round(fast, 1),
                    "plain loop",
                    round(slow, 1),
                    ratio(slow, fast),
                ]
            )
        if not torch.cuda.is_available():
            recipe = ours(Ststnet(**Ststnet.paper), "cpu", folds[:cores]) * SUBJECTS / min(cores, SUBJECTS)
            fast, peer = ours(Recommended(uses="flow"), "cpu"), f"STSTNet's recipe, scaled from {cores} folds"
            rows.append(["recommended", where, round(fast, 1), peer, round(recipe), ratio(recipe, fast)])
    show("68 folds of 442 samples", ["Model", "On", "Seconds", "Peer", "Peer seconds", "Speed"], rows)

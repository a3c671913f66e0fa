"""A predictor whose model lives on workers. The driver never loads it, and so needs no GPU."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from harness.data.drones import has_drone_class
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, listing
from harness.models.captioner import Unanswered, refuse_unanswered
from harness.models.detector import ModelInfo
from harness.runs.answer import Answer
from harness.runs.cluster import serving
from harness.runs.cluster.model_files import Named
from harness.runs.cluster.plan import Cluster
from harness.runs.cluster.shipping import Parcel, mirrored
from harness.runs.cluster.software import refuse_differences
from harness.runs.cluster.unlabelled import without_labels
from harness.runs.cluster.worker import Worker
from harness.runs.decoding import portable
from harness.runs.loading import Loaded
from harness.runs.options import RunOptions
from harness.runs.record import Environment
from harness.runs.resume import answer_size, are_alike
from harness.runs.stopwatch import Stopwatch

_MOST_BATCHES = 8
_MOST_PIXELS = 32_000_000
_UNKNOWN_PIXELS = 4_000_000
_SHARDS_FOR_A_WORKER = 4


class Spread:
    """The first worker's model goes into the record, and every other worker must hold the same."""

    def __init__(self, spec: str, options: RunOptions, cluster: Cluster, progress: Progress) -> None:
        self._named = Named.of(spec, options.model_args)
        self._options, self._progress, self._clock = options, progress, Stopwatch()
        self._parcel = Parcel.of(self._named.paths() if cluster.address else [])
        self._seats = cluster.model_seats(options.device)
        self._crew = cluster.crew(self._seats, self._prepare, progress)
        self._described: dict[Worker, serving.Description] = {}
        self._contributors: set[Worker] = set()
        self._witness: tuple[Dataset, list[Answer], set[Worker]] | None = None
        self._lock, self._said = threading.Lock(), set[str]()

    def load(self, data: Dataset, supply_images: Callable[[Dataset], None] | None) -> Loaded:
        self._data = self._unlabelled(data)
        if has_drone_class(data):  # a python: model is tried on it, to see whether it detects or captions
            if supply_images:
                supply_images(data.take(np.arange(1)))
            self._data = replace(self._data, carried={data.images.files[0]: portable(data, 0)})
        self._crew.hire_one()
        first = self._first
        return Loaded(self._named.spec, first.args, self, first.settings, first.threshold, self._clock)

    @property
    def info(self) -> ModelInfo:
        return self._first.info

    def environment(self) -> Environment:
        """Of the workers that answered."""
        used = [self._described[worker].environment for worker in self._contributors] or [self._first.environment]
        devices = sorted(Counter(one.device for one in used).items())
        return msgspec.structs.replace(
            self._first.environment,
            system=", ".join(sorted({one.system for one in used})),
            processor=", ".join(sorted({one.processor for one in used})),
            cores=sum(one.cores for one in used),
            device=", ".join(name if count == 1 else f"{count} × {name}" for name, count in devices),
        )

    def answers(self, data: Dataset, rows: Iterable[int]) -> Iterator[Answer]:
        """In any order."""
        work = partial(self._answer, self._unlabelled(data))
        shards = list(shards_of(data, list(rows), self._options.batch_size, len(self._seats)))
        alone = int(not self.info.hash_is_complete and self._witness is None)  # the others must repeat this shard
        unanswered: dict[str, Unanswered] = {}
        for some in (shards[:alone], shards[alone:]):
            errors = []
            for worker, reply in self._crew.results(some, work, data.images.files.__getitem__, _has_failed):
                self._note(worker, reply)
                yield from reply.answers
                unanswered |= reply.unanswered
                errors += [worker.fault(reply.error)] if reply.error else []
            if errors:
                raise errors[0]
        refuse_unanswered(unanswered)

    @property
    def _first(self) -> serving.Description:
        with self._lock:
            return next(iter(self._described.values()))

    def _unlabelled(self, data: Dataset) -> Dataset:
        return without_labels(data, keep_drones=self._options.track == "given-crop")

    def _prepare(self, worker: Worker) -> None:
        root = self._parcel.deliver(worker)
        there, originals = self._named.under(root)
        options = replace(self._options, model_args=there.args, device=worker.seat.device)
        try:
            described = worker.call(serving.load, there.spec, self._data, options, mirrored(root, self._parcel.cwd))
        except InputError as error:
            if root is None:
                raise
            sent = listing(file.name for file in self._parcel.files)
            raise InputError(
                f"{error} That node does not share this machine's files, and was sent only these: {sent}. "
                "Name any other that the model needs in a --model-arg, or install it there."
            ) from error
        described = replace(described, args={key: originals.get(value, value) for key, value in described.args.items()})
        self._say(described.messages)
        with self._lock:
            first, its_model = next(iter(self._described.items()), (worker, described))
            try:
                refuse_differences(_identity(described), _identity(its_model), first.name)
            except InputError as error:
                raise worker.fault(str(error)) from error
            self._described[worker] = described

    def _answer(self, data: Dataset, worker: Worker, rows: list[int]) -> tuple[Worker, serving.Reply]:
        self._check_against_witness(worker)
        carried, unreadable = {}, None
        try:
            for row in rows:
                carried[data.images.files[row]] = portable(data, row)
        except InputError as error:  # as in a local run, the images before it are answered
            unreadable = error
        if unreadable and not carried:
            raise unreadable
        shard = replace(data.take(np.array(rows[: len(carried)])), carried=carried)
        reply = worker.call(serving.answer, shard)
        reply.error = reply.error or (str(unreadable) if unreadable else None)
        if not (self.info.hash_is_complete or reply.error or reply.unanswered):
            self._offer_witness(shard, reply.answers, worker)
        return worker, reply

    def _offer_witness(self, shard: Dataset, answers: list[Answer], worker: Worker) -> None:
        """Blank answers prove little, so the first shard with any others takes their place."""
        with self._lock:
            if self._witness is None or (_is_blank(self._witness[1]) and not _is_blank(answers)):
                self._witness = shard, answers, {worker}

    def _check_against_witness(self, worker: Worker) -> None:
        """Python code can load weights that no hash covers, so each worker must repeat another's answers."""
        if self._witness is None:
            return
        shard, expected, agreeing = self._witness
        if worker not in agreeing:
            reply = worker.call(serving.answer, shard)
            if reply.error:
                raise worker.fault(reply.error)
            repeated = {answer.file: answer for answer in reply.answers}
            if differing := [one.file for one in expected if not are_alike(one, repeated.get(one.file, one))]:
                raise worker.fault(
                    f"the model does not repeat another worker's answer for {differing[0]}. "
                    "Give every node the same weights, and seed whatever is random."
                )
            agreeing.add(worker)

    def _note(self, worker: Worker, reply: serving.Reply) -> None:
        self._contributors.add(worker)
        self._say(reply.messages)
        for stage, seconds in reply.stage_seconds.items():
            self._clock.seconds[stage] = self._clock.seconds.get(stage, 0.0) + seconds

    def _say(self, messages: list[str]) -> None:
        for message in messages:
            if message not in self._said:
                self._said.add(message)
                self._progress.say(message)


def shards_of(data: Dataset, rows: list[int], batch_size: int, workers: int) -> Iterator[list[int]]:
    """Whole batches, as a local run makes them, unless the images are too large for that."""
    batches = max(1, min(_MOST_BATCHES, len(rows) // (batch_size * workers * _SHARDS_FOR_A_WORKER)))
    sizes = data.images.sizes.prod(axis=1)
    shard: list[int] = []
    pixels = 0
    for row in rows:
        size = int(sizes[row]) or _UNKNOWN_PIXELS
        if shard and (len(shard) == batches * batch_size or pixels + size > _MOST_PIXELS):
            yield shard
            shard, pixels = [], 0
        shard.append(row)
        pixels += size
    yield from [shard] if shard else []


def _is_blank(answers: list[Answer]) -> bool:
    return not any(map(answer_size, answers))


def _has_failed(result: tuple[Worker, serving.Reply]) -> bool:
    return result[1].error is not None


def _identity(model: serving.Description) -> dict[str, object]:
    settings = msgspec.structs.asdict(model.settings)
    libraries = model.environment.libraries | settings.pop("libraries")
    return {"weights' hash": model.info.weights_sha256, **libraries, **settings, "threshold": model.threshold}

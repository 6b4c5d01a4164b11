"""Replicas of the served judges under Ray Serve.

They sit behind our own server and have no route in Ray's HTTP proxy, which buffers a body of any
size before a key is checked, and whose address the first application on a cluster decides.
"""

import asyncio
import io
import json
import logging
import pickle
import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import ray
from ray import serve
from ray.exceptions import NodeDiedError, OutOfMemoryError, RayActorError, RayError
from ray.serve.exceptions import RayServeException
from ray.serve.schema import LoggingConfig

from ...judge import JudgeError, Score
from ...judge.calls.context import calling, current_mode
from ...judge.combinators.base import Wrapper
from ...parsers import Rollout
from ...parsers.json_values import json_text
from ..catalogue import warm_up
from ..health import StuckCheck
from ..scoring import score_rows, written
from ..service import Service
from .cluster import check_cluster, connected
from .options import RayOptions
from .packing import PackedJudges, pack
from .patches import keep_replica_on_loopback
from .worker import (
    judging_loop,
    keep_messages,
    on_judging_loop,
    read_reply,
    start_fault,
    write_reply,
)

_TRIES = 4
_RETRY_SECONDS = 0.25
_WATCH_SECONDS = 0.5
_HEALTH_SECONDS = 2
_FAULT = re.compile(r'fairturn fault ("(?:[^"\\]|\\.)*")')
_LOGGING = LoggingConfig(log_level="WARNING", enable_access_log=False)

_log = logging.getLogger("fairturn")


@contextmanager
def on_replicas(
    service: Service, options: RayOptions, address: Sequence[Any]
) -> Iterator[Callable[[], None]]:
    """Moves the service's judges to Ray. Gives what to run in place of its `warm_up`."""
    check_cluster(options)
    # By its address, so that a server replaces the replicas that a killed one has left.
    name = re.sub(r"[^\w.-]", "-", f"fairturn-{socket.gethostname()}-{address[0]}-{address[1]}")
    with connected(options) as count, _serving(name):
        deployment = serve.deployment(
            Replica,
            num_replicas=count,
            ray_actor_options=options.resources,
            # The service bounds the work. A reward model batches the requests that it has.
            max_ongoing_requests=service.options.max_pending_rows,
            max_constructor_retry_count=1,
            health_check_period_s=_HEALTH_SECONDS,
            graceful_shutdown_wait_loop_s=0.1,
            graceful_shutdown_timeout_s=_HEALTH_SECONDS,  # The server has already waited.
        )
        application = deployment.bind(pack(service.judges, count), service.options.stuck_seconds)
        target = serve.RunTarget(application, name, route_prefix=None, logging_config=_LOGGING)
        [handle] = serve.run_many([target], wait_for_applications_running=False)
        service.judges = {
            key: _OnReplicas(judge=judge, key=key, handle=handle)
            for key, judge in service.judges.items()
        }
        monitor = _ReplicaMonitor(service, name, handle)
        try:
            yield monitor.run
        finally:
            monitor.stop()


@contextmanager
def _serving(name: str) -> Iterator[None]:
    """Other applications on the cluster, and a Ray Serve that was there before, are left alone."""
    logging.getLogger("ray.serve").setLevel(logging.CRITICAL)
    was_running = _is_running()
    if not was_running:
        serve.start(proxy_location="Disabled", logging_config=_LOGGING)
    try:
        yield
    finally:
        # Ray reports Serve's own shutdown as errors. `connected` puts the real stream back.
        sys.stdout = io.StringIO()
        try:
            if was_running or serve.status().applications.keys() - {name}:
                serve.delete(name)
            else:
                serve.shutdown()
        except (RayError, RayServeException, TimeoutError) as error:
            _log.warning("The Ray Serve application %s may be left: %s", name, error)


def _is_running() -> bool:
    with suppress(ValueError):
        return bool(ray.get_actor("SERVE_CONTROLLER_ACTOR", namespace="serve"))
    return False


class _ReplicaMonitor:
    """Keeps `/ready` and `/health` up to date, and raises if the replicas cannot start."""

    def __init__(self, service: Service, name: str, handle: Any) -> None:
        self._service, self._name, self._handle = service, name, handle
        self._stopped, self._asking = threading.Event(), threading.Lock()

    def run(self) -> None:
        has_started = False
        while not self._stopped.wait(_HEALTH_SECONDS if has_started else _WATCH_SECONDS):
            # Ray replaces a controller or a replica that has died.
            with self._asking, suppress(RayError, RayServeException, TimeoutError):
                if self._stopped.is_set():
                    return
                if (status := serve.status().applications.get(self._name)) is None:
                    raise JudgeError(f"the Ray Serve application {self._name} has been deleted")
                deployments = status.deployments.values()
                if status.status == "DEPLOY_FAILED" and not has_started:
                    raise _fault(" ".join([status.message, *(d.message for d in deployments)]))
                has_started |= status.status == "RUNNING"
                if any("RUNNING" in d.replica_states for d in deployments):
                    self._ask_replicas()
                else:
                    self._service.not_ready = "no replica is running"

    def _ask_replicas(self) -> None:
        replies = self._handle.broadcast("problems").results(
            timeout_s=_HEALTH_SECONDS, return_exceptions=True
        )
        if answers := [reply for reply in replies if not isinstance(reply, Exception)]:
            not_ready, stuck = (next(filter(None, one), None) for one in zip(*answers, strict=True))
            self._service.set_not_ready(not_ready)
            self._service.find_stuck = lambda: stuck

    def stop(self) -> None:
        self._stopped.set()
        with self._asking:
            pass


def _fault(message: str) -> JudgeError:
    found = _FAULT.search(message)
    return JudgeError(json.loads(found[1]) if found else f"Ray cannot start a replica: {message}")


class Replica:
    def __init__(self, packed: PackedJudges, stuck_seconds: float) -> None:
        keep_replica_on_loopback()
        keep_messages()
        try:
            self._judges = packed.open()
            self._not_ready = warm_up(self._judges)
        except Exception as error:  # It reaches the server as text, inside Ray's traceback.
            raise RuntimeError(f"fairturn fault {json.dumps(str(start_fault(error)))}") from None
        self._stuck_check = StuckCheck(self._judges.values(), stuck_seconds)
        self._stuck_check.watch(judging_loop())

    async def problems(self) -> tuple[str | None, str | None]:
        """Why it is not ready, and what is stuck."""
        return self._not_ready, self._stuck_check.problem()

    async def __call__(self, key: str, rollouts: bytes, outlasts_outages: bool) -> bytes:
        scoring = score_rows(self._judges[key], pickle.loads(rollouts))
        try:
            with calling(outlasts_outages=outlasts_outages):
                scores = await asyncio.wrap_future(on_judging_loop(scoring))
            plain = json.loads(json_text(list(map(written, scores))))  # Details may not pickle.
            return write_reply(list(map(Score.model_validate, plain)))
        except Exception as error:
            return write_reply(None, error)


class _OnReplicas(Wrapper):
    """Stands in for a judge. A request goes whole to one replica, and to another if that dies."""

    key: str
    handle: Any

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        content = pickle.dumps(rollouts)
        for attempt in range(_TRIES):
            try:
                reply = await self.handle.remote(self.key, content, current_mode().outlasts_outages)
            except (RayActorError, OutOfMemoryError, NodeDiedError):
                _log.warning("A replica was lost, and its requests go to another.")
                await asyncio.sleep(_RETRY_SECONDS * 2**attempt)
                continue
            except (RayError, RayServeException) as error:
                outage = f"Ray has no replica to answer: {type(error).__name__}"
                _log.warning("%s", outage)
                return [Score.failed(outage)] * len(rollouts)
            scores, fault = read_reply(reply)
            if fault:
                raise fault
            return scores
        raise JudgeError(
            f"{_TRIES} replicas in turn were lost with this request: the judge may crash or run "
            "out of memory on it"
        )

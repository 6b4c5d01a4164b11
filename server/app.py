"""The routes."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from ..judge.remote.protocol import Catalogue
from . import nemo_gym, score_route, trainer_routes
from .nemo_gym import Session, VerifyQuery, VerifyReply, VerifyRequest
from .openapi import complete, documented
from .refusals import Code, RefusalError
from .schemas import (
    OpenRLHFReply,
    OpenRLHFRequest,
    ScoreReply,
    ScoreRequest,
    SlimeDetails,
    SlimeRequest,
    State,
)
from .service import Service, refused
from .trainer_routes import RewardQuery, SlimeQuery

_CODES: Mapping[int, Code] = {404: "not_found", 405: "method_not_allowed"}


def build_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="fairturn",
        summary="Rewards for RL on language models.",
        version=version("fairturn"),
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (RefusalError, HTTPException, RequestValidationError), _on_error
        ),
    )

    @app.post("/v1/score", **documented(ScoreRequest, ScoreReply))
    async def score(request: Request) -> Response:
        """Score a batch of rollouts. Groups are compared within one request only."""
        if request.url.query:  # `?judge=` must not be ignored in silence.
            raise RefusalError("invalid", "this route takes its options in the body, not the URL")
        return await service.answer("score", request, score_route.score)

    @app.post("/v1/openrlhf", **documented(OpenRLHFRequest, OpenRLHFReply))
    async def openrlhf(request: Request, query: Annotated[RewardQuery, Query()]) -> Response:
        """The URL for OpenRLHF's `--reward.remote_url`."""
        return await service.answer("openrlhf", request, partial(trainer_routes.openrlhf, query))

    @app.post("/v1/slime", **documented(SlimeRequest, float | SlimeDetails))
    async def slime(request: Request, query: Annotated[SlimeQuery, Query()]) -> Response:
        """The URL for slime's `--rm-type remote_rm --rm-url`."""
        return await service.answer("slime", request, partial(trainer_routes.slime, query))

    # NeMo Gym fixes these two paths.
    @app.post("/seed_session", **documented(Session, Session))
    async def seed_session(request: Request) -> Response:
        """What a NeMo Gym agent calls before a rollout. It does nothing."""
        return await service.answer("seed_session", request, nemo_gym.seed_session)

    @app.post("/verify", **documented(VerifyRequest, VerifyReply))
    async def verify(request: Request, query: Annotated[VerifyQuery, Query()]) -> Response:
        """What a NeMo Gym agent calls for a rollout's reward."""
        return await service.answer("verify", request, partial(nemo_gym.verify, query))

    @app.get("/v1/judges", **documented(None, Catalogue))
    async def judges(request: Request) -> Catalogue:
        """The served judges, and the limits on a request."""
        service.access.admit(request.headers)
        return service.catalogue()

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def metrics(request: Request) -> Response:
        """For Prometheus."""
        service.access.admit(request.headers)
        return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health")
    async def health() -> State:
        """Whether the server answers, and no judge is stuck. It needs no key."""
        if problem := service.find_stuck():
            raise RefusalError("unavailable", problem)
        return State()

    @app.get("/ready")
    async def ready() -> State:
        """Whether every judge can score. It needs no key."""
        if problem := service.not_ready or service.find_stuck():
            raise RefusalError("unavailable", problem, retry_after=1)
        return State()

    complete(app.openapi(), list(service.judges), has_keys=bool(service.access.secrets))
    return app


async def _on_error(_: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):  # Without the values, as one may be a key.
        problems = (f"{problem['loc'][-1]!s:.40}: {problem['msg']}" for problem in error.errors())
        return refused(RefusalError("invalid", "; ".join(problems)))
    if isinstance(error, HTTPException):
        message = f"{error.detail}: /docs lists the routes, such as POST /v1/score"
        refusal = RefusalError(_CODES.get(error.status_code, "bad_request"), message)
        refusal.headers |= error.headers or {}
        return refused(refusal)
    return refused(error)

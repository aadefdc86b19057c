"""The routes."""

import asyncio
import contextlib
import datetime
import json
import logging
from collections.abc import AsyncIterator
from typing import Annotated, Any

import polars as pl
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

import cobuy
from cobuy.errors import CobuyError
from cobuy.server.guard import Guard
from cobuy.storage.file import StoreError
from cobuy.store.answers import Columns
from cobuy.store.front import Store
from cobuy.store.live import UnknownCustomerError

MOST_ROWS, MOST_BASKET, MOST_PURCHASES, LONGEST_ID = 1000, 10_000, 50_000, 1000

Id = Annotated[
    str,
    Field(min_length=1, max_length=LONGEST_ID, strict=True),
    BeforeValidator(lambda given: str(given) if type(given) is int else given),
]
Day = Annotated[
    datetime.date, BeforeValidator(lambda given: given[:10] if isinstance(given, str) else given)
]
Count = Annotated[int, Query(ge=1, le=MOST_ROWS)]


class Purchase(BaseModel):
    model_config = ConfigDict(extra="forbid")

    customer: Id
    product: Id
    date: Day | None = None
    quantity: (
        Annotated[
            float,
            Field(allow_inf_nan=False, ge=-1e12, le=1e12, description="Negative for a return."),
        ]
        | None
    ) = None
    order: Id | None = None


class Basket(BaseModel):
    model_config = ConfigDict(extra="forbid")

    basket: Annotated[list[Id], Field(min_length=1, max_length=MOST_BASKET)]
    n: Annotated[int, Field(ge=1, le=MOST_ROWS)] | None = None


class Neighbour(BaseModel):
    customer: str | int
    rank: int
    similar_customer: str | int
    similarity: float
    shared: int


class Offer(BaseModel):
    customer: str | int | None
    rank: int
    product: str | int
    score: float
    reason: str
    name: str | None = None


def _rows(columns: Columns) -> Response:
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Response(to_json(rows), media_type="application/json")


def make_app(store: Store, token: str | None) -> Guard:
    """The store is indexed and the kernels are warm before this returns."""
    store.refresh(with_model=True)
    store.warm_up()

    async def keep_up() -> None:
        while True:
            await asyncio.sleep(1)
            try:
                await run_in_threadpool(store.follow)
            except CobuyError as error:
                logging.getLogger("cobuy").warning("%s", error)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(keep_up())
        yield
        task.cancel()

    app = FastAPI(title="cobuy", version=cobuy.__version__, lifespan=lifespan, redoc_url=None)
    writes = 0

    async def follow() -> None:
        """A write of our own is taken in before it is acknowledged, so no query waits for one."""
        if not writes and store.is_behind():
            await run_in_threadpool(store.follow)

    async def write(change: Any, *arguments: Any) -> Any:
        nonlocal writes
        writes += 1
        try:
            return await run_in_threadpool(change, *arguments)
        finally:
            writes -= 1

    @app.exception_handler(CobuyError)
    async def refuse(_: Request, error: CobuyError) -> Response:
        status = {UnknownCustomerError: 404, StoreError: 503}.get(type(error), 422)
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    async def refuse_form(_: Request, error: RequestValidationError) -> Response:
        faults = [
            f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5]
        ]
        return Response(
            json.dumps({"detail": "; ".join(faults)}), 422, media_type="application/json"
        )

    @app.get("/customers/{id:path}/recommendations", response_model=list[Offer])
    async def recommendations(id: str, n: Count = 10) -> Response:
        await follow()
        return _rows(store.recommend_columns(id, n, None))

    @app.get("/customers/{id:path}/similar", response_model=list[Neighbour])
    async def similar(id: str, k: Count = 20) -> Response:
        await follow()
        return _rows(store.similar_columns(id, k, None, "jaccard"))

    @app.post("/recommendations", response_model=list[Offer])
    async def recommendations_for_a_basket(body: Basket, n: Count = 10) -> Response:
        await follow()
        return _rows(store.recommend_columns(None, body.n or n, body.basket))

    @app.post("/purchases")
    async def add_purchases(
        body: Annotated[list[Purchase], Body(min_length=1, max_length=MOST_PURCHASES)],
    ) -> dict[str, Any]:
        """Once this answers, the batch is on the disk. Sending it again changes nothing."""
        given = [
            name
            for name in Purchase.model_fields
            if any(getattr(p, name) is not None for p in body)
        ]
        frame = pl.DataFrame({name: [getattr(p, name) for p in body] for name in given})
        account = await write(store.add, frame)
        return {"rows": account.rows, "used": account.used, "skipped": account.skipped}

    @app.delete("/customers/{id:path}")
    async def forget(id: str) -> dict[str, str]:
        await write(store.forget, id)
        return {"forgotten": id}

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return Guard(app, token)

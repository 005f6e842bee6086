"""The real app, with one more route that tells what its process holds."""

import gc
from collections import Counter

import streamlit as st
from starlette.responses import JSONResponse
from starlette.routing import Route

from app import main
from mlr_app import channel, server
from mlr_app.state.store import STORE

WATCHED = ("File", "Table", "Study", "Model", "Prepared")


def _everything():
    """Strings, bytes and flat containers are not tracked by the collector, so they are found through their holders."""
    waiting, seen = gc.get_objects(), set()
    while waiting:
        if id(each := waiting.pop()) not in seen:
            seen.add(id(each))
            waiting += [part for part in gc.get_referents(each) if not gc.is_tracked(part)]
            yield each


async def census(request):
    """Counts what is alive, and the text that holds `?backwards=`. It collects nothing: that is the app's job."""
    word, counts = request.query_params["backwards"][::-1], Counter()
    encoded = word.encode()
    for each in _everything():
        kind = type(each)
        if kind.__name__ in WATCHED and kind.__module__.startswith("mlr_"):
            counts[f"{kind.__module__}.{kind.__name__}"] += 1
        elif (kind is str and word in each and each is not word) or (kind is bytes and encoded in each != encoded):
            counts[repr(each[:60])] += 1
    return JSONResponse(counts)


async def expire(request):
    """As if every workspace had been idle for too long."""
    allowed, STORE.idle_seconds = STORE.idle_seconds, 0
    STORE.sweep()
    STORE.idle_seconds = allowed
    return JSONResponse({})


routes = [Route("/census", census), Route("/expire", expire), *channel.ROUTES]
app = st.App(main, routes=routes, middleware=server.MIDDLEWARE, lifespan=server.lifespan)

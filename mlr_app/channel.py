"""Plain requests from the browser, answered without a run of the page: sooner, and while the page is busy.

No answer changes the Project. That stays with the page's own thread, so a request that fails loses nothing.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.status import HTTP_404_NOT_FOUND, HTTP_422_UNPROCESSABLE_CONTENT

from mlr_app.state.store import STORE
from mlr_core.base.errors import MlrError

if TYPE_CHECKING:
    from mlr_app.state.workspace import Workspace

Answer = Callable[["Workspace", Any], Any]
_ANSWERS: dict[str, Answer] = {}


def answer(function: Answer) -> Answer:
    """Let the browser call this function as `mlrAsk("<its name>", json)`. The function cannot call Streamlit."""
    _ANSWERS[function.__name__] = function
    return function


@answer
def task(workspace: "Workspace", _: None) -> dict[str, Any] | None:
    """What the progress bar should show, or None if no work is running."""
    running = workspace.activity.on_show
    if running is None:
        return None
    return {"long": running.is_long, "share": running.share, "doing": running.doing, "cancelled": running.cancelled}


@answer
def cancel(workspace: "Workspace", _: None) -> None:
    """Cancel the work that the progress bar shows."""
    if running := workspace.activity.on_show:
        running.cancel()


async def _respond(request: Request) -> Response:
    """Answer one request. `frame.js` shows any status but success and a refusal's 422 as a failure."""
    function = _ANSWERS.get(request.path_params["name"])
    workspace = STORE.with_token(request.headers.get("x-workspace", ""))
    if function is None or workspace is None:
        return Response(status_code=HTTP_404_NOT_FOUND)
    try:
        return JSONResponse(await run_in_threadpool(function, workspace, await request.json()))
    except MlrError:  # the page's own run will give the reason
        return Response(status_code=HTTP_422_UNPROCESSABLE_CONTENT)


# Under any base path, since the browser asks relative to its page.
ROUTES = [Route("/{base:path}mlr-ask/{name}", _respond, methods=["POST"])]

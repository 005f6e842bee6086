"""The pieces that pages are laid out with. Every text given to these is plain, and shows as typed."""

import hashlib
import html
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeVar

import streamlit as st

from mlr_app import SITE, streamlit_internals, widgets
from mlr_app.state import session
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError, TooManyTermsError
from mlr_core.choices.recipe import editing
from mlr_core.exports.resuming import NO_ROWS
from mlr_core.progress import Cancelled
from mlr_core.reading import OpenQuestion, OverridableError

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from mlr_core.analysis.model import Model
    from mlr_core.reading import Table

T = TypeVar("T")
Tone = Literal["info", "success", "warning", "error"]

PAGE_ICONS = {
    "upload": "upload_file",
    "preprocess": "tune",
    "assumptions": "fact_check",
    "selection": "toggle_on",
    "predict": "target",
    "report": "description",
    "learn": "school",
}
# Writing a workbook takes some microseconds and over a hundred bytes for each cell.
MOST_WORKBOOK_CELLS = 1_000_000
_TONE_ICONS = {"info": "info", "success": "check_circle", "warning": "warning", "error": "error"}
_BANNER_SHOWN = "banner_shown"
_CANCELLATIONS = count()


def page(title: str, question: str) -> Workspace:
    """Start a page: its title, the question it answers, and why the last change was refused, or what else it did."""
    workspace = session.current()
    st.html(f'<div class="mlr-heading"><h1>{html.escape(title)}</h1><p>{html.escape(question)}</p></div>')
    st.session_state[_BANNER_SHOWN] = False
    # The slot is always there, so that a refusal does not rebuild what stands below it.
    slot = st.empty()
    refusal, news = workspace.take_messages()
    if refusal:
        with slot.container(key="refusal"):
            banner(refusal, "error")
    elif news:
        with slot.container(key="refusal"):
            banner(" ".join(news))
    return workspace


def banner(message: str, tone: Tone = "info") -> None:
    """Draw the page's one banner. A second in the same run is shown as a plain line."""
    if st.session_state.get(_BANNER_SHOWN):
        write(message)
    else:
        getattr(st, tone)(text.for_markdown(message), icon=f":material/{_TONE_ICONS[tone]}:")
        st.session_state[_BANNER_SHOWN] = True


@contextmanager
def refusals_shown() -> Iterator[None]:
    """Show a refusal or a cancellation that ends this block.

    Every page runs inside this; a fragment needs its own.
    """
    try:
        # Streamlit ends a run that a click has overtaken when the session state is next touched.
        with session.current().activity.watching(give_way=lambda: _BANNER_SHOWN in st.session_state):
            yield
    except Cancelled:
        banner("Cancelled.")
        st.button("Try again", key=f"try again {next(_CANCELLATIONS)}", icon=":material/refresh:")
    except MlrError as error:
        st.session_state[_BANNER_SHOWN] = False
        if isinstance(error, OverridableError) and error.question:
            ask(error.question)
        else:
            banner(error.sentence, "error")


def ask(question: OpenQuestion) -> None:
    """Ask an open question on how to read the file, in place of a page that cannot go on without the answer."""
    workspace = session.current()
    column = question.column
    if file := workspace.file:
        widgets.question(question, workspace.recipe.reading, partial(workspace.reread, file))
    if column and column not in workspace.recipe.preparing.roles:
        widgets.button(
            f"Or set aside {text.quoted(column)}",
            lambda: editing.with_role(workspace.recipe, column, False),
        )


def notes(messages: Iterable[str], about: str = "", noun: str = "note") -> None:
    """Draw a counted, folded list, such as '3 notes on the rows', or nothing if there are no messages."""
    distinct = list(dict.fromkeys(messages))
    if distinct:
        with st.expander(text.for_markdown(f"{text.count(len(distinct), noun)} {about}"), type="compact"):
            st.markdown("\n".join(f"- {text.for_markdown(message)}" for message in distinct))


def write(plain: str) -> None:
    st.markdown(text.for_markdown(plain))


def caption(plain: str, **options: Any) -> None:
    st.caption(text.for_markdown(plain), **options)


@contextmanager
def open_tab(titles: Iterable[str], key: str) -> Iterator[str]:
    """Draw tabs, enter the open one and give its title. The other tabs are not drawn, and so cost nothing."""
    labels = list(titles)
    tabs = st.tabs(labels, key=key, on_change="rerun")
    position = next((position for position, tab in enumerate(tabs) if tab.open), 0)
    with tabs[position]:
        yield labels[position]


def page_of(items: Sequence[T], size: int, key: str) -> Sequence[T]:
    """The items on the chosen page, with page buttons if there is more than one."""
    pages = math.ceil(len(items) / size)
    chosen = st.pagination(pages, key=f"{key} page of {pages}") if pages > 1 else 1
    return items[(chosen - 1) * size : chosen * size]


def page_file(name: str) -> Path:
    return SITE / "pages" / f"{name}.py"


def link(name: str, label: str | None = None) -> None:
    """Draw a link to a page, such as `link("upload")`, that stays in this tab's workspace."""
    shown = text.for_markdown(label or name.title())
    icon = f":material/{PAGE_ICONS[name]}:"
    st.page_link(page_file(name), label=shown, icon=icon, query_params=session.url_parameters())


def go_to(name: str) -> NoReturn:
    """End this run and open another page, in this tab's workspace."""
    st.switch_page(page_file(name), query_params=session.url_parameters())


def stop_with(message: str, name: str, label: str) -> NoReturn:
    """End the page with what to do first, and a link to where it is done."""
    banner(message)
    with st.container(key="way_out"):
        link(name, label)
    st.stop()


def require_table() -> "Table":
    """Return the data's table, or end the page with a link to Upload."""
    table = session.current().table
    if table is None and session.current().study:
        stop_with(NO_ROWS, "upload", "Go to Upload")
    if table is None:
        stop_with("There is no data yet. Upload a file, or try a sample with one click.", "upload", "Go to Upload")
    return table


def require_study(rows: bool = True) -> Study:
    """Return the study, or end the page with what to do first.

    Unless `rows` is true, a model that was opened without its data will do.
    """
    study = session.current().study
    if rows or study is None:
        require_table()
    if question := session.current().opened.question:
        raise question.refusal()
    if study is None:
        stop_with("Choose the target first: the column that you want to explain or predict.", "upload", "Go to Upload")
    return study


def require_model(rows: bool = True) -> "Model":
    """Return the fitted model, or end the page with what to do first. `rows` is as for `require_study`."""
    try:
        return require_study(rows).fit()
    except TooManyTermsError as error:
        stop_with(error.sentence, "selection", "Choose fewer terms on the Selection page")


def show_chart(figure: "go.Figure", key: str | None = None, **options: Any) -> Any:
    """Draw a figure of `mlr_core.charts`. Options, such as `on_select`, and the result are `st.plotly_chart`'s."""
    from mlr_core.charts.theme import CONFIG
    from mlr_core.charts.years import with_plain_years

    return st.plotly_chart(with_plain_years(figure), key=key, theme=None, config=CONFIG, **options)


def download(
    label: str, build: Callable[[], bytes | str], file_name: str, depends_on: Hashable = (), **options: Any
) -> None:
    """A download that is built on the click, outside the script: `build` cannot call Streamlit.

    Streamlit tells large downloads apart by name, so the name gets a digest of the file, the Recipe and `depends_on`.
    After an edit, `frame.js` holds the click back until the button has been drawn again with the new `build`.
    """
    workspace = session.current()
    file_in_use = workspace.file.name if workspace.file else None
    basis = file_in_use, workspace.fingerprint(), depends_on
    digest = hashlib.sha256(repr(basis).encode()).hexdigest()[:8]
    stem, _, extension = re.sub(r"[^\w.-]+", "-", file_name).rpartition(".")
    options = {"key": f"download {label}", "icon": ":material/download:", "on_click": "ignore"} | options
    connection = streamlit_internals.session_id()

    def build_or_decline() -> bytes | str:
        try:
            with workspace.activity.watching():
                return build()
        except Cancelled:
            why = "The download was cancelled."
            workspace.notes = (why,)
        except MlrError as error:
            why = f"The download was not made. {error.sentence}"
            workspace.refusal = why
        streamlit_internals.redraw(connection)  # Streamlit would say only that it failed
        raise streamlit_internals.DownloadDeclinedError(why)

    st.download_button(text.for_markdown(label), build_or_decline, f"{stem}-{digest}.{extension}", **options)


def download_workbook(label: str, build: Callable[[], bytes], file_name: str, cells: int, **options: Any) -> None:
    """Draw a `download` of rows for Excel, disabled if they are too many to put together in memory."""
    why_not = f"Offered up to {MOST_WORKBOOK_CELLS:,} cells; take the CSV." if cells > MOST_WORKBOOK_CELLS else None
    download(label, build, file_name, disabled=bool(why_not), help=why_not, **options)

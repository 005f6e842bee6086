import pytest

from mlr_app.state.store import Address, Store
from mlr_app.state.workspace import Workspace

DATA = b"x,y\n" + b"1,2\n3,5\n" * 500


def visit(store, browser, tab="", session="first", connected=(), offer=None):
    return store.open(Address(browser, tab), session, lambda each: each in connected, offer)


def with_data(store, browser):
    address, workspace = visit(store, browser)
    assert workspace.load("data.csv", DATA)
    return address, workspace


def test_a_refresh_takes_the_workspace_over():
    store = Store()
    address, workspace = with_data(store, "a")
    assert visit(store, *address, session="second") == (address, workspace)


def test_a_duplicated_tab_gets_a_copy_under_a_new_id():
    store = Store()
    address, workspace = with_data(store, "a")
    other_address, other = visit(store, *address, session="second", connected=["first"])
    assert other_address.tab != address.tab
    assert other is not workspace and other.table is workspace.table
    assert store.get(address) is workspace


def test_the_tab_id_alone_opens_nothing():
    store = Store()
    address, _ = with_data(store, "a")
    assert visit(store, "b", address.tab)[1].is_empty


def test_an_offer_is_taken_once():
    store, offered = Store(), Workspace()
    token = store.offer(offered)
    assert visit(store, "a")[1] is not offered
    assert visit(store, "b", offer=token)[1] is offered
    assert visit(store, "c", offer=token)[1] is not offered


def test_forgetting_empties_every_tab_of_that_browser_only():
    store = Store()
    workspaces = [with_data(store, browser)[1] for browser in "aab"]
    store.forget("a")
    assert [workspace.is_empty for workspace in workspaces] == [True, True, False]


def test_idle_workspaces_expire():
    now = [0]
    store = Store(idle_seconds=100, clock=lambda: now[0])
    (idle, _), (busy, workspace) = with_data(store, "a"), with_data(store, "b")
    now[0] = 60
    visit(store, *busy)
    now[0] = 101
    store.sweep()
    assert (store.get(idle), store.get(busy)) == (None, workspace)


@pytest.mark.parametrize("limit", [{"most_workspaces": 2}, {"most_bytes": 50_000}])
def test_past_a_limit_the_longest_unused_leaves(limit):
    store = Store(**limit)
    addresses = [with_data(store, browser)[0] for browser in "abc"]
    visit(store, *addresses[-1])
    assert [store.get(address) is not None for address in addresses] == [False, True, True]


def test_empty_visits_push_out_no_work():
    store = Store(most_workspaces=3)
    address, workspace = with_data(store, "a")
    for _ in range(10):
        visit(store, "b")
    assert store.get(address) is workspace

"""The page in a real browser, and the server's refusals."""

import itertools
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

pytest.importorskip("flask")

from sagrs import InputError
from sagrs.recommend import Recommender, Scale
from sagrs.recommend.app.controller import Controller
from sagrs.recommend.app.store import AnswerStore
from sagrs.recommend.app.transfer import merge
from sagrs.recommend.web.server import create_app, open_server
from sagrs.recommend.web.state import controls

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=20_000)

MARKUP = "<script>document.title='run'</script><img src=x> " + "Long" * 30
LETTERBOXD = "Date,Name,Year,Letterboxd URI,Rating\n"
PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path or pytest.skip("needs chromium on PATH"))


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def control(stack, tmp_path):
    paths = (tmp_path / f"saved-{number}.db" for number in itertools.count())

    def control(source="example", path=None, ratings=None, thumbs=False, saved=True, **options):
        recommender = Recommender.from_path(source, **options)
        path = (path or next(paths)) if saved else None
        store = stack.enter_context(closing(AnswerStore(recommender.dataset, path)))
        merge(store, ratings or {}, "earlier")
        return Controller(recommender, store, seed=1, thumbs=thumbs)

    return control


@pytest.fixture
def serve(stack):
    def serve(controller):
        server = open_server(controller, 0)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        return server

    return serve


@pytest.fixture
def start(stack):
    """Runs `sagrs recommend --web` in a process of its own."""

    def start(*arguments):
        command = [sys.executable, "-m", "sagrs", "recommend", *arguments, "--web", "--no-browser"]
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        port = urlsplit(process.stdout.readline().split()[2]).port
        return SimpleNamespace(port=port, stop=lambda: (process.kill(), process.wait()))

    return start


@pytest.fixture
def visit(browser, stack, serve):
    errors = []

    def visit(target, **device):
        server = serve(target) if isinstance(target, Controller) else target
        page = stack.enter_context(browser.new_context(**device)).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"http://127.0.0.1:{server.port}/")
        expect(page.locator("#title")).not_to_be_empty()
        return page

    yield visit
    assert not errors


def press(page, key, status):
    page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text(status)


def drop(page, files):
    """Drop these files, given as text by name, on the page together."""
    dropped = page.evaluate_handle(
        """files => {
            const data = new DataTransfer();
            for (const name in files) data.items.add(new File([files[name]], name));
            return data;
        }""",
        files,
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})


def choose(page, name):
    """Press a button by key, since a second click on one spot may count as half a double click."""
    page.get_by_role("button", name=name).press("Enter")


def expect_ratings(page, ratings):
    expect(page.locator("#history .item")).to_have_text(ratings)


def post(client, action, body, headers=None):
    query = {"data": client.get("/api/open").json["data"], "window": "test"}
    return client.post(f"/api/{action}", query_string=query, json=body, headers=headers)


def test_rating_skipping_undoing_and_searching_by_keyboard(control, visit):
    page = visit(controller := control())
    first = controller.question()
    press(page, "4", f"4 ★: {first.title}")
    second = controller.question()
    press(page, "s", "not seen")
    assert (controller.session.ratings, controller.session.skipped) == ({first.id: 4}, [second.id])
    press(page, "u", "Undone")
    expect(page.locator("#title")).to_have_text(second.title)

    page.keyboard.type("/zzz")
    expect(page.locator("#found")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.type("/alien")
    expect(page.locator("#found li")).to_have_count(2)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Aliens (1986)")
    press(page, "5", "5 ★: Aliens (1986)")
    expect(page.locator("#taste .like").filter(has_text="Sci-Fi")).to_be_visible()
    page.reload()
    expect(page.locator("#history .title")).to_have_text(["Aliens (1986)", first.title])


def test_keys_typed_before_the_matches_arrive_act_on_those_matches(control, serve, visit):
    page, typed = visit(server := serve(control())), threading.Event()
    app = server.app
    server.app = lambda *request: typed.wait() and app(*request)
    page.keyboard.type("/alien")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    typed.set()
    expect(page.locator("#title")).to_have_text("Aliens (1986)")
    expect(page.locator("#found")).to_be_hidden()


def test_a_list_that_has_not_changed_keeps_the_focus(control, visit):
    page = visit(controller := control(ratings={"4": 5}))
    remove = page.locator("#history .drop")
    remove.focus()
    controller.answer(controller.question().id, "skipped", 0, controller.open_window())
    page.dispatch_event("body", "visibilitychange")
    expect(page.locator("#history-state")).to_contain_text("1 not seen")
    expect(remove).to_be_focused()


def test_changing_a_rating_by_mouse_turns_the_taste_around(control, visit):
    controller = control(ratings={"4": 5})
    page = visit(controller)
    expect(page.locator("#taste .like").filter(has_text="Comedy")).to_be_visible()
    page.locator("#history .item").click()
    expect(page.locator("#prompt")).to_contain_text("Your rating: 5 ★")
    page.get_by_role("button", name="1 star").click()
    expect(page.locator("#taste .dislike").filter(has_text="Comedy")).to_be_visible()
    assert controller.session.ratings == {"4": 1}


@pytest.mark.parametrize(
    ("scale", "thumbs", "key", "rating"),
    [((0.5, 5), False, "Shift+Digit4", 3.5), ((1, 10), False, "0", 10), (None, True, "n", 1)],
)
def test_each_kind_of_scale_has_keys_and_fits_a_phone(control, visit, scale, thumbs, key, rating):
    page = visit(controller := control(scale=scale, thumbs=thumbs), **PHONE)
    press(page, key, "Saved")
    assert list(controller.session.ratings.values()) == [rating]
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_markup_stays_text_on_a_phone_to_the_end_of_the_catalogue(control, visit, tmp_path):
    (tmp_path / "items.csv").write_text(f"title,genres\n{MARKUP},<b>bold</b>\nOther,plain\n")
    page = visit(control(tmp_path / "items.csv", ratings={"Other": 1}), **PHONE)
    expect(page.locator("#title")).to_have_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.get_by_role("button", name="5 stars").tap()
    expect(page.locator("#title")).to_have_text("Nothing left to ask")
    expect(page.locator("#history .title").first).to_have_text(MARKUP)
    expect(page.locator("body :is(script, img, b)")).to_have_count(0)


def test_a_rating_that_was_not_saved_says_so(control, visit):
    page, stopped = visit(control()), threading.Event()
    # Early, because a route takes a moment to come into force.
    page.route("**/api/*", lambda call: call.abort() if stopped.is_set() else call.continue_())
    press(page, "4", "Saved")
    stopped.set()
    page.keyboard.press("3")
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")
    expect(page.locator("#status")).to_have_text("Not saved")


@pytest.mark.parametrize("servers", [1, 2])
def test_two_clients_on_one_file_never_cross(control, serve, visit, tmp_path, servers):
    controllers = [control(path=tmp_path / "saved.db") for _ in range(servers)]
    running, film = [serve(controller) for controller in controllers], controllers[0].question()
    one, other = visit(running[0]), visit(running[-1])
    press(one, "5", "Saved")
    press(other, "s", "Not saved")
    expect(other.get_by_role("alert")).to_contain_text(f"{film.title} is now rated 5")
    expect(other.locator("#title")).not_to_have_text(film.title)
    second = other.locator("#title").inner_text()
    press(other, "2", f"2 ★: {second}")

    expect(one.locator("#undo")).to_contain_text(film.title)
    press(one, "u", f"Undone: {film.title}")
    expect(one.locator("#history .title")).to_have_text([second])
    expect(one.locator("#undo")).to_be_disabled()
    assert list(controllers[0].store.ratings().values()) == [2]


def test_a_tab_that_outlives_its_data_saves_nothing_and_reloads(control, serve, visit, tmp_path):
    rows = "".join(f"{item},Book {item}\n" for item in range(1, 131))
    (tmp_path / "books.csv").write_text("id,title\n" + rows)
    page = visit(server := serve(control()))
    server.app = create_app(books := control(tmp_path / "books.csv"))
    page.keyboard.press("5")
    expect(page.get_by_role("alert")).to_contain_text("other data, so nothing was saved")
    expect(page.locator("#title")).to_contain_text("Book")
    expect(page.get_by_role("heading", name="Read next")).to_be_visible()
    assert books.store.log() == []


def test_a_double_click_and_then_space_give_one_rating(control, visit):
    page = visit(controller := control())
    # The second click comes once the next item is there, and is dated as a double click's is.
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', { value: 0 })")
    star = page.get_by_role("button", name="4 stars")
    star.click()
    expect(page.locator("#status")).to_contain_text("Saved")
    star.click()
    page.keyboard.press("Space")
    expect(star.locator(".star")).not_to_have_css("background-color", "rgb(242, 177, 52)")
    press(page, "s", "not seen")
    assert list(controller.session.answers.values()) == [4, None]


def test_a_dropped_export_is_imported_and_a_doubtful_row_settled(control, visit):
    page = visit(controller := control())
    export = (
        "Date,Name,Year,Letterboxd URI,Rating\n,Alien,1979,u,4.5\n,<b>New</b>,2030,u,1\n"
        ",Psycho,1962,u,3\n"
    )
    drop(page, {"r.csv": export})
    expect(page.locator("#report")).to_contain_text("Imported 1 rating from Letterboxd")
    expect(page.locator("#report")).to_contain_text("<b>New</b> (2030)")
    page.get_by_role("button", name="It is Psycho (1960)").click()
    expect(page.locator("#history .title")).to_have_text(["Psycho (1960)", "Alien (1979)"])
    page.get_by_role("button", name="Undo this import").press("Enter")
    expect(page.locator("#report")).to_be_hidden()
    assert controller.session.ratings == {}


def test_importing_resolving_and_undoing_across_a_reload_and_a_restart(start, visit, tmp_path):
    arguments = ["example", "--saved", tmp_path / "mine.db"]
    page = visit(server := start(*arguments))
    for title, key in (("Psycho", "5"), ("Jaws", "2")):
        page.keyboard.type(f"/{title}\n")
        expect(page.locator("#title")).to_contain_text(title)
        press(page, key, "Saved")
    (tmp_path / "ratings.csv").write_text(
        f"{LETTERBOXD},Alien,1979,u,4.5\n,Jaws,1975,u,4\n,Psycho,1962,u,3\n,Grease,1980,u,1\n"
    )
    page.set_input_files("#file", tmp_path / "ratings.csv")
    expect(page.locator("#report")).to_contain_text("Jaws (1975): 2 ★ → 4 ★")
    choose(page, "It is Psycho (1960) replaces your rating: 5 ★")
    choose(page, "It is Grease (1978)")
    expect(page.locator("#report")).to_contain_text("2 accepted, 0 left")
    imported = ["Grease (1978) 1 ★", "Psycho (1960) 3 ★", "Jaws (1975) 4 ★", "Alien (1979) 4.5 ★"]
    expect_ratings(page, imported)
    choose(page, "Done")
    page.reload()
    expect_ratings(page, imported)
    listed = page.locator("#watch .title").all_inner_texts()

    server.stop()
    page.keyboard.press("3")
    expect(page.get_by_role("alert")).to_contain_text("Start it again, and this page comes back")
    assert start(*arguments).port == server.port
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#watch .title")).to_have_text(listed)
    choose(page, "Undo the import of 4 ratings")
    expect_ratings(page, ["Jaws (1975) 2 ★", "Psycho (1960) 5 ★"])
    expect(page.locator("#imports-panel")).to_be_hidden()


def test_a_doubtful_row_follows_what_happens_to_its_item(control, visit):
    page = visit(controller := control())
    drop(page, {"r.csv": f"{LETTERBOXD},Psycho,1962,u,3\n"})
    report = page.locator("#report")
    choose(page, "It is Psycho (1960)")
    expect(report).to_contain_text("Saved for Psycho (1960)")
    press(page, "u", "Undone: Psycho")
    expect(report).not_to_contain_text("Saved")
    expect(page.get_by_role("button", name="Undo this import")).to_be_hidden()
    press(page, "5", "5 ★: Psycho")  # on the card
    choose(page, "It is Psycho (1960) replaces your rating: 5 ★")
    expect_ratings(page, ["Psycho (1960) 3 ★"])
    expect(page.get_by_role("alert")).to_be_hidden()
    choose(page, "Undo this import")
    expect(report).to_be_hidden()
    assert controller.session.ratings == {"87": 5}


def test_two_films_of_one_title_and_year_can_be_told_apart(control, visit, tmp_path):
    (tmp_path / "movies.csv").write_text(
        "id,title,genres\n1,Emma (1996),Comedy|Romance\n2,Emma (1996),Romance\n3,Big,Comedy\n"
    )
    (tmp_path / "ratings.csv").write_text("user,item,rating\na,1,4\nb,1,5\nb,2,2\n")
    page = visit(control(tmp_path))
    drop(page, {"r.csv": f"{LETTERBOXD},Emma,1996,u,4\n"})
    expect(page.locator(".choices button")).to_have_text(
        ["It is Emma (1996) (Comedy, Romance) 2 ratings", "It is Emma (1996) (Romance) 1 rating"]
    )


def test_every_dropped_file_is_imported_or_named(control, serve, visit):
    page, dropped = visit(server := serve(controller := control())), threading.Event()
    app = server.app
    server.app = lambda *request: dropped.wait() and app(*request)
    drop(page, {"a.csv": "id,rating\n1,5\n"})
    drop(page, {"b.csv": "id,rating\n2,4\n", "bad.csv": "id\n9\n", "c.csv": "id,rating\n3,3\n"})
    dropped.set()
    expect(page.locator(".report small")).to_have_text(["a.csv", "b.csv", "c.csv"])
    expect(page.get_by_role("alert")).to_contain_text("bad.csv has no column 'rating'")
    assert controller.session.ratings == {"1": 5, "2": 4, "3": 3}


def test_a_dropped_folder_is_explained(control, visit, tmp_path):
    page, data = visit(control()), {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 99, "data": data})
    expect(page.get_by_role("alert")).to_contain_text("If it is a folder")


def test_without_a_file_nothing_is_said_to_be_saved(control, visit):
    page = visit(control(saved=False))
    expect(page.locator("#unsaved")).to_contain_text("only until the server stops")
    assert "is saved" not in page.locator("#history").get_attribute("data-empty")
    press(page, "4", "Noted as 4 ★")
    press(page, "s", "Noted as not seen")
    drop(page, {"r.csv": f"{LETTERBOXD},Psycho,1962,u,3\n"})
    choose(page, "It is Psycho (1960)")
    expect(page.locator("#report")).to_contain_text("Noted for Psycho")
    expect(page.locator("body")).not_to_contain_text("Saved", use_inner_text=True)


def test_thumbs_are_shown_throughout(control, visit, two_camps_folder):
    page = visit(control(two_camps_folder, thumbs=True, ratings={"1": 5, "9": 4, "17": 5}))
    drop(page, {"r.csv": "id,rating\n9,3\n"})
    expect(page.locator("#report")).to_contain_text("Film 9: liked → disliked")
    expect(page.locator("#undo")).to_contain_text("Film 9, disliked")
    page.locator("#history .item").first.click()
    expect(page.locator("#choices .given")).to_contain_text("Not for me")
    press(page, "y", "Saved as liked")
    shown = page.locator("body").inner_text()
    assert "people liked it" in shown and not re.search(r"★|rated \d|gave|average", shown)


@pytest.mark.parametrize(("thumbs", "key"), [(False, "4"), (True, "y")])
@pytest.mark.parametrize(("menu", "option"), [("#tag", "Horror"), ("#history-state", "skipped")])
def test_the_rating_keys_work_after_a_choice_in_a_menu(control, visit, thumbs, key, menu, option):
    page = visit(control(ratings={"4": 5}, thumbs=thumbs))
    page.locator(menu).focus()
    page.locator(menu).select_option(option)
    press(page, key, "Saved")
    press(page, "s", "not seen")


def test_a_menu_that_is_reached_by_tab_takes_letters_but_not_ratings(control, visit):
    page = visit(controller := control(ratings={"4": 5}))
    page.locator("#first").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("s")
    expect(page.locator("#chosen")).to_contain_text("Sci-Fi")
    press(page, "4", "Saved")
    assert controller.session.skipped == []


def test_years_may_have_two_digits_and_others_are_explained(control, visit):
    page = visit(control(ratings={"4": 5}))
    page.locator("#first").press_sequentially("90")
    page.locator("#last").press_sequentially("99")
    expect(page.locator("#years-note")).to_have_text("from 1990 to 1999")
    expect(page.locator("#watch .title")).to_have_text([re.compile(r"\(199\d\)")] * 10)
    page.locator("#last").fill("1980")
    expect(page.locator("#years-note")).to_contain_text("1990 to 1980 run backwards")
    page.keyboard.press("Enter")
    press(page, "4", "Saved")


def test_a_saved_rating_that_is_not_used_is_named(control, visit, tmp_path):
    (tmp_path / "old.csv").write_text("id,title\n1,Gone\n2,Other\n")
    control(tmp_path / "old.csv", tmp_path / "mine.db", {"1": 5})
    page = visit(control(path=tmp_path / "mine.db"))
    page.get_by_text("Saved answers that are not used: 1").click()
    expect(page.get_by_text("Gone, rated 5")).to_be_visible()


def test_filtering_dismissing_and_going_through_all_ratings(control, visit):
    page = visit(controller := control(ratings={str(item): 4 for item in range(1, 81)}))
    page.locator("#tag").select_option("Horror")
    page.locator("#first").press_sequentially("1980")
    page.locator("#last").press_sequentially("1982")
    expect(page.locator("#watch .title")).to_have_count(2)
    page.get_by_role("button", name="Dismiss The Shining").click()
    expect(page.locator("#watch .title")).to_have_text(["The Thing (1982)"])

    expect(page.locator("#history li")).to_have_count(50)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator("#history li")).to_have_count(80)
    page.locator("#history-search").press_sequentially("2001 odissey")
    expect(page.locator("#history li")).to_have_count(1)
    page.get_by_role("button", name="Remove 2001").press("Enter")
    expect(page.locator("#status")).to_contain_text("Removed")
    assert set(controller.session.ratings) == {str(item) for item in range(2, 81)}


def test_a_page_of_another_site_cannot_undo(control, visit, browser, stack):
    controller = control(ratings={"4": 5})
    ours, theirs = visit(controller).url, stack.enter_context(browser.new_context()).new_page()
    other_site = visit(control()).url
    theirs.route(
        other_site, lambda route: route.fulfill(body="<p>Another site", content_type="text/html")
    )
    theirs.goto(other_site)
    theirs.set_content(f'<form method="post" action="{ours}api/undo"><button>Go</button></form>')
    with theirs.expect_response(f"{ours}api/undo") as sent:
        theirs.click("button")
    assert (sent.value.status, controller.session.ratings) == (403, {"4": 5})


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 400),
    ],
)
def test_only_the_page_itself_may_read_or_rate(control, headers, status):
    client = create_app(controller := control()).test_client()
    assert client.get("/api/open", headers=headers).status_code == status
    reply = post(client, "answer", {"item": "4", "said": 5, "version": 0}, headers)
    assert (reply.status_code, bool(controller.session.ratings)) == (status, status == 200)


@pytest.mark.parametrize(
    "body",
    [{"item": "4", "said": said, "version": 0} for said in (9, 4.37, None, "rated")]
    + [{"item": "x", "said": 3, "version": 0}, {"item": "4", "said": 3}, [], "4"],
)
def test_a_bad_answer_is_explained_and_not_saved(control, body):
    reply = post(create_app(controller := control()).test_client(), "answer", body)
    assert (reply.status_code, list(reply.json), controller.session.answers) == (400, ["error"], {})


def test_it_listens_on_loopback_and_names_a_port_in_use(control, stack):
    server = stack.enter_context(open_server(control()))
    assert server.socket.getsockname()[0] == "127.0.0.1"
    with pytest.raises(InputError, match=f"cannot listen on port {server.port}"):
        open_server(control(), server.port)


def test_a_second_server_of_the_same_ratings_does_not_promise_its_port(control, stack):
    controller = control()
    first, second = (stack.enter_context(open_server(controller)) for _ in range(2))
    assert first.port != second.port
    assert not second.app.test_client().get("/api/open").json["fixedPort"]


def test_a_fine_scale_gets_eleven_buttons():
    assert controls(Scale(0, 100, 1), thumbs=False)["values"] == list(range(0, 101, 10))

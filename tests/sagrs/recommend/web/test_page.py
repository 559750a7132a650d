"""The page in a real browser, and the server's refusals."""

import shutil
import threading
from contextlib import ExitStack, closing

import pytest

pytest.importorskip("flask")

from sagrs import InputError
from sagrs.recommend import Recommender, Scale
from sagrs.recommend.saved import SavedAnswers
from sagrs.recommend.sitting import Sitting
from sagrs.recommend.web.controls import controls
from sagrs.recommend.web.server import create_app, open_server

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

MARKUP = "<script>document.title='run'</script><img src=x> " + "Long" * 30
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
def sit(stack):
    def sit(source="example", **options):
        recommender = Recommender.from_path(source, **options)
        saved = stack.enter_context(closing(SavedAnswers(recommender.dataset)))
        return Sitting(recommender, saved, seed=1)

    return sit


@pytest.fixture
def visit(browser, stack):
    errors = []

    def visit(sitting, thumbs=False, **device):
        server = open_server(sitting, thumbs=thumbs)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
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


def test_rating_skipping_undoing_and_searching_by_keyboard(sit, visit):
    page = visit(sitting := sit())
    first = sitting.question()
    press(page, "4", f"4 ★: {first.title}")
    second = sitting.question()
    press(page, "s", "not seen")
    assert (sitting.ratings, sitting.skipped) == ({first.id: 4}, [second.id])
    press(page, "u", "Undone")
    expect(page.locator("#title")).to_have_text(second.title)

    page.keyboard.type("/zzz")
    expect(page.locator("#found")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.type("/alien")
    expect(page.get_by_role("option")).to_have_count(2)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Aliens (1986)")
    press(page, "5", "5 ★: Aliens (1986)")
    expect(page.locator("#taste .like").filter(has_text="Sci-Fi")).to_be_visible()
    page.reload()
    expect(page.locator("#history .title")).to_have_text(["Aliens (1986)", first.title])


def test_changing_a_rating_by_mouse_turns_the_taste_around(sit, visit):
    (sitting := sit()).answer("4", 5)
    page = visit(sitting)
    expect(page.locator("#taste .like").filter(has_text="Comedy")).to_be_visible()
    page.locator("#history button").click()
    expect(page.locator("#prompt")).to_contain_text("Your rating: 5 ★")
    page.get_by_role("button", name="1 star").click()
    expect(page.locator("#taste .dislike").filter(has_text="Comedy")).to_be_visible()
    assert sitting.ratings == {"4": 1}


@pytest.mark.parametrize(
    ("scale", "thumbs", "key", "rating"),
    [((0.5, 5), False, "Shift+Digit4", 3.5), ((1, 10), False, "0", 10), (None, True, "n", 1)],
)
def test_each_kind_of_scale_has_keys_and_fits_a_phone(sit, visit, scale, thumbs, key, rating):
    page = visit(sitting := sit(scale=scale), thumbs, **PHONE)
    press(page, key, "Saved")
    assert list(sitting.ratings.values()) == [rating]
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_markup_stays_text_on_a_phone_to_the_end_of_the_catalogue(sit, visit, tmp_path):
    (tmp_path / "items.csv").write_text(f"title,genres\n{MARKUP},<b>bold</b>\nOther,plain\n")
    (sitting := sit(tmp_path / "items.csv")).answer("Other", 1)
    page = visit(sitting, **PHONE)
    expect(page.locator("#title")).to_have_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.get_by_role("button", name="5 stars").tap()
    expect(page.locator("#title")).to_have_text("Nothing left to ask")
    expect(page.locator("#history .title").first).to_have_text(MARKUP)
    expect(page.locator("body :is(script, img, b)")).to_have_count(0)


def test_a_rating_that_was_not_saved_says_so(sit, visit):
    page = visit(sit())
    page.route("**/api/answer", lambda route: route.abort())
    page.keyboard.press("3")
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")
    expect(page.locator("#status")).not_to_contain_text("Saved")


def test_a_page_of_another_site_cannot_undo(sit, visit, browser, stack):
    (sitting := sit()).answer("4", 5)
    ours, theirs = visit(sitting).url, stack.enter_context(browser.new_context()).new_page()
    other_site = visit(sit()).url
    theirs.route(
        other_site, lambda route: route.fulfill(body="<p>Another site", content_type="text/html")
    )
    theirs.goto(other_site)
    theirs.set_content(f'<form method="post" action="{ours}api/undo"><button>Go</button></form>')
    with theirs.expect_response(f"{ours}api/undo") as sent:
        theirs.click("button")
    assert (sent.value.status, sitting.ratings) == (403, {"4": 5})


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
def test_only_the_page_itself_may_read_or_rate(sit, headers, status):
    client = create_app(sitting := sit()).test_client()
    assert client.get("/api/state", headers=headers).status_code == status
    reply = client.post("/api/answer", json={"item": "4", "rating": 5}, headers=headers)
    assert (reply.status_code, bool(sitting.ratings)) == (status, status == 200)


@pytest.mark.parametrize(
    "body", [{"item": "4", "rating": 9}, {"item": "x", "rating": 3}, {"item": "4"}, [], "4"]
)
def test_a_bad_answer_is_explained_and_not_saved(sit, body):
    reply = create_app(sitting := sit()).test_client().post("/api/answer", json=body)
    assert (reply.status_code, list(reply.json), sitting.session.answers) == (400, ["error"], {})


def test_it_listens_on_loopback_and_names_a_port_in_use(sit, stack):
    server = stack.enter_context(open_server(sit()))
    assert server.socket.getsockname()[0] == "127.0.0.1"
    with pytest.raises(InputError, match=f"cannot listen on port {server.port}"):
        open_server(sit(), server.port)


def test_a_fine_scale_gets_eleven_buttons():
    assert controls(Scale(0, 100, 1), thumbs=False)["values"] == list(range(0, 101, 10))

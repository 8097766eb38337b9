import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from retriever import Engine
from retriever.engine.build import build_index

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page. It may ask nothing of any other server, and raise no error."""
    faults, contexts = [], []

    def visit(server, path="/", **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.route(
            lambda url: not url.startswith(server.url),
            lambda route: faults.append(route.request.url) or route.abort(),
        )
        page.goto(server.url + path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def say(page, message):
    answers = page.locator(".theirs .text")
    before = answers.count()
    page.get_by_label("Your message").fill(message)
    page.keyboard.press("Enter")
    return answers.nth(before).inner_text()


def test_an_edited_persona_answers_and_is_explained(visit, starter_server, starter_index):
    page = visit(starter_server)
    page.get_by_role("combobox", name="Who answers").select_option(label="Your own")
    page.locator("#persona").fill("I love jazz.\n\nI have a dog.")
    first = say(page, "Hi!")
    say(page, "Do you have any pets?")
    wanted = Engine.load(starter_index).reply(
        ["Hi!", first, "Do you have any pets?"], persona=["I love jazz.", "I have a dog."]
    )
    expect(page.locator("#candidates .text")).to_have_text([reply.text for reply in wanted])
    expect(page.locator("#candidates .score")).to_have_text([f"{reply.score:.1f}" for reply in wanted])
    expect(page.locator("#candidates q").first).to_have_text("I have a dog.")
    expect(page.locator("#legend dt")).to_contain_text(["Encode", "Search", "Re-rank"])


def test_the_keyboard_is_enough(visit, town_server, town_index):
    page, engine = visit(town_server), Engine.load(town_index)
    expect(page.get_by_label("Your message")).to_be_focused()

    def tab_to(selector, key="Tab"):
        assert any(page.keyboard.press(key) or page.locator(f"{selector}:focus").count() for _ in range(12))

    tab_to("#filters select", "Shift+Tab")
    page.keyboard.type("lore")
    tab_to("#speaker", "Shift+Tab")
    page.keyboard.press("ArrowDown")
    tab_to("#message")
    page.keyboard.type("Tell me something\n")
    best, second = engine.reply(["Tell me something"], character="Hilda", where={"topic": "lore"}, k=2)
    expect(page.locator(".theirs .text")).to_have_text(best.text)
    tab_to("#candidates li:nth-child(2) button")
    page.keyboard.press("Enter")
    expect(page.locator(".theirs .text")).to_have_text(second.text)
    tab_to("#restart", "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("log")).to_be_empty()


def test_it_fits_a_phone(visit, town_server):
    page = visit(town_server, viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True)
    page.get_by_label("Your message").fill("Hello" + "o" * 200)
    page.get_by_role("button", name="Send").tap()
    expect(page.locator(".theirs")).to_be_in_viewport()
    expect(page.get_by_label("Your message")).to_be_in_viewport(ratio=1)
    assert (
        page.locator("html").bounding_box()["width"]
        == page.locator("html").evaluate("e => e.scrollWidth")
        == 320
    )


def test_markup_stays_text(visit, serve, write, tmp_path):
    markup = "<b id=made>x</b>"
    bank = write("bank.jsonl", [{"text": f"I say {markup}", "character": markup, markup: markup}])
    build_index(
        [bank],
        tmp_path / "index",
        personas=write("p.jsonl", [{"name": markup, "persona": f"I say {markup}"}]),
    )
    page = visit(serve(tmp_path / "index"))
    assert say(page, f"What is {markup}, and who are you?") == say(page, "Again") == f"I say {markup}"
    expect(page.locator(".name").first).to_have_text(markup)
    expect(page.locator("#made")).to_have_count(0)


def test_it_asks_for_the_key_and_keeps_a_message_that_fails(visit, serve, town_index):
    server = serve(town_index, key="sesame")
    page = visit(server)
    for key in ("wrong", "sesame"):
        expect(page.locator("#login-problem")).to_have_text(
            "" if key == "wrong" else "That key is not right."
        )
        page.locator("#key").fill(key)
        page.keyboard.press("Enter")
    expect(page.locator("#size")).to_have_text("250 replies")
    assert say(page, "Hello")
    server.stop()
    page.keyboard.type("Still there?\n")
    expect(page.locator("#problem")).to_have_text("The server can't be reached.")
    expect(page.get_by_label("Your message")).to_have_value("Still there?")


def test_the_api_docs_need_no_other_server(visit, town_server):
    expect(visit(town_server, "/docs").get_by_text("/v1/retrieve").first).to_be_visible()


def test_an_offer_shows_its_item_as_text_and_heeds_the_profile(visit, serve, shop_copy):
    Engine.load(shop_copy).add_items([{"id": "01", "title": "<img src=x> Beekeeping", "genre": "beekeeping"}])
    page = visit(serve(shop_copy))
    expect(page.locator("#size")).to_contain_text("91 items")
    page.get_by_label("About you").fill("I love beekeeping.")
    assert "“<img src=x> Beekeeping”" in say(page, "Can you recommend a book?")
    expect(page.locator(".theirs .item")).to_have_text("<img src=x> Beekeeping 01")
    expect(page.locator("#candidates .item")).to_have_count(5)
    expect(page.locator("#legend")).to_contain_text("Recommend")
    expect(page.locator("main img")).to_have_count(0)

"""`sketchrnn serve`, on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys

import httpx
import pytest

import sketchrnn
from sketchrnn.formats import record

SITE = "https://editor.example"


@pytest.fixture(scope="module")
def client():
    command = [sys.executable, "-m", "sketchrnn_app.cli", "serve", "--port", "0"]
    with subprocess.Popen(
        [*command, "--allow-origin", SITE + "/"], stderr=subprocess.PIPE, text=True
    ) as server:
        address = re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            yield client
        server.terminate()


def test_replies_are_the_command_lines_records(client, cli, tmp_path, half_cat):
    sketchrnn.write(half_cat, tmp_path / "a.ndjson")
    line = json.loads((tmp_path / "a.ndjson").read_text())
    for name in ("recognize", "search"):
        (printed,) = cli(name, "a.ndjson", "--top", 3, "--json").json()
        assert client.post(f"/{name}", json=line | {"top": 3}).json() == printed | {"source": ""}
    how = ["-n", 2, "--seed", 5, "-o", "-"]
    completed = client.post("/complete", json=line | {"n": 2, "seed": 5, "strokes": 2})
    assert completed.json() == cli("complete", "a.ndjson", "--strokes", 2, *how).json()
    generated = client.post("/generate", json={"category": "kitten", "n": 2, "seed": 5})
    assert generated.json() == cli("generate", "cat", *how).json()


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("generate", {"category": "cat", "n": 10**6}, "n: "),
        ("generate", {"category": "cat", "n": 64, "candidates": 64}, "at most 512"),
        ("generate", {"category": "girafe"}, "giraffe"),
        ("recognize", {"drawing": "data/cat.svg"}, "drawing"),
        ("recognize", {"drawing": [[[0, 1, 2, 3], [1]]]}, "as many x as y"),
        ("recognize", {"drawing": [[[0] * 30_000] * 2]}, "20,000 points"),
        ("complete", {"drawing": [[[0], [1]]], "size": -1}, "size"),
        ("search", {"drawing": [[[0], [1]]], "method": "magic"}, "magic"),
        ("search", [1], "JSON object"),
    ],
)
def test_bad_bodies_name_their_cause(client, path, body, cause):
    reply = client.post(f"/{path}", json=body)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]


def test_large_bodies_are_refused_whether_or_not_they_say_their_size(client):
    for content in (bytes(1_100_000), iter([bytes(550_000)] * 2)):
        assert client.post("/recognize", content=content).status_code == 413


def test_only_our_own_names_and_the_allowed_origin_are_let_in(client, house):
    def status(**headers):
        return client.post("/recognize", json=record.to_fields(house), headers=headers).status_code

    assert [status(Host=name) for name in ("localhost:1", "other.example", "192.0.2.1")] == [
        200,
        400,
        400,
    ]
    origins = (SITE, str(client.base_url).rstrip("/"), "https://other.example", "null")
    assert [status(Origin=origin) for origin in origins] == [200, 200, 403, 403]
    asked = client.options(
        "/complete", headers={"Origin": SITE, "Access-Control-Request-Method": "POST"}
    )
    assert asked.headers["access-control-allow-origin"] == SITE


def test_the_pages_load_nothing_from_elsewhere(client):
    assert set(client.get("/openapi.json").json()["paths"]) >= {
        "/recognize",
        "/generate",
        "/complete",
        "/search",
    }
    assert "insist" in client.get("/docs").text
    assert not re.search(r"https?://", client.get("/").text + client.get("/docs").text)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
def test_the_page_shows_guesses_and_a_ghost(client, half_cat, tmp_path, monkeypatch):
    from selenium import webdriver
    from selenium.webdriver.support.wait import WebDriverWait

    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync no-proxy-server window-size=1000,900"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in (
        *flags.split(),
        f"user-data-dir={tmp_path}",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(f"--{flag}")
    ghost_pixels = """const {data} = ink.getImageData(0, 0, 800, 520);
        return data.filter((level, i) => i % 4 == 2 && level > 200).length"""
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        browser.get(str(client.base_url))
        canvas, mouse = (
            browser.find_element("tag name", "canvas"),
            webdriver.ActionChains(browser, 0),
        )
        for first, *rest in sketchrnn.simplify(half_cat).transformed(shift=-130).strokes:
            mouse.move_to_element_with_offset(canvas, *first).click_and_hold()
            for point in rest:
                mouse.move_to_element_with_offset(canvas, *point)
            mouse.release()
        mouse.perform()
        WebDriverWait(browser, 20).until(lambda _: browser.execute_script("return !busy"))
        assert "cat" in browser.find_element("id", "guesses").text
        assert browser.execute_script(ghost_pixels) > 100
        browser.save_screenshot(tmp_path / "page.png")
        browser.find_element("id", "take").click()
        assert browser.execute_script("return strokes.length") > 3

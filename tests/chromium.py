"""The browser that the tests and the benchmarks drive."""

import shutil
from contextlib import contextmanager

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# No name resolves, so a page can reach nothing but the server that a test started.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic"]


class NoBrowser(Exception):
    pass


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        raise NoBrowser("there is no Chromium or Chrome on PATH")
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError as error:
        raise NoBrowser("Playwright is not installed") from error
    expect.set_options(timeout=60_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=[*OFFLINE, "--disable-gpu"])

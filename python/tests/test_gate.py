import _thread
import asyncio
import threading

import pytest
from doorsign import AsyncGate, Gate, Refused

SLOW = {"/robots.txt": "User-agent: *\nDisallow: /x\nCrawl-delay: 100\nSitemap: /map"}


def test_refusals_carry_their_decision(serve):
    site, gate = serve(SLOW), Gate("Foo", max_wait=10)
    assert gate.check(site.origin + "/a").interval == 100
    gate.acquire(site.origin + "/a").report(429, 500)
    for path, cause in [("/x", "disallow-rule"), ("/a", "back-off")]:
        with pytest.raises(Refused) as refused:
            gate.acquire(site.origin + path)
        assert refused.value.decision.cause == cause
    assert site.paths() == ["/robots.txt"]


def test_a_wait_lets_other_threads_run_and_ctrl_c_ends_it(serve):
    site, gate = serve(SLOW), Gate("Foo")
    with gate.acquire(site.origin):
        threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        gate.acquire(site.origin)


def test_asyncio_waits_for_one_host_while_another_goes_on(serve):
    slow, quick, gate = serve(SLOW), serve({}), AsyncGate("Foo", delay=0)

    async def crawl():
        (await gate.acquire(slow.origin)).release()
        waiting = asyncio.create_task(gate.acquire(slow.origin))
        for _ in range(3):
            with await gate.acquire(quick.origin) as permit:
                permit.report(200)
        assert not waiting.done() and not await gate.check(slow.origin + "/x")
        waiting.cancel()

    asyncio.run(crawl())


def test_sitemaps_are_walked(serve):
    index = "<sitemapindex><sitemap><loc>/pages</loc></sitemap></sitemapindex>"
    site = serve({"/sitemap.xml": index, "/pages": "https://a.b/1"})
    assert [page.url for page in Gate("Foo", delay=0).sitemaps(site.origin)] == ["https://a.b/1"]

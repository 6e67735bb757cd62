"""Runs one real crawl, and prints its stats and items as JSON. It follows every link."""

import json
import sys

import scrapy
from scrapy import signals
from scrapy.crawler import CrawlerProcess

starts, settings = json.loads(sys.argv[1])
result = {"noindex": [], "parsed": 0}


class Spider(scrapy.Spider):
    name = "test"

    async def start(self):
        for url in starts:
            yield scrapy.Request(url, meta={"dont_obey_robotstxt": url.endswith("?anyway")})

    def parse(self, response):
        page = response.meta.get("doorsign")
        if page and not page.index:
            result["noindex"].append(response.url)
        yield from response.follow_all(css="a") if response.body else []


def count_parsed(robotparser, request):
    result["parsed"] += 1


process = CrawlerProcess(
    {
        "ADDONS": {"doorsign.scrapy.Addon": 0},
        "USER_AGENT": "ExampleBot/1.0 (+https://example.org/bot)",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "WARNING",
    }
    | settings
)
crawler = process.create_crawler(Spider)
crawler.signals.connect(count_parsed, signals.robots_parsed)
process.crawl(crawler)
process.start()
print(json.dumps(crawler.stats.get_stats() | result, default=str))

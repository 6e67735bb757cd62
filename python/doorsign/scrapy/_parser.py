from __future__ import annotations

from scrapy.crawler import Crawler
from scrapy.robotstxt import RobotParser

from doorsign._policies import Policies


class Parser(RobotParser):
    """For `ROBOTSTXT_PARSER`. It sees only the file, so it cannot pace or heed the status."""

    def __init__(self, robotstxt_body: bytes) -> None:
        self._policies = Policies(robotstxt_body)

    @classmethod
    def from_crawler(cls, crawler: Crawler | None, robotstxt_body: bytes) -> Parser:
        return cls(robotstxt_body)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        return self._policies[user_agent].allows(url)

    def crawl_delay(self, user_agent: str | bytes) -> float | None:
        return self._policies[user_agent].schedule.crawl_delay

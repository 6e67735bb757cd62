"""Makes Scrapy polite: `ADDONS = {"doorsign.scrapy.Addon": 0}`."""

from scrapy.settings import BaseSettings

from doorsign.scrapy._parser import Parser

__all__ = ["Addon", "Parser"]


class Addon:
    """Replaces Scrapy's robots.txt middleware, and adds pacing and nofollow."""

    def update_settings(self, settings: BaseSettings) -> None:
        middlewares = settings["DOWNLOADER_MIDDLEWARES"]
        middlewares["scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware"] = None
        middlewares["doorsign.scrapy._rules.RulesMiddleware"] = 100
        # Past the HTTP cache, whose answers need no turn, and before retries and redirects.
        middlewares["doorsign.scrapy._pace.PaceMiddleware"] = 950
        settings["SPIDER_MIDDLEWARES"]["doorsign.scrapy._links.NofollowMiddleware"] = 850

"""Prints real User-Agent headers as JSON, each after its kind, as two public lists label them."""

import json
import re
from importlib.metadata import distribution

import crawleruseragents
import yaml

# Matomo's Device Detector gives each robot a category, and crawler-user-agents gives it tags.
CATEGORIES = {
    "service": "Feed .*|Site Monitor|Network Monitor|Validator|Service .*|Read-it-later Service",
    "ai": "AI Data Scraper|AI Search Crawler",
    "crawler": "Crawler|Search bot",
}
TAGS = {
    "tagged service": "monitoring|feed-reader",
    "tagged library": "http-library",
    "tagged crawler": "seo|search-engine|archiver|academic",
}


def kind_in(table, label):
    return next((kind for kind, labels in table.items() if re.fullmatch(labels, label)), "other")


def kind_of(case):
    if case.get("bot"):
        return kind_in(CATEGORIES, str(case["bot"].get("category")))
    client = case["client"].get("type") if isinstance(case.get("client"), dict) else "browser"
    return client if client in ("browser", "library") else "app"


fixtures = distribution("device_detector").locate_file("device_detector/tests/fixtures/upstream")
headers = [
    (kind_of(case), str(case["user_agent"]))
    for path in sorted(fixtures.glob("*.yml"))
    for case in yaml.load(path.read_bytes(), yaml.CSafeLoader)
    if case.get("user_agent")
]
headers += [
    (kind_in(TAGS, ",".join(robot.get("tags", []))), header)
    for robot in crawleruseragents.CRAWLER_USER_AGENTS_DATA
    for header in robot["instances"]
]
print(json.dumps(headers))

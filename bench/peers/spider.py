# Scrapy as fast as it goes: no logs, cookies or robots.txt, and links deduplicated before a Request is built.
import scrapy


class Spider(scrapy.Spider):
    name = "bench"
    custom_settings = {
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "COOKIES_ENABLED": False,
        "LOG_ENABLED": False,
        "ROBOTSTXT_OBEY": False,
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, seed):
        self.start_urls = [seed]
        self.seen = {seed}

    def parse(self, response):
        for href in response.xpath("//a/@href").getall():
            url = response.urljoin(href)
            if url not in self.seen:
                self.seen.add(url)
                yield scrapy.Request(url, dont_filter=True)

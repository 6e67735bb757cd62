//! The words by which a client on no list shows what it is.

/// Parts of a header in lower case, divided by `|`. One that ends in `!` and some letters does not
/// count before any of those letters.
#[derive(Debug, Clone, Copy)]
pub struct Words(&'static str);

/// What a crawler calls itself, its job or its software.
pub const CRAWLER: Words = Words(
    "bot!acdefghijklmnopqrtuvwxyz|botify|spider|spyder|crawl|scrape|scrapy|scraping|slurp|nutch|\
     heritrix|httrack|img2dataset|archiver|archiving|indexer|indexing|harvest|grabber|extractor|\
     searchengine|search engine|/search|seo!nsu|backlink|sitemap",
);

/// What a tool says of its job or its maker. These outweigh [`CRAWLER`]: `UptimeRobot` is a monitor,
/// and WordPress sends its own site's address, whatever words are in that.
pub const NO_CRAWLER: Words = Words(concat!(
    // Monitors and validators
    "monitor|uptime|health|status|stats|check|watch|detect|synthetic|valid|verif|testo|-test|",
    "pingbot|pingdom|freshping|isdown|onlineornot|newrelic|datadog|sentry|prtg|yunguance|signal|",
    "badger|wormly|headonly|",
    // Feeds and link previews
    "feed!b|feedbot|rss|podcast|reader|netvibes|preview|unfurl|embed|expand|share|screenshot|",
    "thumbnail|favicon|slack|discord|telegram|mattermost|matrix|keybase|groupme|summaly|",
    // Federated servers
    "fedi|social|mastodon|pleroma|akkoma|misskey|lemmy|peertube|friendica|pixelfed|bluesky|bsky|",
    // A site's own services, and assistants
    "hook|proxy|cron|renovate|dependabot|certbot|encrypt|wordpress|drupal|nextcloud|vercel|",
    "quic.cloud|css|error-page|chatbot|-user|",
    // Phones, names and apps
    "cubot|abbot |talbot |tweetbot",
));

/// What apps, phones and televisions send. They also send a model's or an app's name, which can be
/// any word.
pub const DEVICE: Words = Words(
    "android|andr0id|iphone|ipad|ipod|(ios|watchos|tvos|mobile|cfnetwork|dalvik|alamofire|\
     applecoremedia|exoplayer|stagefright|com.apple.|roku|playstation|nintendo|electron/|hbbtv|\
     smarttv|smart-tv|tizen|webos|web0s|netcast|midp|symbian|netfront|outlook|ms-office|\
     microsoft office",
);

/// What a crawler that poses as a phone adds, and a real phone does not.
pub const CONTACT: Words = Words("http:/|https:/|compatible;");

impl Words {
    /// Each word, and the letters that must not follow it.
    pub fn iter(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.split('|').map(|word| word.split_once('!').unwrap_or((word, "")))
    }

    /// Whether one of them stands in a header that is in lower case.
    pub fn are_in(self, header: &str) -> bool {
        self.iter().any(|(word, not_before)| {
            header.contains(word)
                && header.match_indices(word).any(|(at, _)| {
                    !header[at + word.len()..].starts_with(|next| not_before.contains(next))
                })
        })
    }
}

/// Whether a header in lower case calls itself a crawler.
pub fn say_crawler(header: &str) -> bool {
    CRAWLER.are_in(header)
        && !NO_CRAWLER.are_in(header)
        && (!DEVICE.are_in(header) || CONTACT.are_in(header))
}

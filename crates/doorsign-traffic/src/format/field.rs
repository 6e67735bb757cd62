//! What logs call their fields.

use std::sync::LazyLock;

use foldhash::HashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Address,
    Forwarded,
    Host,
    Date,
    Time,
    /// A path with its query, or a whole URL.
    Target,
    Method,
    /// `GET /a HTTP/1.1`
    RequestLine,
    Path,
    Query,
    Status,
    Bytes,
    Referrer,
    UserAgent,
    // The rest are parts of the bundled layouts, which data/layouts.txt explains.
    KeptUserAgent,
    Leading,
    Extras,
    Captures,
    Number,
    Other,
}

/// Each field's names, in lower case and without punctuation. Where a log has several, the earliest
/// here is used. They are those of nginx, W3C (IIS, Azure, CloudFront), Caddy, Traefik, Cloudflare,
/// Google Cloud, Envoy and the Elastic Common Schema.
const NAMES: [(Field, &str); 14] = [
    (
        Field::Address,
        "clientip remoteaddr remoteip cip clienthost clientaddr clientaddress remoteaddress \
         sourceip sourceaddress downstreamremoteaddress remotehost ipaddress ip client remote",
    ),
    (
        Field::Forwarded,
        "httpxforwardedfor xforwardedfor requestxforwardedfor csxforwardedfor forwardedfor xff \
         proxyaddxforwardedfor httpcfconnectingip cfconnectingip requestcfconnectingip httpxrealip \
         xrealip httptrueclientip",
    ),
    (
        Field::Host,
        "xhostheader clientrequesthost requesthost httphost cshost host vhost virtualhost \
         urldomain authority servername",
    ),
    (Field::Date, "date datelocal"),
    (
        Field::Time,
        "edgestarttimestamp startutc timeiso8601 timelocal timestamp starttime time ts msec \
         datetime timegenerated timestampms startlocal edgeendtimestamp",
    ),
    (
        Field::Target,
        "requesturi clientrequesturi requesturl urloriginal urlfull csuri originalrequesturiwithargs \
         xenvoyoriginalpath xenvoyoriginpath",
    ),
    (Field::Method, "requestmethod clientrequestmethod csmethod httpmethod method verb"),
    (Field::RequestLine, "request requestline"),
    (Field::Path, "csuristem requestpath clientrequestpath urlpath uri url path documenturi"),
    (Field::Query, "csuriquery args querystring query urlquery requestquery"),
    (
        Field::Status,
        "edgeresponsestatus downstreamstatus scstatus status statuscode responsestatus \
         httpstatuscode httpstatus responsecode responsestatuscode",
    ),
    (
        Field::Bytes,
        "edgeresponsebytes downstreamcontentsize scbytes bodybytessent bytessent responsesize \
         responsebytes sentbytes size bytes",
    ),
    (
        Field::Referrer,
        "httpreferer httpreferrer csreferer clientrequestreferer requestreferer referer referrer",
    ),
    (
        Field::UserAgent,
        "httpuseragent csuseragent clientrequestuseragent requestuseragent useragentoriginal \
         useragent agent ua",
    ),
];

impl Field {
    /// How many fields a log can name.
    pub const NAMED: usize = NAMES.len();

    /// The field that a log means by `name`, and how many of its other names are better.
    pub fn named(name: impl Iterator<Item = u8>) -> Option<(Self, usize)> {
        static BY_NAME: LazyLock<HashMap<&[u8], (Field, usize)>> = LazyLock::new(|| {
            let names = NAMES.iter().flat_map(|&(field, names)| {
                names
                    .split(' ')
                    .enumerate()
                    .map(move |(rank, name)| (name.as_bytes(), (field, rank)))
            });
            names.collect()
        });
        let (mut plain, mut length) = ([0; 32], 0);
        for byte in name.filter(u8::is_ascii_alphanumeric) {
            *plain.get_mut(length)? = byte.to_ascii_lowercase();
            length += 1;
        }
        BY_NAME.get(&plain[..length]).copied()
    }
}

/// The best value so far of each field of a log that names them.
#[derive(Default)]
pub(super) struct Named<T>([Option<(usize, T)>; Field::NAMED]);

impl<T> Named<T> {
    pub fn offer(&mut self, (field, rank): (Field, usize), value: T) {
        let best = &mut self.0[field as usize];
        if best.as_ref().is_none_or(|(best, _)| rank < *best) {
            *best = Some((rank, value));
        }
    }

    pub fn into_values(self) -> impl Iterator<Item = (Field, T)> {
        NAMES.iter().zip(self.0).filter_map(|((field, _), best)| Some((*field, best?.1)))
    }
}

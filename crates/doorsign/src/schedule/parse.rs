//! The values of schedule lines, as people write them.

use std::time::Duration;

use super::{RequestRate, ScheduleEntry, Window};
use crate::syntax::Key;

impl ScheduleEntry {
    /// The meaning of a schedule line, or `None` if its value makes no sense.
    pub fn parse(key: Key, value: &[u8]) -> Option<Self> {
        let mut rest = Cursor(std::str::from_utf8(value).ok()?);
        let entry = match key {
            Key::CrawlDelay => Self::Delay(rest.duration(None)?),
            Key::RequestRate => Self::Rate(rest.rate()?),
            Key::VisitTime => Self::Visit(rest.window()?),
            _ => return None,
        };
        rest.is_done().then_some(entry)
    }
}

/// The text that is left to read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let text = self.0.trim_start();
        let taken;
        (taken, self.0) =
            text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()));
        taken
    }

    fn word(&mut self) -> String {
        self.take(|character| character.is_ascii_alphabetic()).to_ascii_lowercase()
    }

    fn is_done(&self) -> bool {
        self.0.trim_start().is_empty()
    }

    /// Digits with a decimal point or comma. No sign, exponent or `inf`.
    fn number(&mut self) -> Option<Option<f64>> {
        let text =
            self.take(|character| character.is_ascii_digit() || matches!(character, '.' | ','));
        match text.split_once(',') {
            _ if text.is_empty() => Some(None),
            // "1,000" is one second or a thousand.
            Some((whole, fraction)) if fraction.len() == 3 && whole != "0" => None,
            _ => text.replace(',', ".").parse().ok().map(Some),
        }
    }

    /// A number of seconds, or of the unit after it. A bare unit counts as `implied` of it.
    fn duration(&mut self, implied: Option<f64>) -> Option<Duration> {
        /// Over a century: longer ones mean the same, and this one cannot overflow a clock.
        const LONGEST: f64 = u32::MAX as f64;

        let number = self.number()?;
        let word = self.word();
        let unit = match word.as_str() {
            "ms" => 0.001,
            "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            _ => return None,
        };
        let number = number.or(implied.filter(|_| !word.is_empty()))?;
        Duration::try_from_secs_f64((number * unit).min(LONGEST)).ok()
    }

    fn rate(&mut self) -> Option<RequestRate> {
        let requests = self
            .take(|character| character.is_ascii_digit())
            .parse()
            .ok()
            .filter(|&count| count > 0)?;
        self.0 = self.0.trim_start().strip_prefix('/')?;
        let period = self.duration(Some(1.0)).filter(|period| !period.is_zero())?;
        let window = if self.is_done() { None } else { Some(self.window()?) };
        Some(RequestRate { requests, period, window })
    }

    fn window(&mut self) -> Option<Window> {
        const MINUTES_A_DAY: u16 = 24 * 60;

        let first = self.minute()? % MINUTES_A_DAY;
        self.take(|character| matches!(character, '-' | '‐' | '‑' | '–' | '—' | '－' | '~'));
        let last = self.minute()?.min(MINUTES_A_DAY - 1);
        matches!(self.word().as_str(), "" | "utc" | "gmt" | "ut" | "z")
            .then_some(Window { first, last })
    }

    /// `HHMM` or `HH:MM`, up to `2400`.
    fn minute(&mut self) -> Option<u16> {
        let text =
            self.take(|character| character.is_ascii_digit() || matches!(character, ':' | '.'));
        let (hours, minutes) = match text.split_once([':', '.']) {
            Some(parts) => parts,
            None => text.split_at_checked(text.len().checked_sub(2)?)?,
        };
        if !(1..=2).contains(&hours.len()) || minutes.len() != 2 {
            return None;
        }
        let (hours, minutes): (u16, u16) = (hours.parse().ok()?, minutes.parse().ok()?);
        (minutes < 60 && (hours < 24 || (hours, minutes) == (24, 0)))
            .then_some(hours * 60 + minutes)
    }
}

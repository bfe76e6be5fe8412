//! A writer's time zone, with the offsets that `java.util.TimeZone` gave that writer.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use combwise_core::{Context, Result, bail};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};

use crate::lock;

/// 2015-01-01 in seconds since 1970. ORC counts from that midnight in the writer's zone.
const ORC_EPOCH: i64 = 1_420_070_400;
/// Java knows no history before 1900, and uses the zone's latest standard offset there.
pub const YEAR_1900: i64 = -2_208_988_800;
/// What was latest for the writer is not recorded. The offset of 2025 suits most files.
const YEAR_2025: i64 = 1_735_689_600;
/// From 2100 every zone follows a yearly rule, which repeats with the calendar every 400 years.
const YEAR_2100: i64 = 4_102_444_800;
const CYCLE: i64 = 146_097 * 86_400;
/// The index has an entry for every 2^22 seconds, or 49 days.
const INDEX_SHIFT: u32 = 22;
const MAX_CACHED_ZONES: usize = 64;

/// Java's three-letter ids, which are not the abbreviations that they look like.
const SHORT_IDS: [(&str, &str); 28] = [
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("EST", "GMT-05:00"),
    ("HST", "GMT-10:00"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("MST", "GMT-07:00"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
];

pub struct Zone {
    /// The instant from which the writer counted, in seconds since 1970.
    pub epoch: i64,
    standard_offset: i64,
    /// From 1900 to 2500: the instant at which each period ends, and its offset.
    periods: Vec<(i64, i64)>,
    /// The period in force at even steps from 1900.
    index: Vec<u16>,
}

impl Zone {
    /// No name means this machine's zone, as in Java ORC.
    pub fn named(name: &str) -> Result<Arc<Self>> {
        static CACHE: Mutex<BTreeMap<String, Arc<Zone>>> = Mutex::new(BTreeMap::new());
        let mut cache = lock(&CACHE);
        if let Some(zone) = cache.get(name) {
            return Ok(zone.clone());
        }
        let zone = Arc::new(Self::new(&find_rules(name)?).context(|| name)?);
        if cache.len() == MAX_CACHED_ZONES {
            cache.clear();
        }
        cache.insert(name.to_owned(), zone.clone());
        Ok(zone)
    }

    fn new(rules: &TimeZone) -> Result<Self, jiff::Error> {
        let offset_at = |second| {
            Timestamp::from_second(second).map(|at| i64::from(rules.to_offset(at).seconds()))
        };
        let (mut periods, mut offset) = (Vec::new(), offset_at(YEAR_1900)?);
        for change in rules.following(Timestamp::from_second(YEAR_1900)?) {
            let instant = change.timestamp().as_second();
            if instant >= YEAR_2100 + CYCLE {
                break;
            }
            periods.push((instant, offset));
            offset = change.offset().seconds().into();
        }
        periods.push((i64::MAX, offset));
        let steps = (YEAR_1900..YEAR_2100 + CYCLE).step_by(1 << INDEX_SHIFT);
        let index = steps.map(|at| periods.partition_point(|&(end, _)| end <= at) as u16).collect();
        Ok(Self {
            epoch: ORC_EPOCH - offset_at(ORC_EPOCH - offset_at(ORC_EPOCH)?)?,
            standard_offset: offset_at(YEAR_2025)?.min(offset_at(YEAR_2025 + 182 * 86_400)?),
            periods,
            index,
        })
    }

    /// The offset, if it never changes.
    pub fn fixed_offset(&self) -> Option<i64> {
        (self.periods.len() == 1).then_some(self.standard_offset)
    }

    /// Seconds ahead of UTC at an instant.
    #[inline]
    pub fn offset(&self, mut instant: i64) -> i64 {
        if instant < YEAR_1900 {
            return self.standard_offset;
        }
        if instant >= YEAR_2100 + CYCLE {
            instant = YEAR_2100 + (instant - YEAR_2100) % CYCLE;
        }
        let mut period = usize::from(self.index[((instant - YEAR_1900) >> INDEX_SHIFT) as usize]);
        // The first step is often needed and cannot be predicted, so it is not a branch.
        period += usize::from(self.periods[period].0 <= instant);
        while self.periods[period].0 <= instant {
            period += 1;
        }
        self.periods[period].1
    }
}

pub fn find_rules(name: &str) -> Result<TimeZone> {
    if name.is_empty() {
        return Ok(TimeZone::try_system().unwrap_or(TimeZone::UTC));
    }
    let id = SHORT_IDS.iter().find(|(short, _)| *short == name).map_or(name, |(_, long)| long);
    match custom_offset(id).map(TimeZone::fixed) {
        Some(fixed) => Ok(fixed),
        None => match TimeZoneDatabase::bundled().get(id) {
            Ok(rules) => Ok(rules),
            Err(_) => bail!("the writer's time zone {name:?} is unknown"),
        },
    }
}

/// Reads Java's custom ids: GMT+08:00, GMT+0800, GMT+8.
fn custom_offset(id: &str) -> Option<Offset> {
    let (sign, digits) = id.strip_prefix("GMT")?.split_at_checked(1)?;
    let sign = ["-", "+"].iter().position(|known| *known == sign)? as i32 * 2 - 1;
    let parts = digits.split(':').map(|part| part.parse::<u16>().ok().map(i32::from));
    let seconds = match parts.collect::<Option<Vec<_>>>()?[..] {
        [hours] if digits.len() <= 2 => hours * 3600,
        [both] => both / 100 * 3600 + both % 100 * 60,
        [hours, minutes] => hours * 3600 + minutes * 60,
        [hours, minutes, seconds] => hours * 3600 + minutes * 60 + seconds,
        _ => return None,
    };
    Offset::from_seconds(sign * seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn custom_ids_are_fixed_offsets() {
        for (id, minutes) in [("GMT+08:00", 480), ("GMT-0330", -210), ("GMT+8", 480), ("GMT", 0)] {
            assert_eq!(Zone::named(id).unwrap().fixed_offset(), Some(minutes * 60), "{id}");
        }
    }

    #[test]
    fn every_short_id_is_known() {
        assert!(SHORT_IDS.iter().all(|(short, _)| Zone::named(short).is_ok()));
    }

    #[test]
    fn an_unknown_zone_is_not_taken_for_utc() {
        for id in ["Mars/Olympus", "GMT+", "GMT+99:00", "GMTé", "../../etc/localtime"] {
            assert!(Zone::named(id).is_err_and(|error| error.to_string().contains(id)), "{id}");
        }
    }

    #[test]
    fn the_offset_changes_at_the_very_second() {
        let zone = Zone::named("PST").unwrap();
        for change in ["2014-03-09T10:00:00Z", "2100-03-14T10:00:00Z", "9999-03-14T10:00:00Z"] {
            let instant = change.parse::<Timestamp>().unwrap().as_second();
            assert_eq!([instant - 1, instant].map(|at| zone.offset(at) / 3600), [-8, -7]);
        }
    }
}

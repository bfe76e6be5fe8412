//! Kinds of personal data, recognised in whole values.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::{Key, between};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Email,
    Phone,
    PaymentCard,
    Iban,
    IpAddress,
    Cpf,
}

const KIND_NAMES: [&str; 6] = ["email", "phone", "payment_card", "iban", "ip_address", "cpf"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Evidence {
    /// The punctuation and any checksum both fit.
    Sure,
    /// It fits, but so do some ids and versions by chance: up to one id in ten passes a checksum.
    Likely,
    /// It has the form of a likely value, but does not fit.
    Unlikely,
}

/// Fewer likely values than this count only if they are most of the column.
const MIN_LIKELY_VALUES: u64 = 5;
const MAX_EMAIL_BYTES: usize = 254;
const MAX_OTHER_BYTES: usize = 45;

/// By kind: the sure rows, the likely rows, and the distinct likely and unlikely values. Values
/// and not rows are weighed, or one placeholder in many rows would hide the real ones.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct PersonalCounts([[u64; 4]; KIND_NAMES.len()]);

impl PersonalCounts {
    #[inline]
    pub fn add(&mut self, value: &[u8], count: u64) {
        let Some((kind, evidence)) = recognise(value) else { return };
        let [sure_rows, likely_rows, likely, unlikely] = &mut self.0[kind as usize];
        match evidence {
            Evidence::Sure => *sure_rows += count,
            Evidence::Likely => (*likely_rows, *likely) = (*likely_rows + count, *likely + 1),
            Evidence::Unlikely => *unlikely += 1,
        }
    }

    /// Card numbers and CPFs are often stored as numbers, where a CPF loses its leading zeros.
    pub fn add_integers<K: Key>(&mut self, run: &[(K, u64)]) {
        const ELEVEN_DIGITS: i128 = 10_i128.pow(11);
        let mut buffer = itoa::Buffer::new();
        for &(key, count) in between(run, 10_i128.pow(9), ELEVEN_DIGITS - 1) {
            self.add(&buffer.format((key.into() + ELEVEN_DIGITS) as u64).as_bytes()[1..], count);
        }
        // The lengths and first digits that cards can have.
        for (digits, first) in
            [(13, 4..5), (14, 3..4), (15, 3..4), (16, 2..7), (19, 4..5), (19, 6..7)]
        {
            let unit = 10_i128.pow(digits - 1);
            for &(key, count) in between(run, first.start * unit, first.end * unit - 1) {
                self.add(buffer.format(key.into() as u64).as_bytes(), count);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0
            .as_flattened_mut()
            .iter_mut()
            .zip(other.parts())
            .for_each(|(ours, theirs)| *ours += theirs);
    }

    pub fn parts(&self) -> impl Iterator<Item = u64> {
        self.0.as_flattened().iter().copied()
    }

    /// The rows of each kind, leaving out checksums that fit no more often than chance explains.
    pub fn matches(&self, rows: u64) -> impl Iterator<Item = (&'static str, u64)> {
        KIND_NAMES.into_iter().zip(self.0).map(
            move |(name, [sure_rows, likely_rows, likely, unlikely])| {
                let are_many =
                    likely >= MIN_LIKELY_VALUES || sure_rows > 0 || likely_rows * 2 > rows;
                (name, sure_rows + if likely > unlikely && are_many { likely_rows } else { 0 })
            },
        )
    }
}

#[inline]
fn recognise(value: &[u8]) -> Option<(Kind, Evidence)> {
    if !(6..=MAX_EMAIL_BYTES).contains(&value.len()) {
        return None;
    }
    if let Some(at) = memchr::memchr(b'@', value) {
        return is_email(&value[..at], &value[at + 1..]).then_some((Kind::Email, Evidence::Sure));
    }
    if value.len() > MAX_OTHER_BYTES {
        return None;
    }
    if let Some(evidence) = ip_address(value) {
        return Some((Kind::IpAddress, evidence));
    }
    if value[0].is_ascii_alphabetic() { iban(value) } else { number(value) }
}

fn is_email(local: &[u8], domain: &[u8]) -> bool {
    // As in icon@2x.png.
    const PICTURES: [&[u8]; 6] = [b"png", b"jpg", b"jpeg", b"gif", b"svg", b"webp"];
    static IN_LOCAL: [bool; 256] = allowed(b".!#$%&'*+/=?^_`{|}~-");
    static IN_DOMAIN: [bool; 256] = allowed(b".-");
    let is_dotted = |part: &[u8], allowed: &[bool; 256]| {
        let mut previous = b'.';
        let mut valid = true;
        for &byte in part {
            valid &= allowed[usize::from(byte)] & ((byte != b'.') | (previous != b'.'));
            previous = byte;
        }
        valid && previous != b'.'
    };
    let top_level = domain.iter().rposition(|&byte| byte == b'.').map(|dot| &domain[dot + 1..]);
    top_level
        .is_some_and(|top| top.len() >= 2 && !top[0].is_ascii_digit() && !PICTURES.contains(&top))
        && is_dotted(local, &IN_LOCAL)
        && is_dotted(domain, &IN_DOMAIN)
}

/// Letters of any script, digits and `signs`.
const fn allowed(signs: &[u8]) -> [bool; 256] {
    let mut table = [true; 256];
    let mut at = 0;
    while at < 128 {
        table[at] = (at as u8).is_ascii_alphanumeric();
        at += 1;
    }
    at = 0;
    while at < signs.len() {
        table[signs[at] as usize] = true;
        at += 1;
    }
    table
}

/// Versions such as 1.2.3.4 are valid addresses too, but their first two parts are small.
fn ip_address(value: &[u8]) -> Option<Evidence> {
    value[..5].iter().any(|byte| matches!(byte, b'.' | b':')).then_some(())?;
    Some(match str::from_utf8(value).ok()?.parse().ok()? {
        IpAddr::V4(address) if address.is_private() => Evidence::Likely,
        IpAddr::V4(address) if address.octets()[..2].iter().all(|&part| part < 32) => {
            Evidence::Unlikely
        }
        IpAddr::V4(_) => Evidence::Likely,
        IpAddr::V6(_) => Evidence::Sure,
    })
}

fn iban(value: &[u8]) -> Option<(Kind, Evidence)> {
    let (head, account) = value.split_at(4);
    let starts_right =
        head[..2].iter().all(u8::is_ascii_alphabetic) && head[2..].iter().all(u8::is_ascii_digit);
    if !starts_right {
        return None;
    }
    let (mut length, mut remainder) = (0, 0);
    for &byte in account.iter().chain(head).filter(|&&byte| byte != b' ') {
        let digit = char::from(byte).to_digit(36)?;
        remainder = (remainder * if digit < 10 { 10 } else { 100 } + digit) % 97;
        length += 1;
    }
    (15..=34).contains(&length).then_some(())?;
    Some((Kind::Iban, evidence(remainder == 1, length == value.len())?))
}

/// Digits with the punctuation of a card number, a CPF or a telephone number.
fn number(value: &[u8]) -> Option<(Kind, Evidence)> {
    let (mut digits, mut shape, mut length) = ([0; MAX_OTHER_BYTES], [0; MAX_OTHER_BYTES], 0);
    for (&byte, symbol) in value.iter().zip(&mut shape) {
        *symbol = match byte {
            b'0'..=b'9' => {
                digits[length] = byte - b'0';
                length += 1;
                b'9'
            }
            b' ' | b'-' | b'.' | b'/' | b'(' | b')' | b'+' => byte,
            _ => return None,
        };
    }
    let (digits, shape) = (&digits[..length], &shape[..value.len()]);
    let bare = length == value.len();
    if (bare && length == 11) || matches!(shape, b"999.999.999-99" | b"999999999-99") {
        Some((Kind::Cpf, evidence(is_cpf(digits), bare)?))
    } else if has_card_prefix(digits) && (bare || is_grouped_as_card(shape)) {
        Some((Kind::PaymentCard, evidence(passes_luhn(digits), bare)?))
    } else {
        (!bare && is_phone(shape, digits)).then_some((Kind::Phone, Evidence::Sure))
    }
}

fn evidence(checksum_fits: bool, bare: bool) -> Option<Evidence> {
    match (checksum_fits, bare) {
        (true, false) => Some(Evidence::Sure),
        (true, true) => Some(Evidence::Likely),
        (false, true) => Some(Evidence::Unlikely),
        (false, false) => None,
    }
}

fn is_cpf(digits: &[u8]) -> bool {
    let fits = |length: usize| {
        let weighted = digits[..length]
            .iter()
            .rev()
            .zip(2..)
            .map(|(&digit, weight)| u32::from(digit) * weight);
        weighted.sum::<u32>() * 10 % 11 % 10 == u32::from(digits[length])
    };
    fits(9) && fits(10) && digits.iter().any(|&digit| digit != digits[0])
}

fn has_card_prefix(digits: &[u8]) -> bool {
    matches!(
        (digits, digits.len()),
        ([4, ..], 13 | 16 | 19)
            | ([5, ..] | [2, 2..=7, ..] | [3, 5, ..], 16)
            | ([6, ..], 16..=19)
            | ([3, 4 | 7, ..], 15)
            | ([3, 0 | 6 | 8 | 9, ..], 14 | 16)
    )
}

fn is_grouped_as_card(shape: &[u8]) -> bool {
    matches!(shape, [b'9', b'9', b'9', b'9', gap @ (b' ' | b'-'), rest @ ..]
        if rest.iter().all(|symbol| *symbol == b'9' || symbol == gap))
}

fn passes_luhn(digits: &[u8]) -> bool {
    const DOUBLED: [u8; 10] = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
    let term =
        |(at, &digit): (usize, &u8)| if at % 2 == 1 { DOUBLED[usize::from(digit)] } else { digit };
    digits.iter().rev().enumerate().map(term).sum::<u8>() % 10 == 0
}

/// Needs a sign of a telephone number, because plain digits could be any id.
fn is_phone(shape: &[u8], digits: &[u8]) -> bool {
    let count = |symbol: u8| shape.iter().filter(|&&other| other == symbol).count();
    let is_well_formed = shape.ends_with(b"99")
        && count(b'(') <= 1
        && count(b'(') == count(b')')
        && count(b'+') == usize::from(shape[0] == b'+');
    // One dot makes a decimal, such as a latitude.
    if !is_well_formed || count(b'.') == 1 {
        return false;
    }
    let groups =
        shape.split(|&symbol| symbol != b'9').map(<[u8]>::len).filter(|&length| length > 0);
    // The lengths of the groups, as the digits of one number.
    let layout = groups
        .fold(0_usize, |layout, length| layout.saturating_mul(10).saturating_add(length.min(9)));
    match (digits, layout) {
        _ if shape[0] == b'+' => (8..=15).contains(&digits.len()) && digits[0] != 0,
        _ if count(b'(') == 1 => (9..=12).contains(&digits.len()),
        // North America and Brazil.
        (_, 334 | 244 | 254) | ([1, ..], 1334) => true,
        // A trunk prefix, then an area code of 2 to 5 digits.
        ([0, 1..=9, ..], _) => {
            (10..=12).contains(&digits.len())
                && shape.iter().position(|&symbol| symbol != b'9').is_some_and(|at| at <= 5)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(values: &[&str]) -> Vec<(&'static str, u64)> {
        let mut counts = PersonalCounts::default();
        values.iter().for_each(|value| counts.add(value.as_bytes(), 1));
        counts.matches(values.len() as u64).filter(|&(_, rows)| rows > 0).collect()
    }

    #[test]
    fn each_kind_is_recognised() {
        for (kind, values) in [
            ("email", &["a.b+c@example.org", "joão@exemplo.com.br"][..]),
            (
                "phone",
                &[
                    "+44 20 7946 0958",
                    "+15555550100",
                    "(11) 91234-5678",
                    "555-555-0100",
                    "020 7946 0958",
                    "1 (555) 555-0100",
                    "555 555-0100",
                    "11-91002-9043",
                    "090-1001-6259",
                    "06.10.12.33.48",
                    "030/1000156",
                ],
            ),
            ("payment_card", &["4111111111111111", "5555 5555 5555 4444", "3782-822463-10005"]),
            ("iban", &["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"]),
            ("ip_address", &["192.0.2.1", "2001:db8::1"]),
            ("cpf", &["529.982.247-25", "52998224725", "529982247-25"]),
        ] {
            assert_eq!(found(values), [(kind, values.len() as u64)]);
        }
    }

    #[test]
    fn look_alikes_are_not() {
        for value in [
            "write to a@example.org",
            "a@localhost",
            "a..b@example.org",
            "pkg@1.20",
            "2024-01-15",
            "+51.5073509",
            "4111 1111 1111 1112",
            "GB82 WEST 1234 5698 7654 33",
            "999.1.1.1",
            "12:30:45",
            "111.111.111-11",
            "529.982.247-26",
            "SCN-125",
            "1234567890",
            "12345-6789",
            "(1) ((2",
            "icon@2x.png",
            "1.2.3.4",
            "01/02/2024",
            "01310-100",
        ] {
            assert_eq!(found(&[value]), [], "{value}");
        }
    }

    #[test]
    fn checksums_that_fit_by_chance_do_not_count() {
        let ids: Vec<String> =
            (0..1000).map(|n| (4_000_000_000_000_000_u64 + n).to_string()).collect();
        assert_eq!(found(&ids.iter().map(String::as_str).collect::<Vec<_>>()), []);
    }

    #[test]
    fn a_placeholder_in_most_rows_does_not_hide_the_real_values() {
        let mut counts = PersonalCounts::default();
        counts.add(b"00000000000", 600);
        ["52998224725", "11144477735", "12345678909", "39053344705", "98765432100"]
            .iter()
            .for_each(|cpf| counts.add(cpf.as_bytes(), 80));
        assert_eq!(counts.matches(1000).last(), Some(("cpf", 400)));
    }

    #[test]
    fn numbers_are_recognised_without_their_leading_zero() {
        let mut counts = PersonalCounts::default();
        counts.add_integers(&[(1_234_567_890_i64, 6), (4_222_222_222_222, 7)]);
        let found: Vec<_> = counts.matches(10).filter(|&(_, rows)| rows > 0).collect();
        assert_eq!(found, [("payment_card", 7), ("cpf", 6)]);
    }
}

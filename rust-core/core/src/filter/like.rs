//! Hive's LIKE.

use memchr::memmem::Finder;

use super::ranges::{Discrete, Ranges};

/// The stretches between the `%`s. The first starts the text and the last ends it.
#[derive(Debug, Clone)]
pub(super) struct Pattern(Vec<Vec<Piece>>);

#[derive(Debug, Clone)]
enum Piece {
    Text(Box<Finder<'static>>),
    AnyCharacter,
}

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        let (mut stretches, mut pieces, mut text) = (Vec::new(), Vec::new(), String::new());
        let mut characters = pattern.chars().chain(['%']).enumerate().peekable();
        let last = pattern.chars().count();
        while let Some((_, character)) = characters.next() {
            let escaped = characters
                .next_if(|&(at, next)| character == '\\' && at < last && matches!(next, '%' | '_'));
            if !matches!(character, '%' | '_') {
                text.push(escaped.map_or(character, |(_, wildcard)| wildcard));
                continue;
            }
            if !text.is_empty() {
                pieces.push(Piece::Text(Box::new(Finder::new(&text).into_owned())));
                text.clear();
            }
            match character {
                '_' => pieces.push(Piece::AnyCharacter),
                _ => stretches.push(std::mem::take(&mut pieces)),
            }
        }
        Self(stretches)
    }

    /// The range in which all matches lie, and whether all of it matches.
    pub fn range(&self) -> (Ranges<Vec<u8>>, bool) {
        let (prefix, is_plain) = match &self.0[0][..] {
            [Piece::Text(text), rest @ ..] => (text.needle().to_vec(), rest.is_empty()),
            other => (Vec::new(), other.is_empty()),
        };
        let end = match prefix.split_last() {
            _ if is_plain && self.0.len() == 1 => Some(prefix.next()),
            // No byte of UTF-8 is 255.
            last => last.map(|(last, start)| [start, &[last + 1]].concat()),
        };
        (Ranges::new([(prefix, end)]), is_plain && self.0[1..].iter().all(Vec::is_empty))
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        let Some(rest) = strip_start(&self.0[0], text) else { return false };
        let Some((last, middle)) = self.0[1..].split_last() else { return rest.is_empty() };
        let between = strip_end(last, rest);
        between
            .and_then(|rest| middle.iter().try_fold(rest, |rest, next| find(next, rest)))
            .is_some()
    }
}

fn starts_character(byte: &u8) -> bool {
    byte & 0xC0 != 0x80
}

fn strip_start<'a>(pieces: &[Piece], text: &'a [u8]) -> Option<&'a [u8]> {
    pieces.iter().try_fold(text, |text, piece| match piece {
        Piece::Text(wanted) => text.strip_prefix(wanted.needle()),
        Piece::AnyCharacter => {
            let rest = text.get(1..)?;
            Some(&rest[rest.iter().position(starts_character).unwrap_or(rest.len())..])
        }
    })
}

fn strip_end<'a>(pieces: &[Piece], text: &'a [u8]) -> Option<&'a [u8]> {
    pieces.iter().try_rfold(text, |text, piece| match piece {
        Piece::Text(wanted) => text.strip_suffix(wanted.needle()),
        Piece::AnyCharacter => (!text.is_empty())
            .then(|| &text[..text.iter().rposition(starts_character).unwrap_or(0)]),
    })
}

/// What follows the first match of `pieces`.
fn find<'a>(pieces: &[Piece], text: &'a [u8]) -> Option<&'a [u8]> {
    let leading = pieces.iter().take_while(|piece| matches!(piece, Piece::AnyCharacter)).count();
    let (mut text, pieces) = (strip_start(&pieces[..leading], text)?, &pieces[leading..]);
    let Some(Piece::Text(first)) = pieces.first() else { return Some(text) };
    loop {
        text = &text[first.find(text)?..];
        match strip_start(pieces, text) {
            None => text = &text[1..],
            found => return found,
        }
    }
}

//! The shapes of text values: `AB-1234` has the shape `AA-9999`.

use crate::summary::TextCounts;

/// Longer values are prose, whose shapes say nothing.
const MAX_SHAPED_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Shaper {
    shapes: TextCounts,
    /// Neighbours often share a shape, so it is counted here until it changes.
    current: Vec<u8>,
    current_rows: u64,
    next: Vec<u8>,
}

impl Shaper {
    #[inline]
    pub fn add(&mut self, value: &[u8], count: u64) {
        if value.is_empty() || value.len() > MAX_SHAPED_BYTES {
            return;
        }
        self.next.clear();
        if value.is_ascii() {
            self.next.extend(value.iter().map(|&byte| ascii_symbol(byte)));
        } else {
            self.next.extend(
                String::from_utf8_lossy(value).chars().map(symbol).collect::<String>().bytes(),
            );
        }
        if self.next != self.current {
            self.flush();
            std::mem::swap(&mut self.current, &mut self.next);
        }
        self.current_rows += count;
    }

    fn flush(&mut self) {
        if self.current_rows > 0 {
            self.shapes.add(&self.current, std::mem::take(&mut self.current_rows));
        }
    }

    pub fn finish(mut self) -> TextCounts {
        self.flush();
        self.shapes
    }
}

/// Arithmetic in place of branches, so that the loop over a value is vectorised.
#[inline]
fn ascii_symbol(byte: u8) -> u8 {
    let above = |first: u8, symbols: u8| {
        let distance = byte.wrapping_sub(first);
        distance * u8::from(distance < symbols)
    };
    byte - above(b'A', 26) - above(b'a', 26) - above(b'0', 10) + 9 * u8::from(byte.is_ascii_digit())
}

fn symbol(character: char) -> char {
    match character {
        _ if character.is_uppercase() => 'A',
        _ if character.is_alphabetic() => 'a',
        _ if character.is_numeric() => '9',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_agrees_with_the_general_one() {
        (0..128).for_each(|byte| assert_eq!(char::from(ascii_symbol(byte)), symbol(byte.into())));
    }
}

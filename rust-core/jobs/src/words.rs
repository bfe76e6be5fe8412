//! Figures and values as people read them.

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "1 row", "2,000 rows".
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Never rounds to 0% or 100%, which would hide the few rows that differ.
pub fn percent(share: f64) -> String {
    match share {
        0.0 => "0%".to_owned(),
        1.0 => "100%".to_owned(),
        ..0.001 => "<0.1%".to_owned(),
        0.9995.. => ">99.9%".to_owned(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

/// About six significant digits.
pub fn figure(number: f64) -> String {
    if number != 0.0 && !(1e-4..1e15).contains(&number.abs()) {
        return format!("{number:.4e}");
    }
    let decimals = (5.0 - number.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{number:.decimals$}");
    if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// At most `limit` characters, the last of them an ellipsis if some are left out.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit - 1).chain(['…']).collect()
}

/// In quotes, so that spaces at its ends show.
pub fn quoted(value: &str) -> String {
    format!("\"{}\"", shortened(value, 40))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well() {
        assert_eq!([0, 999, 1_234_567].map(count), ["0", "999", "1,234,567"]);
        assert_eq!(
            [0.0, 1e-9, 0.125, 0.99999, 1.0].map(percent),
            ["0%", "<0.1%", "12.5%", ">99.9%", "100%"]
        );
        assert_eq!(
            [0.0, 2.5, -1.0 / 3.0, 1_234_500.4, 1e300].map(figure),
            ["0", "2.5", "-0.333333", "1234500", "1.0000e300"]
        );
    }
}

//! Numbers in the units that people read.

/// Three significant digits.
pub fn time(ns: u64) -> String {
    let (scale, unit) = match ns {
        0..1000 => return format!("{ns} ns"),
        1000..999_500 => (1e3, "us"),
        999_500..999_500_000 => (1e6, "ms"),
        _ => (1e9, "s"),
    };
    let value = ns as f64 / scale;
    let decimals = [9.995, 99.95].iter().filter(|limit| value < **limit).count();
    format!("{value:.decimals$} {unit}")
}

pub fn bytes(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "1 call", "2,000 calls", "3 processes".
pub fn counted(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_round_into_the_next_unit() {
        let shown = [999, 1000, 9_996, 999_499, 999_500, 61_000_000_000].map(time);
        assert_eq!(shown, ["999 ns", "1.00 us", "10.0 us", "999 us", "1.00 ms", "61.0 s"]);
    }

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        assert_eq!(
            [counted(1, "call"), counted(1_234_567, "process")],
            ["1 call", "1,234,567 processes"]
        );
    }
}

//! Numbers with units, as people type them: "50us", "50 µs", "0.05ms", "10 %", "1.5 GiB".

use std::str::FromStr;

#[derive(Clone, Debug)]
pub struct Quantity {
    typed: String,
    number: f64,
    /// In lower case, with `u` for micro.
    unit: String,
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Quantity, String> {
        let typed = text.trim();
        let unit_start = (typed.rfind(|c: char| c.is_ascii_digit())).map_or(0, |last| last + 1);
        let (number, unit) = typed.split_at(unit_start);
        if number.contains(',') {
            return Err(format!(
                "the comma in `{typed}` is ambiguous; write decimals with a point, and no thousands separator"
            ));
        }
        let number = number.replace('_', "").parse::<f64>().ok();
        Ok(Quantity {
            number: number
                .filter(|number| number.is_finite() && *number >= 0.0)
                .ok_or_else(|| format!("`{typed}` does not start with one number, zero or more"))?,
            unit: unit.trim().to_lowercase().replace(['µ', 'μ'], "u"),
            typed: typed.into(),
        })
    }
}

impl Quantity {
    pub fn duration_ns(&self) -> Result<u64, String> {
        let scale = match self.unit.strip_suffix('s').unwrap_or(&self.unit) {
            _ if self.unit == "s" => 1e9,
            _ if self.unit == "ms" => 1e6,
            _ if self.unit == "us" => 1e3,
            _ if self.unit == "ns" => 1.0,
            "nsec" | "nanosecond" => 1.0,
            "usec" | "microsecond" => 1e3,
            "msec" | "millisecond" => 1e6,
            "sec" | "second" => 1e9,
            "min" | "minute" => 60e9,
            _ => return Err(self.needs("a unit of time: ns, us, ms, s or min", "us")),
        };
        Ok((self.number * scale).round() as u64)
    }

    pub fn bytes(&self) -> Result<u64, String> {
        let unit = self.unit.replace("bytes", "b").replace("byte", "b");
        match format!("1 {unit}").parse::<bytesize::ByteSize>() {
            Ok(scale) if !unit.is_empty() => Ok((self.number * scale.0 as f64).round() as u64),
            _ => Err(self.needs("a unit of size: B, kB, MB, GB, KiB, MiB or GiB", " MB")),
        }
    }

    /// "10%" is 0.1.
    pub fn fraction(&self) -> Result<f64, String> {
        match self.unit.as_str() {
            "%" | "percent" => Ok(self.number / 100.0),
            _ => Err(self.needs("a percent sign", "%")),
        }
    }

    pub fn count(&self) -> Result<u64, String> {
        (self.unit.is_empty() && self.number.fract() == 0.0)
            .then_some(self.number as u64)
            .ok_or_else(|| format!("`{}` should be a whole number with no unit", self.typed))
    }

    pub fn unit(&self) -> &str {
        &self.unit
    }

    pub fn number(&self) -> f64 {
        self.number
    }

    fn needs(&self, what: &str, unit: &str) -> String {
        let (typed, number) = (&self.typed, self.number);
        format!("`{typed}` needs {what}, as in \"{number}{unit}\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn units_are_read_in_any_case_and_spacing() {
        for text in ["50us", "50 µs", "50\u{a0}μs", ".05 MS", "5e4ns", "50_000 nsecs"] {
            assert_eq!(of(text).duration_ns(), Ok(50_000), "{text}");
        }
        for text in ["1.5KiB", "1536 bytes", "1.536 kb"] {
            assert_eq!(of(text).bytes(), Ok(1536), "{text}");
        }
        assert_eq!(of("+10 %").fraction(), Ok(0.1));
        assert_eq!(of("1_000").count(), Ok(1000));
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for text in ["1,500 us", "-1us", "fast", "1s 5ms", "1e999s"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
        assert!(of("5m").duration_ns().is_err());
        assert!(of("100").bytes().is_err());
        assert!(of("0.1").fraction().is_err());
        assert!(of("1.5").count().is_err());
    }
}

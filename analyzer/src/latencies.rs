//! A distribution of durations: exact while it is small, an HDR histogram after that.

use hdrhistogram::Histogram;
use serde::Serialize;

/// A histogram takes some 30 kB, and a trace can name 100,000 kernels.
const MAX_EXACT: usize = 1024;
/// Percentiles are within 1%.
const SIGNIFICANT_DIGITS: u8 = 2;

#[derive(Clone, Debug, Default)]
pub struct Latencies {
    exact: Vec<u64>,
    histogram: Option<Box<Histogram<u64>>>,
    total_ns: u64,
    max_ns: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Distribution {
    pub total_ns: u64,
    pub p50_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
}

impl Latencies {
    #[inline]
    pub fn record(&mut self, duration_ns: u64) {
        self.total_ns = self.total_ns.saturating_add(duration_ns);
        self.max_ns = self.max_ns.max(duration_ns);
        self.count_in(duration_ns);
    }

    #[inline]
    fn count_in(&mut self, duration_ns: u64) {
        match &mut self.histogram {
            // It grows as needed, and durations are far below its ceiling.
            Some(histogram) => drop(histogram.record(duration_ns)),
            None if self.exact.len() < MAX_EXACT => self.exact.push(duration_ns),
            None => {
                self.histogram = Histogram::new(SIGNIFICANT_DIGITS).ok().map(Box::new);
                std::mem::take(&mut self.exact)
                    .into_iter()
                    .chain([duration_ns])
                    .for_each(|duration_ns| self.count_in(duration_ns));
            }
        }
    }

    pub fn merge(&mut self, mut other: Latencies) {
        if self.histogram.is_none() {
            std::mem::swap(self, &mut other);
        }
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
        self.max_ns = self.max_ns.max(other.max_ns);
        if let (Some(histogram), Some(more)) = (&mut self.histogram, other.histogram) {
            let _ = histogram.add(*more);
        }
        other
            .exact
            .into_iter()
            .for_each(|duration_ns| self.count_in(duration_ns));
    }

    pub fn count(&self) -> u64 {
        self.histogram
            .as_ref()
            .map_or(self.exact.len() as u64, |histogram| histogram.len())
    }

    /// The smallest duration that at least this share of all are at or below.
    pub fn quantile(&self, share: f64) -> u64 {
        if let Some(histogram) = &self.histogram {
            return histogram
                .median_equivalent(histogram.value_at_quantile(share))
                .min(self.max_ns);
        }
        let rank =
            ((share * self.exact.len() as f64).ceil() as usize).clamp(1, self.exact.len().max(1));
        if self.exact.is_empty() {
            0
        } else {
            *self.exact.clone().select_nth_unstable(rank - 1).1
        }
    }

    pub fn distribution(&self) -> Distribution {
        Distribution {
            total_ns: self.total_ns,
            p50_ns: self.quantile(0.5),
            p99_ns: self.quantile(0.99),
            max_ns: self.max_ns,
        }
    }
}

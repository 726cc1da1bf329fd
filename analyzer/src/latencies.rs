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

    pub(crate) fn record_batch(&mut self, batch: &Batch) {
        self.total_ns = self.total_ns.saturating_add(batch.total_ns);
        self.max_ns = self.max_ns.max(batch.max_ns);
        batch.values.iter().for_each(|duration_ns| self.count_in(*duration_ns));
        for &(duration_ns, count) in &batch.runs {
            self.count_many(duration_ns, count.into());
        }
    }

    #[inline]
    fn count_in(&mut self, duration_ns: u64) {
        if self.histogram.is_none() && self.exact.len() < MAX_EXACT {
            self.exact.push(duration_ns);
        } else {
            self.count_many(duration_ns, 1);
        }
    }

    #[inline]
    fn count_many(&mut self, duration_ns: u64, count: u64) {
        let histogram = self.histogram.get_or_insert_with(|| {
            let mut histogram = Histogram::new(SIGNIFICANT_DIGITS).expect("two digits are allowed");
            for exact_ns in std::mem::take(&mut self.exact) {
                let _ = histogram.record(exact_ns);
            }
            Box::new(histogram)
        });
        // It grows as needed, and durations are far below its ceiling.
        let _ = histogram.record_n(duration_ns, count);
    }

    pub fn total_ns(&self) -> u64 {
        self.total_ns
    }

    /// Each duration, to within 1%, with how often it occurred.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let binned = self.histogram.iter().flat_map(|histogram| histogram.iter_recorded());
        let binned =
            binned.map(|bin| (bin.value_iterated_to().min(self.max_ns), bin.count_at_value()));
        self.exact.iter().map(|duration_ns| (*duration_ns, 1)).chain(binned)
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
        other.exact.into_iter().for_each(|duration_ns| self.count_in(duration_ns));
    }

    pub fn count(&self) -> u64 {
        self.histogram.as_ref().map_or(self.exact.len() as u64, |histogram| histogram.len())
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
        if self.exact.is_empty() { 0 } else { *self.exact.clone().select_nth_unstable(rank - 1).1 }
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

/// Durations on their way into several [`Latencies`]. Many are first counted in a flat array with
/// the histogram's own precision, which is several times as fast as recording each.
#[derive(Default)]
pub struct Batch {
    values: Vec<u64>,
    runs: Vec<(u64, u32)>,
    count: u64,
    total_ns: u64,
    max_ns: u64,
}

impl Batch {
    /// What `SIGNIFICANT_DIGITS` comes to, after a number's leading one.
    const PRECISION_BITS: u32 = 7;

    pub fn clear(&mut self) {
        self.values.clear();
        // Buffers pass from one origin to another, and would all grow to a whole chunk.
        self.values.shrink_to(2 * self.count as usize);
        self.runs.clear();
        self.max_ns = 0;
    }

    /// Returns the index of the one that is now the longest, if that is among these.
    #[inline(always)]
    pub fn extend(&mut self, durations: impl Iterator<Item = u64> + Clone) -> Option<usize> {
        let (mut longest, mut max_ns) = (self.values.is_empty().then_some(0), self.max_ns);
        for (index, duration_ns) in durations.clone().enumerate() {
            if duration_ns > max_ns {
                std::hint::cold_path();
                (longest, max_ns) = (Some(index), duration_ns);
                self.max_ns = max_ns;
            }
        }
        self.values.extend(durations);
        longest
    }

    pub fn close(&mut self) {
        self.count = self.values.len() as u64;
        let total_ns: u128 = self.values.iter().map(|value| u128::from(*value)).sum();
        self.total_ns = total_ns.try_into().unwrap_or(u64::MAX);
        if self.values.len() <= MAX_EXACT {
            return;
        }
        let bin = |value: u64| {
            let dropped = (value | 1 << Self::PRECISION_BITS).ilog2() - Self::PRECISION_BITS;
            ((u64::from(dropped) << Self::PRECISION_BITS) + (value >> dropped)) as usize
        };
        let mut bins = vec![0u32; bin(self.max_ns) + 1];
        self.values.drain(..).for_each(|value| bins[bin(value)] += 1);
        for (bin, count) in (0u64..).zip(bins).filter(|(_, count)| *count > 0) {
            let dropped = (bin >> Self::PRECISION_BITS).saturating_sub(1);
            self.runs.push(((bin - (dropped << Self::PRECISION_BITS)) << dropped, count));
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn total_ns(&self) -> u64 {
        self.total_ns
    }

    pub fn max_ns(&self) -> u64 {
        self.max_ns
    }
}

//! Estimates a difference between two sets of runs, and how far noise could have moved it.

use distrs::StudentsT;

/// The chance, at one look and over everything compared, that noise alone passes for a change.
const FALSE_ALARM: f64 = 0.001;
/// The chance, at one look, that the true change lies above the interval. A pass needs every
/// upper bound to hold, so this one is not divided among them.
const MISS: f64 = 0.005;
/// A detectable change is missed this often.
const UNDETECTED: f64 = 0.05;
/// Of pairs, at each end: a run that a neighbour disturbed is an outlier, not evidence.
const TRIMMED: f64 = 0.2;
/// Runs that agree by luck must not make an interval narrower than a histogram's bin.
const LEAST_DEVIATION: f64 = 0.01;
/// Two or three runs hardly show their own spread. The allowance vouches for the rest.
const BORROWED_FREEDOM: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub difference: f64,
    pub error: f64,
    freedom: f64,
    /// Uncertainty that the runs cannot show.
    allowance: f64,
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

fn squares(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

/// The mean of the middle, and all the values with the outer ones moved in to its ends.
pub fn trim(mut values: Vec<f64>) -> (f64, Vec<f64>) {
    values.sort_by(f64::total_cmp);
    let cut = (values.len() as f64 * TRIMMED) as usize;
    let middle = &values[cut..values.len() - cut];
    let pulled_in = |value: &f64| value.max(middle[0]).min(middle[middle.len() - 1]);
    (mean(middle), values.iter().map(pulled_in).collect())
}

impl Estimate {
    /// Yuen's trimmed mean of at least two differences.
    pub fn paired(differences: Vec<f64>) -> Estimate {
        let pairs = differences.len() as f64;
        let kept = pairs - 2.0 * (pairs * TRIMMED).floor();
        let (difference, winsorized) = trim(differences);
        let variance = squares(&winsorized) / (kept * (kept - 1.0));
        Estimate {
            difference,
            error: variance.max(LEAST_DEVIATION.powi(2) / pairs).sqrt(),
            freedom: kept - 1.0,
            allowance: 0.0,
        }
    }

    /// Student's difference of means. Either side may be a single run.
    pub fn apart(old: &[f64], new: &[f64], allowance: f64) -> Estimate {
        let (olds, news) = (old.len() as f64, new.len() as f64);
        let freedom = olds + news - 2.0;
        let variance = (squares(old) + squares(new)) / freedom.max(1.0);
        Estimate {
            difference: mean(new) - mean(old),
            error: (variance * (1.0 / olds + 1.0 / news)).sqrt(),
            freedom: freedom + BORROWED_FREEDOM,
            allowance,
        }
    }

    fn exceeded(&self, chance: f64) -> f64 {
        -StudentsT::ppf(chance, self.freedom) * self.error
    }

    /// How far from zero a difference must be, when this many are looked at.
    pub fn margin(&self, compared: usize) -> f64 {
        self.exceeded(FALSE_ALARM / compared as f64).hypot(self.allowance)
    }

    pub fn interval(&self, compared: usize) -> [f64; 2] {
        let above = self.exceeded(MISS).hypot(self.allowance);
        [self.difference - self.margin(compared), self.difference + above]
    }

    /// The true difference whose estimate nearly always exceeds `bar`.
    pub fn detectable(&self, bar: f64) -> f64 {
        bar + self.exceeded(UNDETECTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlying_pair_moves_neither_the_estimate_nor_its_error() {
        // By hand: the middle three average 3; winsorized, the squares sum to 4; 4 / (3 × 2).
        for outlier in [5.0, 5000.0] {
            let estimate = Estimate::paired(vec![3.0, outlier, 1.0, 2.0, 4.0]);
            assert_eq!((estimate.difference, estimate.freedom), (3.0, 2.0));
            assert!((estimate.error - (4.0f64 / 6.0).sqrt()).abs() < 1e-12);
        }
    }

    #[test]
    fn margins_follow_the_tables_of_students_t() {
        let estimate = Estimate { difference: 0.0, error: 1.0, freedom: 10.0, allowance: 0.0 };
        let [low, high] = estimate.interval(1);
        assert!((low + 4.144).abs() < 0.001 && (high - 3.169).abs() < 0.001);
        assert!((estimate.margin(2) - 4.587).abs() < 0.001);
    }
}

//! The mean, deviation and trend of each signal over a window, at constant cost for each reading.
//!
//! The sums are of integers, so taking a reading out undoes putting it in exactly. A wild reading
//! leaves no trace, and sums that have run for a year equal those made afresh from the raw window.

use std::collections::VecDeque;
use std::num::Wrapping;
use std::sync::Arc;
use std::time::Duration;

use super::Signals;
use crate::{Reading, Window};

/// Steps in one scale unit. The furthest signal still fits an `i32`.
const STEPS: f32 = 65_536.0;
const GAP: i32 = i32::MIN;

#[derive(Debug)]
pub(crate) struct Summary {
    /// Of the signals that were summed.
    pub fingerprint: u64,
    /// The mean, deviation and trend of each signal, or NaN where there are too few readings.
    pub moments: Vec<[f32; 3]>,
}

/// Positions grow without end, so their sums wrap. The differences taken of them are small.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: i64,
    x: i64,
    xx: i128,
    t: Wrapping<i64>,
    tt: Wrapping<i64>,
    tx: Wrapping<i64>,
}

impl Sums {
    fn change(&mut self, sign: i64, t: Wrapping<i64>, x: i64) {
        self.count += sign;
        self.x += sign * x;
        self.xx += i128::from(sign * x * x);
        self.t += Wrapping(sign) * t;
        self.tt += Wrapping(sign) * t * t;
        self.tx += Wrapping(sign * x) * t;
    }

    fn moments(&self) -> [f32; 3] {
        let (count, n) = (self.count as f64, Wrapping(self.count));
        let mean = self.x as f64 / count;
        if self.count < 2 {
            return [mean as f32 / STEPS, f32::NAN, f32::NAN];
        }
        let scatter = i128::from(self.count) * self.xx - i128::from(self.x).pow(2);
        let rise = n * self.tx - self.t * Wrapping(self.x);
        let run = n * self.tt - self.t * self.t;
        let trend = rise.0 as f64 / run.0 as f64;
        [mean, (scatter as f64).sqrt() / count, trend].map(|steps| steps as f32 / STEPS)
    }
}

/// The sums over one asset's window.
#[derive(Default)]
pub(crate) struct Running {
    basis: (u64, Option<Duration>),
    /// Oldest first, each with its signals in steps.
    held: VecDeque<(Reading, Vec<i32>)>,
    /// The position of the oldest reading held.
    first: Wrapping<i64>,
    sums: Vec<Sums>,
}

impl Running {
    /// Summarises `window`, in one step if it has gained one reading since the last call.
    pub fn follow(
        &mut self,
        window: &Window,
        signals: &Signals,
        duration: Option<Duration>,
    ) -> Summary {
        let basis = (signals.fingerprint(), duration);
        let mut readings = window.newest_first();
        match (readings.next(), readings.next(), self.held.back()) {
            (Some(newest), Some(previous), Some((last, _)))
                if self.basis == basis
                    && previous.sequence == last.sequence
                    && Arc::ptr_eq(&previous.numbers, &last.numbers) =>
            {
                self.push(newest, signals, window.len());
            }
            _ => {
                *self = Self {
                    basis,
                    sums: vec![Sums::default(); signals.len()],
                    ..Self::default()
                };
                let readings: Vec<_> = window.newest_first().collect();
                for reading in readings.into_iter().rev() {
                    self.push(reading, signals, window.len());
                }
            }
        }
        Summary {
            fingerprint: signals.fingerprint(),
            moments: self.sums.iter().map(Sums::moments).collect(),
        }
    }

    fn push(&mut self, reading: &Reading, signals: &Signals, most: usize) {
        while let Some((oldest, steps)) = self.held.front()
            && (self.held.len() >= most || !reading.is_within(self.basis.1, oldest))
        {
            change(&mut self.sums, -1, self.first, steps);
            self.held.pop_front();
            self.first += 1;
        }
        let (values, gaps) = signals.read(&reading.numbers);
        let mut steps: Vec<i32> = values
            .into_iter()
            .map(|value| (value * STEPS) as i32)
            .collect();
        for gap in gaps {
            steps[gap] = GAP;
        }
        let position = self.first + Wrapping(self.held.len() as i64);
        change(&mut self.sums, 1, position, &steps);
        self.held.push_back((reading.clone(), steps));
    }
}

fn change(sums: &mut [Sums], sign: i64, position: Wrapping<i64>, steps: &[i32]) {
    for (sums, &steps) in sums.iter_mut().zip(steps) {
        if steps != GAP {
            sums.change(sign, position, steps.into());
        }
    }
}

//! A simulated pump station. The figures are invented, and only roughly like real pumps.

use precedent_core::Value;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

pub const PUMPS: u64 = 6;
/// Below this severity, a technician would find nothing wrong.
const NOTICEABLE: f64 = 0.25;
/// How much a fault's severity grows in an hour.
const GROWTH: f64 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    BearingWear,
    Cavitation,
    SealLeak,
    /// The history has no case of this or the next.
    BlockedDischarge,
    DryRunning,
}

impl Fault {
    pub const IN_HISTORY: [Self; 3] = [Self::BearingWear, Self::Cavitation, Self::SealLeak];
    /// The simulated technician never reports it.
    pub const FOR_THE_USER: Self = Self::DryRunning;

    pub fn name(self) -> &'static str {
        match self {
            Self::BearingWear => "bearing_wear",
            Self::Cavitation => "cavitation",
            Self::SealLeak => "seal_leak",
            Self::BlockedDischarge => "blocked_discharge",
            Self::DryRunning => "dry_running",
        }
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::BearingWear => "Replace the drive-end bearing",
            Self::Cavitation => "Clean the suction strainer",
            Self::SealLeak => "Renew the mechanical seal",
            Self::BlockedDischarge => "Free the stuck check valve",
            Self::DryRunning => "Stop the pump and prime it",
        }
    }

    /// The change in each of [`SENSORS`] at full severity.
    fn symptoms(self) -> [f64; 6] {
        match self {
            Self::BearingWear => [0.0, 0.0, 0.0, 2.0, 5.0, 24.0],
            Self::Cavitation => [-14.0, -0.6, -0.5, -2.0, 3.5, 2.0],
            Self::SealLeak => [-7.0, 0.0, -0.7, 0.0, 0.3, 0.0],
            Self::BlockedDischarge => [-75.0, 0.15, 2.6, -14.0, 1.2, 9.0],
            Self::DryRunning => [-100.0, -1.0, -5.0, -26.0, 1.5, 14.0],
        }
    }
}

/// Name, value at medium duty, change with each step of duty, and noise.
const SENSORS: [(&str, f64, f64, f64); 6] = [
    ("flow", 120.0, 15.0, 2.0),
    ("suction_pressure", 1.2, -0.05, 0.03),
    ("discharge_pressure", 6.0, 0.4, 0.06),
    ("motor_current", 42.0, 4.0, 0.6),
    ("vibration", 2.2, 0.2, 0.18),
    ("bearing_temperature", 56.0, 2.0, 1.0),
];

pub type Values = Vec<(&'static str, Value)>;

pub struct Pump {
    pub name: String,
    /// The fault that is developing, and its severity from 0 to 1.
    fault: Option<(Fault, f64)>,
    noise: Pcg64,
}

impl Pump {
    pub fn all() -> Vec<Self> {
        (1..=PUMPS).map(Self::new).collect()
    }

    fn new(number: u64) -> Self {
        Self {
            name: format!("pump-{number}"),
            fault: None,
            noise: Pcg64::seed_from_u64(number),
        }
    }

    /// A valve sticks and a sump empties at once, whereas wear builds up.
    pub fn develop(&mut self, fault: Fault) {
        let severity = if Fault::IN_HISTORY.contains(&fault) {
            0.0
        } else {
            0.9
        };
        self.fault = Some((fault, severity));
    }

    pub fn repair(&mut self) {
        self.fault = None;
    }

    /// Lets an hour pass, and reads the sensors.
    pub fn read(&mut self, hour: usize) -> Values {
        if let Some((_, severity)) = &mut self.fault {
            *severity = (*severity + GROWTH).min(1.0);
        }
        let (duty, step) = [("low", -1.0), ("medium", 0.0), ("high", 1.0)][hour / 8 % 3];
        let (symptoms, severity) = self.fault.map_or(([0.0; 6], 0.0), |(fault, severity)| {
            (fault.symptoms(), severity)
        });
        let mut values = vec![
            ("duty", duty.into()),
            (
                "sump_wet",
                (self.noticeable() == Some(Fault::SealLeak)).into(),
            ),
        ];
        for ((name, usual, with_duty, noise), symptom) in SENSORS.into_iter().zip(symptoms) {
            let error: f64 = self.noise.sample(StandardNormal);
            let value = usual + with_duty * step + symptom * severity + noise * error;
            values.push((name, ((value * 100.0).round() / 100.0).into()));
        }
        values
    }

    pub fn noticeable(&self) -> Option<Fault> {
        self.fault
            .filter(|(_, severity)| *severity >= NOTICEABLE)
            .map(|(fault, _)| fault)
    }
}

/// What a technician reports on finding `fault`.
pub fn finding(fault: Option<Fault>) -> Values {
    let (name, remedy) = fault.map_or(("normal", "No action"), |fault| {
        (fault.name(), fault.remedy())
    });
    vec![("fault", name.into()), ("remedy", remedy.into())]
}

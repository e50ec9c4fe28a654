//! The report for a person.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use super::{Classes, Numbers, Report};

/// How many of the wrong answers to a class are named.
const MISTAKES: usize = 3;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let statuses = self.statuses.iter().filter(|(_, count)| **count > 0);
        let statuses: Vec<_> = statuses
            .map(|(status, count)| format!("{count} {status}"))
            .collect();
        line(f, "Rows scored", self.rows, &statuses.join(", "))?;
        line(f, "Coverage", percent(self.coverage), "of rows were solved")?;
        let right = match self.numbers {
            Some(_) => "of solved answers had the truth in their interval",
            None => "of solved answers were right",
        };
        line(f, "Precision", percent(self.precision), right)?;
        writeln!(f, "\nThe top candidate, whether solved or not:")?;
        match (&self.classes, &self.numbers) {
            (Some(classes), _) => classes.fmt(f),
            (_, numbers) => numbers.iter().try_for_each(|numbers| numbers.fmt(f)),
        }?;
        let idle = self.attributes.iter().filter(|worth| worth.adds_nothing);
        let idle: Vec<_> = idle.map(|worth| worth.attribute.as_str()).collect();
        if !idle.is_empty() {
            let advice = "One may stand in for another, so set `weight = 0` on a few at a time.";
            write!(
                f,
                "\n\nAdding nothing beside the rest: {}\n{advice}",
                idle.join(", ")
            )?;
        }
        Ok(())
    }
}

impl Display for Classes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let baseline = format!(
            "the commonest answer gets {}",
            percent(self.baseline_accuracy)
        );
        line(f, "Accuracy", percent(self.accuracy), &baseline)?;
        line(f, "Macro F1", figure(Some(self.macro_f1)), "")?;
        line(f, "Top 3", percent(self.top_3), "")?;
        line(
            f,
            "Calibration error",
            figure(self.calibration_error),
            "mean gap between confidence and accuracy",
        )?;

        writeln!(f, "\nConfidence  Accuracy     Rows")?;
        for bin in &self.calibration {
            let [confidence, accuracy] = [bin.confidence, bin.accuracy].map(Some).map(percent);
            writeln!(f, "{confidence:>10}{accuracy:>10}{:>9}", bin.rows)?;
        }

        let names = self
            .classes
            .keys()
            .map(|label| label.as_str().chars().count());
        let width = names.max().unwrap_or(0).max("Class".len());
        write!(
            f,
            "\n{:width$}     Rows  Recall  Precision  Wrongly solved  Taken for",
            "Class"
        )?;
        for (label, class) in &self.classes {
            let answers = self.confusion.get(label).into_iter().flatten();
            let mut mistakes: Vec<_> = answers.filter(|(answer, _)| *answer != label).collect();
            mistakes.sort_by_key(|(_, count)| Reverse(**count));
            let mistakes = mistakes
                .iter()
                .take(MISTAKES)
                .map(|(answer, count)| format!("{answer} ({count})"));
            let [recall, precision, wrong] =
                [class.recall, class.precision, class.wrongly_solved].map(percent);
            let (rows, mistakes) = (class.rows, mistakes.collect::<Vec<_>>().join(", "));
            let row =
                format!("{label:width$}{rows:>9}{recall:>8}{precision:>11}{wrong:>16}  {mistakes}");
            write!(f, "\n{}", row.trim_end())?;
        }
        Ok(())
    }
}

impl Display for Numbers {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let baseline = format!("the mean of the cases gets {}", figure(self.baseline_mae));
        line(f, "Mean absolute error", figure(self.mae), &baseline)?;
        line(f, "Root mean square", figure(self.rmse), "")?;
        let width = format!(
            "of truths; its mean width is {}",
            figure(self.interval_width)
        );
        line(f, "Interval holds", percent(self.interval_coverage), &width)?;
        write!(f, "{:20}{:>8}", "No candidate", self.unanswered)
    }
}

fn line(f: &mut Formatter<'_>, name: &str, value: impl Display, note: &str) -> fmt::Result {
    writeln!(f, "{}", format!("{name:20}{value:>8}  {note}").trim_end())
}

fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share))
}

fn figure(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value == 0.0 || (1e-3..1e7).contains(&value) => format!("{value:.3}"),
        Some(value) => format!("{value:.2e}"),
    }
}

//! Proposing a schema from a history file.

mod judge;
mod lists;
mod profile;
mod scan;

use std::io::Read;
use std::iter::{once, repeat};

use precedent_core::limits::{ATTRIBUTES, NAME_BYTES, SOLUTION_FIELDS};
use precedent_core::{Attribute, Field, FieldKind, Kind, Label};

use self::profile::Profile;
use self::scan::Scan;
use crate::error::excerpt;
use crate::scalar::{Notation, text};
use crate::source::Source;
use crate::{FileError, Format, Input};

#[derive(Clone, Debug, Default)]
pub struct InferOptions {
    pub solution: Vec<String>,
    /// The file lacks the solution, which is to come from work orders: a code, and then text.
    pub unlabelled: bool,
    /// Takes the place of `input.asset`.
    pub asset: Option<String>,
    /// Takes the place of `input.time`.
    pub time: Option<String>,
    pub ignore: Vec<String>,
    pub input: Input,
}

#[derive(Clone, Debug)]
pub struct InferredAttribute {
    /// Named by the whole heading, unit and all, so that it matches the file and its events.
    pub attribute: Attribute,
    /// One line, such as `1.2 to 76, 3% missing`.
    pub summary: String,
}

#[derive(Clone, Debug)]
pub struct InferredField {
    pub field: Field,
    pub summary: String,
}

#[derive(Clone, Debug)]
pub struct Inferred {
    /// In the file's order.
    pub attributes: Vec<InferredAttribute>,
    /// In the order that they were asked for.
    pub fields: Vec<InferredField>,
    pub input: Input,
    /// Each column that is not used, and why, as in `it is empty`.
    pub left_out: Vec<(String, String)>,
    pub rows: u64,
    /// Rows that were skipped.
    pub notes: Vec<String>,
}

/// The columns whose purpose the caller has stated.
struct Named {
    solution: Vec<Label>,
    asset: Option<Label>,
    time: Option<Label>,
    outcome: Option<Label>,
    ignore: Vec<Label>,
}

impl Named {
    fn new(options: &InferOptions) -> Result<Self, FileError> {
        let names = |names: &[String]| names.iter().map(|name| text::name(name)).collect();
        let input = &options.input;
        let named = Self {
            solution: names(if options.unlabelled {
                &[]
            } else {
                &options.solution
            }),
            asset: options
                .asset
                .as_deref()
                .or(input.asset.as_deref())
                .map(text::name),
            time: options
                .time
                .as_deref()
                .or(input.time.as_deref())
                .map(text::name),
            outcome: input.outcome.as_deref().map(text::name),
            ignore: names(&options.ignore),
        };
        if options.solution.is_empty() {
            return Err(FileError::NoSolution);
        }
        at_most(SOLUTION_FIELDS, options.solution.len(), "solution columns")?;
        let is_repeated = |name: &&Label| named.all().filter(|other| other == name).count() > 1;
        if let Some(name) = named.all().find(is_repeated) {
            return Err(FileError::NamedTwice(name.to_string()));
        }
        Ok(named)
    }

    fn all(&self) -> impl Iterator<Item = &Label> {
        let roles = [&self.asset, &self.time, &self.outcome]
            .into_iter()
            .flatten();
        let roles = roles.filter(|name| !name.as_str().is_empty());
        self.solution.iter().chain(roles).chain(&self.ignore)
    }

    fn knows(&self, name: &str) -> bool {
        let name = text::name(name);
        self.all().any(|known| *known == name)
    }

    fn require(
        &self,
        exists: impl Fn(&Label) -> bool,
        found: impl FnOnce() -> Vec<String>,
    ) -> Result<(), FileError> {
        match self.all().find(|name| !exists(name)) {
            Some(name) => Err(FileError::MissingColumn {
                name: name.to_string(),
                found: found(),
            }),
            None => Ok(()),
        }
    }

    /// Whether `name` was `stated` for a role, or has the role's `default` name and no other use.
    fn serves(&self, name: &Label, stated: Option<&Label>, default: &str) -> bool {
        match stated {
            Some(stated) => stated == name && !name.as_str().is_empty(),
            None => *name == Label::new(default) && self.all().all(|other| other != name),
        }
    }

    fn may_be_time(&self, name: &Label) -> bool {
        self.serves(name, self.time.as_ref(), "time")
    }
}

/// Reads the whole file and says what each column is.
pub fn infer(
    source: impl Read,
    format: Option<Format>,
    options: &InferOptions,
) -> Result<Inferred, FileError> {
    let named = Named::new(options)?;
    let notation = Notation::from(&options.input);
    let sheet = options.input.sheet.as_deref();
    let scan = match Source::open(source, format, sheet, |name| named.knows(name))? {
        (source, Format::Csv) => Scan::table(source, &named, &notation)?,
        (source, _) => Scan::json(source, &named, &notation)?,
    };
    let mut inferred = Inferred {
        attributes: Vec::new(),
        fields: Vec::new(),
        input: options.input.clone(),
        left_out: Vec::new(),
        rows: scan.rows,
        notes: scan.notes,
    };
    for (name, profile) in &scan.columns {
        if named.solution.contains(name) {
            inferred.add_field(name.as_str(), profile)?;
        } else if named.ignore.contains(name) {
            inferred.leave_out(name.as_str(), "it was to be ignored");
        } else if named.serves(name, named.asset.as_ref(), "asset") {
            inferred.input.asset = Some(name.to_string());
        } else if named.may_be_time(name)
            && (named.time.is_some()
                || notation.numeric_time.is_some()
                || judge::holds_times("time", profile))
        {
            profile
                .ambiguous_time
                .clone()
                .map_or(Ok(()), |value| Err(FileError::Ambiguous(value)))?;
            inferred.set_time(name.as_str(), profile, named.time.is_some())?;
        } else if named.serves(name, named.outcome.as_ref(), "outcome")
            && (named.outcome.is_some() || judge::holds_outcomes(profile))
        {
            inferred.input.outcome = Some(name.to_string());
        } else if scan.time_partner.as_ref() != Some(name) {
            inferred.add_attribute(name.as_str(), profile)?;
        }
    }
    let place = |name: &Label| named.solution.iter().position(|asked| asked == name);
    inferred
        .fields
        .sort_by_key(|inferred| place(&inferred.field.name));
    if options.unlabelled {
        let kinds = once(FieldKind::Category).chain(repeat(FieldKind::Text));
        let fields = (options.solution.iter().zip(kinds)).map(|(name, kind)| InferredField {
            field: Field::new(name, kind),
            summary: "from the work orders".into(),
        });
        inferred.fields = fields.collect();
    }
    at_most(ATTRIBUTES, inferred.attributes.len(), "attributes")?;
    if inferred.attributes.is_empty() {
        let reasons = inferred
            .left_out
            .iter()
            .map(|(name, why)| format!("`{name}`: {why}"));
        return Err(FileError::NothingLeft(reasons.collect()));
    }
    Ok(inferred)
}

impl Inferred {
    fn leave_out(&mut self, name: &str, why: &str) {
        self.left_out.push((excerpt(name), why.to_owned()));
        // Otherwise the column would still be read, on the strength of its name.
        let role = match name.to_lowercase().as_str() {
            "asset" => &mut self.input.asset,
            "time" => &mut self.input.time,
            "outcome" => &mut self.input.outcome,
            _ => return,
        };
        role.get_or_insert_default();
    }

    fn set_time(&mut self, name: &str, profile: &Profile, stated: bool) -> Result<(), FileError> {
        match profile.as_time.iter().try_for_each(|count| count.check()) {
            Ok(()) => self.input.time = Some(name.to_owned()),
            Err(error) if stated => return Err(error),
            Err(_) => self.leave_out(name, "it holds times of day without dates"),
        }
        Ok(())
    }

    fn add_attribute(&mut self, name: &str, profile: &Profile) -> Result<(), FileError> {
        let judged = match name.len() {
            0 => Err("it has no name"),
            1..=NAME_BYTES => judge::attribute(name, profile),
            _ => Err("its name is too long"),
        };
        match judged {
            Ok(kind) => {
                let is_number = kind == Kind::Number;
                let mut attribute = Attribute::new(name, kind);
                attribute.unit = judge::unit(name).filter(|_| is_number).map(str::to_owned);
                let summary = match attribute.kind.is_list() {
                    true => profile.describe_lists(self.rows),
                    false => self.summary(profile, is_number)?,
                };
                self.attributes
                    .push(InferredAttribute { attribute, summary });
            }
            Err(why) => self.leave_out(name, why),
        }
        Ok(())
    }

    fn add_field(&mut self, name: &str, profile: &Profile) -> Result<(), FileError> {
        if profile.values() == 0 {
            return Err(FileError::EmptySolution(name.to_owned()));
        }
        let field = Field::new(name, judge::field(name, profile));
        let summary = self.summary(profile, field.kind == FieldKind::Number)?;
        self.fields.push(InferredField { field, summary });
        Ok(())
    }

    fn summary(&self, profile: &Profile, is_number: bool) -> Result<String, FileError> {
        match &profile.ambiguous {
            _ if !is_number => Ok(profile.describe_labels(self.rows)),
            Some(value) => Err(FileError::Ambiguous(value.clone())),
            None => Ok(profile.describe_numbers(self.rows)),
        }
    }
}

fn at_most(limit: usize, count: usize, what: &'static str) -> Result<(), FileError> {
    match count > limit {
        true => Err(FileError::TooMany { what, limit }),
        false => Ok(()),
    }
}

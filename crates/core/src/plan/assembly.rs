//! Growing the tree: depth first, and no piece twice.

use std::collections::HashMap;

use super::library::{Inference, Library, Links, Method, Next, Search, TARGET, Traits};
use super::pairing::{Candidate, by_keywords, by_outranking};
use super::{Answerer, Choice, Placed, Plan, Question, Reply, Via};
use crate::Label;
use crate::expression::{Facts, Undecided};

pub(super) const YES: &str = "yes";
pub(super) const NO: &str = "no";

pub(super) struct Assembly<'a> {
    library: &'a Library,
    facts: Facts<'a>,
    replies: HashMap<&'a Label, &'a [Label]>,
    used: Vec<bool>,
    /// Whether each question has been put, so that it is listed once.
    asked: Vec<bool>,
    plan: Plan,
}

/// What is still to do. A long chain of pieces would be too deep for the call stack.
enum Task {
    /// Shows a piece that has been taken.
    Place {
        piece: usize,
        depth: usize,
        via: Via,
    },
    /// Finds the successors of a piece, or of the target, once its bonds have been followed.
    Seek { caller: Option<usize>, depth: usize },
}

impl<'a> Assembly<'a> {
    pub fn run(
        library: &'a Library,
        facts: Facts<'a>,
        replies: &'a [Reply],
    ) -> Result<Plan, Undecided> {
        let mut assembly = Self {
            library,
            facts,
            replies: (replies.iter())
                .map(|reply| (&reply.question, &reply.choices[..]))
                .collect(),
            used: vec![false; library.pieces.len()],
            asked: vec![false; library.questions.len()],
            plan: Plan::default(),
        };
        let target = assembly.target()?;
        let mut tasks = vec![Task::Seek {
            caller: None,
            depth: 0,
        }];
        assembly.take(&library.links.bonds, 0, Via::Bond, &mut tasks);
        while let Some(task) = tasks.pop() {
            match task {
                Task::Place { piece, depth, via } => {
                    let part = &library.pieces[piece];
                    assembly.plan.pieces.push(Placed {
                        name: part.name.clone(),
                        content: part.content.fill(&facts)?,
                        depth,
                        via,
                    });
                    let (caller, depth) = (Some(piece), depth + 1);
                    tasks.push(Task::Seek { caller, depth });
                    assembly.take(&part.links.bonds, depth, Via::Bond, &mut tasks);
                }
                Task::Seek { caller, depth } => {
                    let part = caller.map(|piece| &library.pieces[piece]);
                    let (traits, Links { search, .. }) = part
                        .map_or((&target, &library.links), |part| {
                            (&part.traits, &part.links)
                        });
                    if let Some(search) = search {
                        let (found, via) = assembly.seek(caller, traits, search)?;
                        assembly.take(&found, depth, via, &mut tasks);
                    }
                }
            }
        }
        Ok(assembly.plan)
    }

    /// A keyword whose reading is missing is left out. A criterion cannot be, since the scores
    /// would then rank the pieces by something else.
    fn target(&self) -> Result<Traits, Undecided> {
        let mut traits = Traits::default();
        for keyword in &self.library.keywords {
            match keyword.words(&self.facts) {
                Err(Undecided::Missing(_)) => {}
                words => traits.keywords.extend(words?),
            }
        }
        for (name, formula) in &self.library.criteria {
            let value = formula.value(&self.facts)?.as_number();
            let value =
                value.ok_or_else(|| Undecided::Failed(format!("`{name}` is not a number")))?;
            traits.criteria.insert(name.clone(), value);
        }
        Ok(traits)
    }

    /// Pieces that are found together are all taken before any of them seeks.
    fn take(&mut self, pieces: &[usize], depth: usize, via: Via, tasks: &mut Vec<Task>) {
        let unused =
            (pieces.iter()).filter(|&&piece| !std::mem::replace(&mut self.used[piece], true));
        let first = tasks.len();
        tasks.extend(unused.map(|&piece| Task::Place { piece, depth, via }));
        tasks[first..].reverse();
    }

    fn seek(
        &mut self,
        caller: Option<usize>,
        traits: &Traits,
        search: &Search,
    ) -> Result<(Vec<usize>, Via), Undecided> {
        let among = |pair: &dyn Fn(&[Candidate]) -> Vec<usize>| match pair(
            &self.candidates(search.domain.as_ref()),
        ) {
            found if found.is_empty() && search.widen => pair(&self.candidates(None)),
            found => found,
        };
        Ok(match &search.method {
            Method::Keywords => (among(&|all| by_keywords(traits, all)), Via::Keywords),
            Method::Outranking { nearest } => (
                among(&|all| by_outranking(traits, all, *nearest)),
                Via::Outranking,
            ),
            Method::Rules(rules) => (self.infer(caller, rules)?, Via::Rules),
            Method::Manual => {
                let options = among(&|all| all.iter().map(|&(place, _)| place).collect());
                (self.offer(caller, &options)?, Via::Manual)
            }
        })
    }

    fn candidates(&self, domain: Option<&Label>) -> Vec<Candidate<'a>> {
        let parts = self.library.pieces.iter().enumerate();
        let free = parts.filter(|&(place, part)| part.is_current && !self.used[place]);
        free.filter(|(_, part)| domain.is_none() || part.domain.as_ref() == domain)
            .map(|(place, part)| (place, &part.traits))
            .collect()
    }

    /// The pieces that the rules conclude from the answers so far.
    fn infer(
        &mut self,
        caller: Option<usize>,
        rules: &[Inference],
    ) -> Result<Vec<usize>, Undecided> {
        let (library, mut pending) = (self.library, Vec::new());
        for Inference {
            premises,
            conclusions,
        } in rules
        {
            let verdicts = (premises.iter())
                .map(|&(question, wanted)| Some(self.known(question)?.0 == wanted));
            let verdicts: Vec<Option<bool>> = verdicts.collect();
            // A rule that is already refuted asks nothing, and any other one question at a time.
            let deciding = [Some(false), None]
                .iter()
                .find_map(|found| verdicts.iter().position(|v| v == found));
            for (place, &(question, _)) in premises.iter().enumerate() {
                if verdicts[place].is_some() || deciding == Some(place) {
                    self.ask(caller, question)?;
                }
            }
            if deciding.is_none() {
                pending.extend(conclusions);
            }
        }
        pending.reverse();
        let (mut found, mut followed) = (Vec::new(), vec![false; library.questions.len()]);
        while let Some(next) = pending.pop() {
            match next {
                Next::Piece(piece) => {
                    found.extend(library.pieces[piece].is_current.then_some(piece))
                }
                Next::Question(place) if std::mem::replace(&mut followed[place], true) => {}
                Next::Question(place) => {
                    self.ask(caller, place)?;
                    if let Some((yes, _)) = self.known(place) {
                        let question = &library.questions[place];
                        pending.extend(if yes { &question.yes } else { &question.no }.iter().rev());
                    }
                }
            }
        }
        Ok(found)
    }

    /// A person's answer, or else the event's.
    fn known(&self, question: usize) -> Option<(bool, Answerer)> {
        let question = &self.library.questions[question];
        match self.replies.get(&question.name) {
            Some(choices) => Some((choices.contains(&YES.into()), Answerer::Person)),
            None => Some((
                question.answer.as_ref()?.holds_of(&self.facts).ok()?,
                Answerer::Event,
            )),
        }
    }

    fn ask(&mut self, caller: Option<usize>, place: usize) -> Result<(), Undecided> {
        if !std::mem::replace(&mut self.asked[place], true) {
            let question = &self.library.questions[place];
            let option = |name: &str| Choice {
                name: name.into(),
                content: None,
            };
            self.list(Question {
                name: question.name.clone(),
                text: question.text.fill(&self.facts)?,
                piece: self.name(caller),
                options: [YES, NO].map(option).into(),
                multiple: false,
                answer: (self.known(place))
                    .map(|(yes, by)| (vec![if yes { YES } else { NO }.into()], by)),
            });
        }
        Ok(())
    }

    /// The pieces that a person has chosen. A choice that is no longer on offer opens the question.
    fn offer(&mut self, caller: Option<usize>, options: &[usize]) -> Result<Vec<usize>, Undecided> {
        let (pieces, name) = (
            &self.library.pieces,
            self.name(caller).unwrap_or(TARGET.into()),
        );
        if options.is_empty() {
            return Ok(Vec::new());
        }
        let place = |choice: &Label| {
            options
                .iter()
                .copied()
                .find(|&place| pieces[place].name == *choice)
        };
        let reply = self.replies.get(&name).copied();
        let chosen: Option<Vec<usize>> =
            reply.and_then(|choices| choices.iter().map(place).collect());
        let option = |&place: &usize| {
            Ok(Choice {
                name: pieces[place].name.clone(),
                content: Some(pieces[place].content.fill(&self.facts)?),
            })
        };
        self.list(Question {
            name,
            text: match caller {
                Some(piece) => format!(
                    "What follows \"{}\"?",
                    pieces[piece].content.fill(&self.facts)?
                ),
                None => "What does the plan begin with?".into(),
            },
            piece: self.name(caller),
            options: options
                .iter()
                .map(option)
                .collect::<Result<_, Undecided>>()?,
            multiple: true,
            answer: (chosen.as_ref().and(reply))
                .map(|choices| (choices.to_vec(), Answerer::Person)),
        });
        Ok(chosen.unwrap_or_default())
    }

    fn name(&self, caller: Option<usize>) -> Option<Label> {
        caller.map(|piece| self.library.pieces[piece].name.clone())
    }

    fn list(&mut self, question: Question) {
        match question.answer {
            Some(_) => self.plan.answered.push(question),
            None => self.plan.questions.push(question),
        }
    }
}

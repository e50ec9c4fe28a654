//! The examples under each command's help, and shell completions.

use std::io::{Write, stdout};

use clap::builder::styling::Style;
use clap::{Command, CommandFactory, FromArgMatches};
use clap_complete::Shell;

use crate::args::Args;

/// Each is listed under the command that it begins with.
const EXAMPLES: &str = "\
demo
demo --brokers localhost:9092
demo --history > history.csv
init history.csv --solution fault
init log.xlsx --solution fault,remedy --asset pump --time logged --window 20
check
check -c /etc/precedent/precedent.toml
import history.csv
import historian.csv --work-orders cmms-export.csv
import - --format csv --skip-bad-rows < history.csv
solve events.csv > proposals.jsonl
solve event.json --explain
evaluate held-out.csv
evaluate later.csv --online --feedback-every 10 --feedback-delay 50
preview samples.jsonl
preview --brokers localhost:9092 --problems pump-events
dead-letters list
dead-letters replay --dry-run
maintain --dry-run
maintain
case list --state quarantined
case show 830
case pin 830
model list
model roll-back 4711
export > cases.jsonl
serve
serve --brokers localhost:9092 --problems pump-events
compose REF --interactive
compose REF --answer isolated=yes
feedback REF --confirm --worked
feedback REF --correct fault=misalignment --note 'Coupling was loose'
feedback --asset pump-7 --from 2026-03-01T04:00Z --to 2026-03-01T12:00Z --correct fault=BRG
feedback --work-orders cmms-export.csv --evaluator cmms
feedback REF --reject --server https://precedent.example:50051
history --evaluator cmms
retract --feedback WO-1041 --evaluator cmms
retract --import 12
backup pumps.backup
restore pumps.backup --replace
openapi > openapi.json
completions bash > ~/.local/share/bash-completion/completions/precedent
completions zsh > ~/.zfunc/_precedent
completions fish > ~/.config/fish/completions/precedent.fish";

/// The process's arguments. Exits with the help or the fault where there is nothing to run.
pub fn parse() -> Args {
    Args::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit())
}

pub fn completions(shell: Shell) -> std::io::Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "precedent", &mut script);
    stdout().write_all(&script)
}

fn command() -> Command {
    let heading = Style::new().bold().underline();
    Args::command().mut_subcommands(|command| {
        let lines: String = examples(&command)
            .map(|line| format!("\n  precedent {line}"))
            .collect();
        match lines.is_empty() {
            true => command,
            false => command.after_help(format!("{heading}Examples:{heading:#}{lines}")),
        }
    })
}

fn examples(command: &Command) -> impl Iterator<Item = &'static str> {
    EXAMPLES
        .lines()
        .filter(|line| line.split(' ').next() == Some(command.get_name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_it_accepts() {
        for subcommand in Args::command().get_subcommands() {
            assert!(
                examples(subcommand).count() > 0,
                "{subcommand} has no example"
            );
        }
        for line in EXAMPLES.lines() {
            let words = shlex::split(&format!("precedent {line}")).unwrap();
            let words = words
                .into_iter()
                .take_while(|word| word != "<" && word != ">");
            if let Err(error) = command().try_get_matches_from(words) {
                panic!("{line}: {error}");
            }
        }
    }
}

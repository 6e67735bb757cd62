//! `doorsign --help`, with the commands grouped by who uses them. clap has only one list.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &str); 4] = [
    ("For site owners", "new edit lint show diff test audit watch logs export guard"),
    ("For crawler engineers", "check page sitemap crawl serve host key"),
    ("For dataset builders", "fetch index filter"),
    ("Other commands", "completions man"),
];

pub fn grouped(command: Command) -> Command {
    let (title, name) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        let built: Vec<_> =
            names.split(' ').filter_map(|name| command.find_subcommand(name)).collect();
        if !built.is_empty() {
            let _ = write!(template, "\n{title}{heading}:{title:#}\n");
        }
        for each in built {
            let about = each.get_about().unwrap_or_default();
            let _ = writeln!(template, "  {name}{:11}{name:#}  {about}", each.get_name());
        }
    }
    let _ = write!(template, "\n{title}Options:{title:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[test]
fn every_command_is_listed_on_one_line() {
    let mut command = grouped(<crate::Cli as clap::CommandFactory>::command());
    let names: Vec<String> = command.get_subcommands().map(|each| each.get_name().into()).collect();
    let help = command.render_help().to_string();
    assert!(names.iter().all(|name| help.contains(&format!("\n  {name} "))), "{help}");
    assert!(help.lines().all(|line| line.len() <= 80), "{help}");
}

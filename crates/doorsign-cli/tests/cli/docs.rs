//! The `console` examples in the README and the docs are run, and must print what they show.

use std::path::Path;
use std::process::Command;

use doorsign_testkit::{files_in, project};

use crate::BINARY;

#[test]
fn console_examples_print_what_they_show() {
    let pages =
        files_in(&project("docs")).into_iter().chain(["README.md", "README.zh.md"].map(project));
    let search_path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut examples = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for block in text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap())
        {
            for example in block.split("\n$ ").skip(1) {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                let script = format!("exec 2>&1; {}", command.replace("cargo run --", "doorsign"));
                let mut shell = Command::new("sh");
                let output =
                    shell.args(["-c", &script]).current_dir(project("")).env("PATH", &search_path);
                let printed = String::from_utf8(output.output().unwrap().stdout).unwrap();
                assert_eq!(printed.trim_end(), shown.trim_end(), "{command} in {}", page.display());
                examples += 1;
            }
        }
    }
    assert!(examples > 3);
}

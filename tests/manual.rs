//! Every command in the manual works, and prints what its page says.
//!
//! Commands are the lines of `sh` blocks, and those after `$ ` in `console` blocks. The other lines
//! of a `console` block, and a `text` block that directly follows an `sh` block, must be among what
//! is printed, in order. Of a workflow, the steps that run `brownout` are run, and must make the
//! file that it uploads.
//!
//! In a guide, a `c` block must be part of a file of the project, and a `diff` block is an edit that
//! the reader makes. The guide to a new strategy is followed by crates/python/tests/test_guide.py.
#![cfg(unix)]

use crate::debug::server::Server;
use crate::invocation::{Finished, command, root};
use crate::scratch::Scratch;
use std::path::{Path, PathBuf};
use std::process::Command;

/// These would run this test again, or change the machine.
const NOT_RUN: [&str; 5] = [
    "cargo test",
    "cargo bench",
    "cargo install",
    "pip install",
    "bash .ci/run",
];

/// Someone who follows a page.
struct Reader {
    folder: Scratch,
    /// The folder within it that the reader has changed to, if any.
    project: Option<String>,
    has_gdb: bool,
    server: Option<Server>,
    status: i32,
    /// What has been printed, and not yet been found on the page.
    printed: String,
    commands: usize,
}

impl Reader {
    /// Follows a page at the top of a checkout, with firmware of the reader's own as `app.elf`.
    fn in_checkout(page: &str) -> Self {
        let folder = Scratch::new().with_copy("app.elf", "programs/elf/counter-repaired.elf");
        for name in ["programs", "configs"] {
            std::os::unix::fs::symlink(root().join(name), folder.path(name)).unwrap();
        }
        Self::follow(page, folder, false)
    }

    /// Follows a guide in an empty folder, as someone who has only the installed program does.
    fn in_empty_folder(guide: &str, has_gdb: bool) -> Self {
        Self::follow(&format!("docs/guides/{guide}.md"), Scratch::new(), has_gdb)
    }

    fn follow(page: &str, folder: Scratch, has_gdb: bool) -> Self {
        let mut reader = Self {
            folder,
            project: None,
            has_gdb,
            server: None,
            status: 0,
            printed: String::new(),
            commands: 0,
        };
        let text = std::fs::read_to_string(root().join(page)).unwrap();
        let parts: Vec<_> = text.split("\n```").collect();
        let mut before = "";
        for (prose, block) in parts.iter().zip(&parts[1..]).step_by(2) {
            let (language, body) = block.split_once('\n').unwrap();
            match language {
                "c" if reader.project.is_some() => reader.expect_source(body),
                "diff" => reader.edit(body),
                "sh" => {
                    reader.printed.clear();
                    body.lines().for_each(|line| reader.run(line, &[]));
                }
                "text" if before == "sh" && prose.trim().is_empty() => reader.expect(body.lines()),
                "console" => format!("\n{body}")
                    .split("\n$ ")
                    .skip(1)
                    .for_each(|session| reader.session(session)),
                "yaml" => reader.workflow(body),
                _ => {}
            }
            before = language;
        }
        reader
    }

    fn directory(&self) -> PathBuf {
        self.folder.path(self.project.as_deref().unwrap_or(""))
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.directory().join(name)).unwrap()
    }

    fn expect_source(&self, quoted: &str) {
        let mut sources = files_in(&self.directory(), "c").into_iter();
        assert!(
            sources.any(|path| std::fs::read_to_string(path).unwrap().contains(quoted)),
            "no source file has\n{quoted}"
        );
    }

    /// Applies a line `--- FILE` and the hunks below it, which lines of `@@` separate.
    fn edit(&self, diff: &str) {
        let (heading, hunks) = diff.split_once('\n').unwrap();
        let name = heading.strip_prefix("--- ").unwrap();
        let mut text = self.read(name);
        for hunk in hunks.split("\n@@\n") {
            let [old, new] = ['+', '-'].map(|left_out| {
                let lines = hunk.lines().filter(|line| !line.starts_with(left_out));
                lines.map(|line| &line[1..]).collect::<Vec<_>>().join("\n")
            });
            assert_eq!(text.matches(&old).count(), 1, "in {name}:\n{old}");
            text = text.replace(&old, &new);
        }
        std::fs::write(self.directory().join(name), text).unwrap();
    }

    fn workflow(&mut self, text: &str) {
        for (key, value) in text.lines().filter_map(|line| line.trim().split_once(": ")) {
            match key {
                "- run" if value.starts_with("brownout") => self.run(value, &[]),
                "sarif_file" => assert!(self.read(value).contains("sarif-2.1.0")),
                _ => {}
            }
        }
    }

    /// A command, and below it what is typed into it and what it prints.
    fn session(&mut self, text: &str) {
        let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
        let typed: Vec<_> = rest
            .lines()
            .filter_map(|line| line.strip_prefix("(gdb) "))
            .collect();
        if !typed.is_empty() && !self.has_gdb {
            let server = self.server.take().expect("GDB has a server to go to");
            assert_eq!(
                server.connect().ask("c"),
                "S20",
                "the witness stops the run"
            );
            return;
        }
        self.printed.clear();
        self.run(line, &typed);
        self.expect(rest.lines().filter(|line| !line.starts_with("(gdb) ")));
    }

    fn run(&mut self, line: &str, typed: &[&str]) {
        let line = line.replace("cargo run --release --", "brownout");
        if line.trim().is_empty() || NOT_RUN.iter().any(|start| line.starts_with(start)) {
            return;
        }
        self.commands += 1;
        if let Some(project) = line.strip_prefix("cd ") {
            self.project = Some(project.to_owned());
            return;
        }
        if line.starts_with("brownout debug") {
            let mut command = command(line.trim_start_matches("brownout"));
            self.server = Some(Server::start(command.current_dir(self.directory())));
            return;
        }
        let mut script = format!(
            r#"brownout() {{ "$BROWNOUT" "$@"; }}; (exit {}); {line}"#,
            self.status
        );
        let server = self.server.take_if(|_| !typed.is_empty());
        if let Some(server) = &server {
            script += " -nx -batch 2>&1";
            for input in typed {
                // Only ever the test's own server.
                let target = input
                    .starts_with("target")
                    .then(|| format!("target remote {}", server.address));
                script += &format!(" -ex '{}'", target.as_deref().unwrap_or(input));
            }
        }
        let finished = Finished::of(
            Command::new("sh")
                .args(["-c", &script])
                .current_dir(self.directory())
                .env("BROWNOUT", env!("CARGO_BIN_EXE_brownout"))
                .env("XDG_CACHE_HOME", self.folder.path("cache"))
                .env("NO_COLOR", "1"),
        );
        let worst = i32::from(line.starts_with("brownout"));
        assert!(finished.status <= worst, "{finished}");
        self.status = finished.status;
        self.printed += &finished.stdout;
    }

    fn expect<'a>(&self, expected: impl Iterator<Item = &'a str>) {
        let mut printed = self.printed.lines();
        for line in expected.filter(|line| !["", "..."].contains(&line.trim())) {
            assert!(
                printed.any(|other| other.trim_end() == line),
                "no {line:?} in\n{}",
                self.printed
            );
        }
    }
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    paths
}

/// The lines of a page that are not in a block of code.
fn prose(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let parts = text.split("\n```").step_by(2);
    parts.flat_map(str::lines).map(String::from).collect()
}

/// The anchor that GitHub gives this line, if it is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim();
    let mut anchor = title.to_lowercase().replace(' ', "-");
    anchor.retain(|it| it.is_alphanumeric() || it == '-' || it == '_');
    Some(anchor)
}

#[test]
fn the_readme_runs_and_its_chart_is_the_one_that_it_makes() {
    let reader = Reader::in_checkout("README.md");
    assert!(reader.commands > 5);
    let chart = std::fs::read_to_string(root().join("docs/overhead.svg")).unwrap();
    let page = reader.read("compare.html");
    let made = &page[page.find("<svg").unwrap()..page.find("</svg>").unwrap() + "</svg>".len()];
    if made != chart.trim_end() {
        let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("overhead.svg");
        std::fs::write(&fresh, format!("{made}\n")).unwrap();
        panic!(
            "docs/overhead.svg is out of date; {} is the new one",
            fresh.display()
        );
    }
}

#[test]
fn the_reference_pages_show_what_their_commands_print() {
    let pages = files_in(&root().join("docs"), "md");
    let commands: usize = pages
        .iter()
        .map(|page| Reader::in_checkout(page.to_str().unwrap()).commands)
        .sum();
    assert!(commands > pages.len());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    let folders = ["", "docs", "docs/guides", "programs"];
    for page in folders
        .iter()
        .flat_map(|it| files_in(&root().join(it), "md"))
    {
        let text = prose(&page).join("\n");
        let links = text.split("](").skip(1);
        for link in links.filter_map(|rest| rest.split(')').next()) {
            if link.starts_with("https://") {
                continue;
            }
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.parent().unwrap().join(file),
            };
            let has_heading = |line: &String| anchor(line).as_deref() == Some(heading);
            assert!(
                target.exists() && (heading.is_empty() || prose(&target).iter().any(has_heading)),
                "{} links to {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_templates_copies_of_shared_files_are_the_same() {
    let read = |path: &str| std::fs::read_to_string(root().join("programs").join(path)).unwrap();
    for template in ["checkpoints", "logger", "strategy"] {
        for (name, original) in [
            ("brownout.h", "include"),
            ("start.S", "templates/logger"),
            ("fr5994.ld", "templates/logger"),
        ] {
            let copy = format!("templates/{template}/{name}");
            let is_same = read(&copy) == read(&format!("{original}/{name}"));
            assert!(is_same, "{copy} differs from {original}/{name}");
        }
    }
}

#[test]
#[ignore = "needs clang-19 and ld.lld-19"]
fn the_guide_to_checkpoints_runs() {
    let reader = Reader::in_empty_folder("checkpoints", false);
    assert!(reader.read("replay.html").contains("re-reads 1"));
}

#[test]
#[ignore = "needs clang-19, ld.lld-19 and msp430-elf-gdb"]
fn gdb_follows_the_guides_witness_from_the_write_to_the_second_read() {
    let reader = Reader::in_empty_folder("checkpoints", true);
    assert!(reader.server.is_none());
}

#[test]
#[ignore = "needs clang-19 and ld.lld-19"]
fn the_guide_to_a_logger_runs() {
    let reader = Reader::in_empty_folder("logger", false);
    assert!(reader.read("findings.sarif").contains("\"results\": []"));
}

#[test]
#[ignore = "needs msp430-elf-gcc"]
fn the_templates_show_their_bugs_when_gcc_builds_them() {
    for (template, line) in [
        ("checkpoints", "check --config checkpoints/brownout.toml"),
        ("logger", "check --config logger/brownout.toml"),
        ("strategy", "check strategy/short.elf --strategy periodic"),
    ] {
        let folder = Scratch::new();
        folder.brownout(&format!("new {template}")).exits(0);
        let mut make = Command::new("make");
        make.arg("TOOLCHAIN=gcc").current_dir(folder.path(template));
        Finished::of(&mut make).exits(0);
        folder.brownout(line).exits(1).prints(&["anomaly[data]"]);
    }
}

//! `explain`: every finding has a page, and what each page says is so.

use crate::invocation::{brownout, json, root};
use crate::scratch::Scratch;

fn kinds() -> Vec<String> {
    let index = brownout("explain").exits(0).stdout;
    let rows = index.lines().take_while(|line| !line.is_empty());
    rows.map(|row| row.split(' ').next().unwrap().to_owned())
        .collect()
}

struct Page {
    kind: String,
    markdown: String,
}

fn pages() -> impl Iterator<Item = Page> {
    kinds().into_iter().map(|kind| Page {
        markdown: brownout(&format!("explain {kind} --format markdown"))
            .exits(0)
            .stdout,
        kind,
    })
}

impl Page {
    fn code_blocks(&self, language: &str) -> Vec<&str> {
        let blocks = self.markdown.split("```").skip(1).step_by(2);
        blocks
            .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
            .collect()
    }

    /// Runs the two commands of "Try it" beside the page's config, on `firmware` if that is given.
    fn try_it(&self, scratch: Scratch, firmware: Option<[&str; 2]>) {
        let scratch = scratch.with("brownout.toml", self.code_blocks("toml").concat());
        let lines: Vec<_> = self.code_blocks("sh")[0].lines().collect();
        let [faulty, repaired] = [0, 1].map(|index| {
            let mut words: Vec<_> = lines[index].split(' ').skip(1).collect();
            words[1] = firmware.map_or(words[1], |files| files[index]);
            scratch.brownout(&words.join(" "))
        });
        let (status, heading) = match self.kind.as_str() {
            "divergence" => (3, "\ndivergence[".to_owned()),
            "hazard" => (0, "\nhazards ".to_owned()),
            "inconclusive" => (3, " inconclusive\n".to_owned()),
            kind => (1, format!("\nanomaly[{kind}]")),
        };
        let faulty = faulty.exits(status).prints(&[&heading]);
        let pointer = format!("`brownout explain {}`", self.kind);
        assert!(
            faulty.stdout.lines().last().unwrap().contains(&pointer),
            "{faulty}"
        );
        let repaired = repaired.exits(0);
        assert!(!repaired.stdout.contains("brownout explain"), "{repaired}");
    }
}

#[test]
fn every_kind_in_the_json_schema_has_a_page() {
    let schema = json("schema check");
    let of_anomalies = schema["$defs"]["Kind"]["oneOf"].as_array().unwrap();
    let of_anomalies = of_anomalies
        .iter()
        .map(|kind| kind["const"].as_str().unwrap());
    let expected = Vec::from_iter(of_anomalies.chain(["divergence", "hazard", "inconclusive"]));
    assert_eq!(kinds(), expected);
}

#[test]
fn each_named_example_shows_its_finding_and_the_report_points_back_to_the_page() {
    pages().for_each(|page| page.try_it(Scratch::new(), None));
}

#[test]
#[ignore = "needs clang-19 and ld.lld-19"]
fn each_faulty_program_shows_its_finding_and_each_repaired_one_is_clean() {
    let programs = root().join("programs");
    let programs = shlex::try_quote(programs.to_str().unwrap()).unwrap();
    let support = format!("{programs}/support");
    let clang = format!(
        "clang-19 --target=msp430 -Os -g -ffreestanding -ffunction-sections -fdata-sections -I{programs}/include -I{support} -c"
    );
    let headers = "-include brownout.h -include adc.h -include heap.h -include uart.h";
    for page in pages() {
        let sources = page.code_blocks("c");
        let scratch = Scratch::new()
            .with("faulty.c", sources[0])
            .with("repaired.c", sources[1]);
        let has_stack_in_fram = ["stack-frame", "lost-volatile"].contains(&page.kind.as_str());
        let layout = if has_stack_in_fram {
            "all-fram"
        } else {
            "usual"
        };
        scratch.tool(&format!(
            "{clang} {support}/start.S {support}/heap.c {support}/uart.c"
        ));
        scratch.tool(&format!("{clang} {headers} faulty.c repaired.c"));
        for name in ["faulty", "repaired"] {
            scratch.tool(&format!(
                    "ld.lld-19 --nmagic --gc-sections -L{support} -T{layout}.ld start.o {name}.o heap.o uart.o -o {name}.elf"
                ),
            );
        }
        page.try_it(scratch, Some(["faulty.elf", "repaired.elf"]));
    }
}

#[test]
fn every_flag_and_strategy_that_a_page_names_exists() {
    let help = ["run", "check", "compare"]
        .map(|command| brownout(&format!("help {command}")).stdout)
        .concat();
    let strategies = json("list strategies").to_string();
    for page in pages() {
        let words: Vec<_> = page.markdown.split([' ', '\n', '`']).collect();
        for pair in words.windows(2).filter(|pair| pair[0].starts_with("--")) {
            let is_known = match *pair {
                ["--gc-sections", _] => true,
                ["--strategy", name] if name != "FILE" => strategies.contains(&format!("{name:?}")),
                _ => [" ", "["]
                    .iter()
                    .any(|end| help.contains(&format!("{}{end}", pair[0]))),
            };
            assert!(is_known, "{}: {pair:?}", page.kind);
        }
    }
}

#[test]
fn a_heading_from_a_report_finds_its_page_and_a_slip_gets_the_nearest() {
    let page = brownout("explain 'anomaly[stack-frame]:'")
        .exits(0)
        .prints(&["stack-frame: ", "\n    int main(void)"]);
    assert!(!page.stdout.contains("```"), "{page}");
    brownout("explain 'divergence[data]'").prints(&["divergence: "]);
    brownout("explain hazards").is_refused(&["did you mean `hazard`?"]);
    brownout("explain E0308").is_refused(&["choose from data, "]);
}

#[test]
fn a_run_points_to_the_page_of_its_finding() {
    for (options, kind) in [
        ("--power at:134", "data"),
        ("--max-cycles 10", "inconclusive"),
    ] {
        let run = brownout(&format!("run example:counter {options}"));
        assert!(
            run.stdout
                .ends_with(&format!("`brownout explain {kind}`\n")),
            "{run}"
        );
    }
}
